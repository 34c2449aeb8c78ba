"""A model in daily use: its log, the monitor of that log, corrections and comparisons."""
