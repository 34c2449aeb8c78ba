"""The classical comparators of the NIR paper. They take part in `evaluate`, and are not saved."""
