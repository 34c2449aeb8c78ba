"""The errors that a model showed on held-out samples, against which new ones are judged."""

import numpy as np

from nutrispec.model.model import Model


def expected_scores(model: Model, name: str) -> dict[str, float]:
    """One target's figures. They are NaN where a transfer had no values for it."""
    row = next(row for row in model.validation["held_out"] if row["target"] == name)
    return {key: np.nan if value is None else value for key, value in row.items() if key != "target"}
