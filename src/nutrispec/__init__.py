"""Calories and macronutrients from NIR spectra and food photos."""
