"""Method `wi-hsnn`: the imaging paper's third comparator."""
