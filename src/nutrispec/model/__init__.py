"""Training, predicting, saving and exporting a model."""
