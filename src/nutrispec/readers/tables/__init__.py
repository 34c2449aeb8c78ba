"""Delimited text, workbooks and data frames, and the layouts of spectra in them."""
