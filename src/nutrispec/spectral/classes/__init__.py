"""Classes from spectra: which one a scan is, or none of them."""
