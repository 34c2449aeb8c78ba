"""Nutrient names, units and energy factors."""
