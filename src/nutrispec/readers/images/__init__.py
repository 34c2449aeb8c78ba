"""Photos, band images and their manifests."""
