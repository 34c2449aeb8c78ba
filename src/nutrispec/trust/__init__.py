"""Intervals, novelty, the energy check and the verdict, for every method."""
