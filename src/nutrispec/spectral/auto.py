"""Method `auto`."""

from nutrispec.spectral.pls import Settings, fit

__all__ = ["Settings", "fit"]
