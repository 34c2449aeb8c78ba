"""Methods for images, and band translators."""
