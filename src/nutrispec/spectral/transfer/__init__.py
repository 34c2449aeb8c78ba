"""Calibration transfer to another instrument or season."""
