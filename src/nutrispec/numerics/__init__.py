"""The numerical core: linear algebra, ridge regression, kernels, folds and metrics."""
