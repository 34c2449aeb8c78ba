"""Example data, food tables and simulators."""
