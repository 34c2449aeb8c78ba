"""Folds, metrics and the parallel map."""
