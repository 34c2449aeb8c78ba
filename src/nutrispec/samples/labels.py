"""The class of each training row."""

import numpy as np

from nutrispec.errors import InputError
from nutrispec.numerics import group_count
from nutrispec.samples.base import Samples
from nutrispec.samples.spectra import Spectra
from nutrispec.wording import option

_FEWEST_GENUINE = 10  # samples of a lone class; the spread of fewer says little about the next one


def find_labels(samples: Samples, column: str, groups: np.ndarray) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's index into the classes, and those classes. Letter case does not part them."""
    cells = samples.column(column)
    if (cells == "").any():
        raise InputError(
            f"{samples.places[np.argmax(cells == '')]}: '{column}' is empty. Give every row a label."
        )
    folded = np.array([cell.casefold() for cell in cells])
    _, first, labels = np.unique(folded, return_index=True, return_inverse=True)
    if len(first) == 1:
        _check_lone_class(samples, column, group_count(groups))
    lone = [row for code, row in enumerate(first) if group_count(groups[labels == code]) < 2]
    most = len(lone) > max(len(first) / 2, 1)
    if most and not isinstance(samples, Spectra) and np.bincount(labels).min() > 1:
        raise InputError(
            f"{samples.source}: {len(lone)} of {len(first)} classes have one object, so they cannot be both "
            f"learned and tested. Photograph more objects of each. Or give {option('group', 'none')} to test on "
            "other views of the same objects: those figures are optimistic, and say nothing about a new portion."
        )
    if lone:
        remedy = "of each" if most else f"of that class, or leave this one out with {option('exclude')}"
        raise InputError(
            f"{samples.places[lone[0]]}: class '{cells[lone[0]]}' has one object, so it cannot be both learned "
            f"and tested. Add another object {remedy}."
        )
    return labels, tuple(cells[first])


def _check_lone_class(samples: Samples, column: str, count: int) -> None:
    """One class of spectra gives a conformity model."""
    every = f"{samples.source}: every '{column}' is '{samples.column(column)[0]}'."
    if not isinstance(samples, Spectra):
        raise InputError(f"{every} A classifier needs two classes.")
    if count < _FEWEST_GENUINE:
        raise InputError(
            f"{every} A conformity model needs at least {_FEWEST_GENUINE} samples, and there are {count}. "
            f"Add samples, or correct the grouping with {option('group')}."
        )
