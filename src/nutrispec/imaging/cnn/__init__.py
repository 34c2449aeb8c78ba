"""Methods `cnn` and `vgg16`: networks trained from scratch."""
