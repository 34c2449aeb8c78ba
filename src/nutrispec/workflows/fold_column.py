"""The user's own split of the rows, from a column that gives each row's test fold, or `train`."""

from dataclasses import dataclass

import numpy as np

from nutrispec.errors import InputError
from nutrispec.samples import Samples


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray  # masks over all rows
    test: np.ndarray


def column_splits(samples: Samples, column: str) -> list[Split]:
    """One split a fold, in order of name. Each learns from the `train` rows or, with none, from the other folds."""
    cells = samples.column(column)
    folds = np.array([cell.casefold() for cell in cells])
    if (folds == "").any():
        place = samples.places[np.argmax(folds == "")]
        raise InputError(f"{place}: '{column}' is empty. Give each row a fold, or 'train'.")
    if len(np.unique(folds)) < 2:
        raise InputError(
            f"{samples.source}: '{column}' has one value. It needs rows to fit and rows to test."
        )
    fixed = folds == "train"
    return [
        Split(cells[folds == name][0], fixed if fixed.any() else folds != name, folds == name)
        for name in np.unique(folds[~fixed])
    ]
