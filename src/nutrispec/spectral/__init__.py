"""Methods for spectra."""
