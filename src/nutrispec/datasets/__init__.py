"""Example data and simulators."""
