"""The foods on a plate and its nutrients, from one photo."""
