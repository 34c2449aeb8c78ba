"""Cross-validation, and the studies of both papers."""
