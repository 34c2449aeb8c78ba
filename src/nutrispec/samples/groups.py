"""Finding the rows that belong to one physical sample, so that no split parts them."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from nutrispec.nutrition import recognise
from nutrispec.samples.base import Samples
from nutrispec.samples.lab_values import LabTable
from nutrispec.samples.replicates import (
    by_closeness,
    by_lab_values,
    by_name,
    by_order,
    codes_of,
    first_rows,
    joined,
    levels_and_slopes,
    standardised,
)
from nutrispec.samples.spectra import Spectra

BY_VIEW = "view, which is optimistic"
_FEWEST_OBJECTS = 20  # a spectra table's `group` column with fewer values holds categories

_Sign = tuple[str, Callable[[np.ndarray], np.ndarray]]  # its name; codes, given the groups so far


def find_groups(
    samples: Samples,
    column: str | None,
    targets: Sequence[str],
    label: str | None = None,
    table: LabTable | None = None,
) -> tuple[np.ndarray, str]:
    """Integer codes, and what they rest on. A given column overrides all else; "none" parts images."""
    if column is not None and column.casefold() == "none" and not isinstance(samples, Spectra):
        return codes_of(samples.fingerprints()), BY_VIEW
    if column is not None:
        return _column_codes(samples, column), f"column '{samples.column_name(column)}'"
    copies = codes_of(samples.fingerprints())
    stated = {"id": codes_of(samples.ids), "identical measurements": copies}
    for name in samples.table.columns:
        categories = isinstance(samples, Spectra) and samples.table[name].nunique() < _FEWEST_OBJECTS
        if name.casefold() == "group" and not categories:
            stated[f"column '{name}'"] = _column_codes(samples, name)
    groups = joined(*stated.values())
    used = [name for name, codes in stated.items() if codes.max() + 1 < len(codes)]

    label = label or samples.find_column("label")
    labels = None if label is None else codes_of(samples.column(label))
    for name, sign in _signs(samples, _lab_values(table or LabTable(samples), targets), copies):
        wider = joined(groups, sign(groups))
        if wider.max() < groups.max() and not (labels is not None and _are_classes(wider, labels)):
            groups = wider
            used.append(name)
    return groups, ", ".join(used) or "row, since no id or measurement repeats"


def _signs(samples: Samples, lab: np.ndarray, copies: np.ndarray) -> Iterator[_Sign]:
    yield "replicates' ids", lambda _: by_name(samples.ids, lab)
    if not isinstance(samples, Spectra):
        yield "shared lab values", lambda groups: by_lab_values(lab, groups, None)
        return
    levels, slopes = levels_and_slopes(samples.values)
    distinct = (first_rows(copies) == np.arange(len(copies))) & (samples.problems == "")
    yield "near-identical spectra", lambda _: _close(levels, slopes, lab, distinct)
    yield "shared lab values", lambda groups: by_lab_values(lab, groups, slopes)
    yield "runs of alike spectra", lambda groups: _runs(slopes, lab, groups)


def _close(levels: np.ndarray, slopes: np.ndarray, lab: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    codes = np.arange(len(lab))
    codes[distinct] = len(lab) + by_closeness(levels[distinct], slopes[distinct], lab[distinct])
    return codes


def _runs(points: np.ndarray, lab: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The order of the rows is the weakest sign, and counts only where most rows are still alone."""
    alone = np.bincount(groups)[groups] == 1
    return by_order(points, lab) if alone.mean() > 0.5 else groups


def _lab_values(table: LabTable, targets: Sequence[str]) -> np.ndarray:
    """The targets and all other nutrient columns, standardised."""
    names = [name for name in table.samples.table.columns if name in targets or recognise(name)]
    return standardised(np.reshape([table.numbers(name) for name in names], (-1, len(table.samples))).T)


def _are_classes(groups: np.ndarray, labels: np.ndarray) -> bool:
    """Whether most classes would be one object each: then the sign found the classes, not replicates."""
    return bool(pd.Series(groups).groupby(labels).nunique().median() < 2)


def _column_codes(samples: Samples, column: str) -> np.ndarray:
    """A row with an empty cell goes by its id."""
    cells = samples.column(column)
    return codes_of(cell or ("id", name) for cell, name in zip(cells, samples.ids, strict=True))
