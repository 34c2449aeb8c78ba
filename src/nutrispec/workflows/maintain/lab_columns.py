"""New lab values for the targets of a model that is already trained."""

from dataclasses import replace

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.model.model import Model
from nutrispec.nutrition.columns import describe_column
from nutrispec.nutrition.target import Target
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.targets import lab_values


def find_lab_values(model: Model, samples: Samples) -> tuple[np.ndarray, list[str]]:
    """(rows, targets), NaN where there is none; and the table's columns that they came from."""
    panel, columns = model.panel, {}
    for target in panel.targets:
        if not target.computed and (column := _column(model, target, samples)) is not None:
            columns[target.name] = column
    found = np.array([target.name in columns for target in panel.targets], dtype=bool)
    renamed = replace(samples, table=samples.table[list(columns.values())].set_axis(list(columns), axis=1))
    present = replace(panel, targets=tuple(t for t in panel.targets if t.name in columns), energy=None)
    values = np.full((len(samples), len(panel.targets)), np.nan)
    values[:, found] = lab_values(renamed, present)
    return panel.with_computed_energy(values), list(columns.values())


def no_lab_values(samples: Samples, names: list[str], advice: str = "") -> InputError:
    others = listing(samples.table.columns, 12) or "none"
    return InputError(
        f"{samples.source} has no lab values for {listing(names)}. Its columns are: {others}. "
        f"Name them as the model does, in its units, or join a lab sheet with --references{advice}."
    )


def _column(model: Model, target: Target, samples: Samples) -> str | None:
    """The column of the same name, or else the only one of the same nutrient, unit and basis."""
    names = list(samples.table.columns)
    if target.name.casefold() in map(str.casefold, names):
        return samples.column_name(target.name)
    alike = [
        name
        for name in names
        if (column := describe_column(name)).nutrient == target.nutrient
        and column.scale == target.scale
        and column.basis in (None, model.panel.basis)
        and column.includes_fibre in (None, model.panel.carbohydrate_includes_fibre)
        and name.casefold() not in map(str.casefold, model.panel.names)
    ]
    if (
        target.nutrient is None
        or len(alike) != 1
        or [t.nutrient for t in model.panel.targets].count(target.nutrient) > 1
    ):
        return None
    note(f"Column '{alike[0]}' is taken as the model's {target.name}, {model.panel.basis}.")
    return str(alike[0])
