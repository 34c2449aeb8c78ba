"""Method `auto` for spectra: a blend of ridge and kernel models."""
