"""The parts that training, evaluation and validation reports share, all made from an `Outcome`."""
