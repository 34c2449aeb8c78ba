"""Method `pls`: partial least squares."""
