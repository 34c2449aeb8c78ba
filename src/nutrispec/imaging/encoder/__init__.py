"""Frozen pretrained image encoders."""
