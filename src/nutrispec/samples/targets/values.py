"""A panel's lab values in a table."""

import numpy as np

from nutrispec.errors import listing
from nutrispec.nutrition import Panel
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.lab_values import LabTable


def lab_values(samples: Samples, panel: Panel, table: LabTable | None = None) -> np.ndarray:
    """(rows, targets). Missing and impossible values are NaN, and are reported."""
    table = table or LabTable(samples)
    values = np.full((len(samples), len(panel.targets)), np.nan)
    for i, target in enumerate(panel.targets):
        if target.computed:
            continue
        column = table.checked(target.name)
        if missing := int(np.isnan(column).sum()):
            note(f"{target.name}: {missing} of {len(column)} lab values are missing; those rows skip it.")
        impossible = (column < panel.lowest[i]) | (column > panel.highest[i])
        if impossible.any():
            cases = (f"{samples.ids[row]} ({column[row]:g})" for row in np.flatnonzero(impossible))
            note(f"{target.name}: impossible lab values are treated as missing: {listing(cases, 20)}.")
        values[:, i] = np.where(impossible, np.nan, column)
    return panel.with_computed_energy(values)


def read_lab_column(samples: Samples, name: str) -> np.ndarray:
    """One column as numbers, NaN where missing. Any other text is an error."""
    return LabTable(samples).checked(name)
