"""A fitted kernel blend."""
