"""Instrument makers' own formats, one reader a format."""
