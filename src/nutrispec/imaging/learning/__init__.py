"""What all image networks are trained with."""
