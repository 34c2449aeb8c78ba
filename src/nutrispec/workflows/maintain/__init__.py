"""Keeping a model fit for use: validation, transfer, and choosing samples for the lab."""
