"""Choosing bands and LEDs."""
