"""What every method takes and gives."""
