"""Measurements, and what travels with them."""
