"""Food tables, and naming the foods in a photo."""
