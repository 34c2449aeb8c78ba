"""The networks of the NIR paper. Training them needs PyTorch; predicting does not."""
