"""The chosen columns as a panel: each target with its unit and bounds."""

from collections.abc import Mapping, Sequence

import numpy as np

from nutrispec.errors import InputError
from nutrispec.nutrition import MOST_KCAL, Basis, Column, Panel, Target
from nutrispec.samples.lab_values import LabTable
from nutrispec.samples.targets.basis import choose_basis
from nutrispec.samples.targets.choice import choose_columns
from nutrispec.samples.targets.contradictions import check_composition, with_energy_unit
from nutrispec.samples.targets.energy import COMPUTED_ENERGY, energy_lacks, with_energy
from nutrispec.wording import option

_MOST_IMPOSSIBLE = 0.2  # with more values past the bound, the unit is wrong and not a few cells
_DENSEST = 1.5  # g/ml: honey


def choose_targets(
    table: LabTable,
    targets: Sequence[str],
    nutrients: Mapping[str, str | float],
    basis: str | None,
    carbohydrate: str | None,
    search: bool,
) -> Panel:
    """The quantities to predict. With `search`, nutrient columns are found by name."""
    if carbohydrate not in (None, "total", "available"):
        raise InputError(
            f"{option('carbohydrate')} is 'total' (with fibre) or 'available', not '{carbohydrate}'."
        )
    choice = choose_columns(table, targets, nutrients, search)
    chosen_basis = choose_basis(table.samples, choice.columns, basis)
    chosen = {
        name: _target(table, name, column, chosen_basis)
        for name, column in choice.columns.items()
        if column.nutrient != "energy"
    }
    check_composition(table, choice, chosen_basis)
    for name in (name for name in choice.columns if name not in chosen):
        chosen[name] = _target(table, name, with_energy_unit(table, choice, name, chosen_basis), chosen_basis)

    by_name = next((c.includes_fibre for c in choice.columns.values() if c.nutrient == "carbohydrate"), None)
    includes_fibre = by_name if carbohydrate is None else carbohydrate == "total"
    panel = Panel(
        tuple(map(chosen.__getitem__, choice.columns)), chosen_basis, None, choice.constants, includes_fibre
    )
    panel = with_energy(panel, choice.table_has_energy)
    if COMPUTED_ENERGY in targets and not choice.table_has_energy and panel.energy is None:
        raise InputError(f"{table.samples.source} has no energy column. {energy_lacks(panel)}")
    return panel


def _target(table: LabTable, name: str, column: Column, basis: Basis) -> Target:
    values = table.checked(name)
    known = values[np.isfinite(values)]
    if column.nutrient is None:
        percentage = column.share and column.unit == "g" and column.basis is not Basis.VOLUME
        lowest = 0.0 if (known >= 0).all() else None
        highest = 100.0 if percentage and lowest == 0 and (known <= 100).all() else None
        return Target(name, None, column.unit, column.scale, lowest, highest)
    unit = column.unit or "g"
    highest = _highest(column, basis)
    if highest is not None and (known > highest).sum() > _MOST_IMPOSSIBLE * known.size:
        other = "kJ" if column.nutrient == "energy" else "g/kg"
        raise InputError(
            f"{table.samples.source}, column '{name}': values up to {known.max():g} cannot be {unit} "
            f"{'in any food' if '/' in unit else basis.text}. Put the true unit in the column's name, such as "
            f"'{column.nutrient} ({other})', or give {option('basis', 'portion')}."
        )
    return Target(name, column.nutrient, unit, column.scale, 0.0, highest)


def _highest(column: Column, basis: Basis) -> float | None:
    """The most that any food holds, in the column's unit. Per dry matter, water has no limit."""
    if (
        column.nutrient == "mass"
        or basis is Basis.PORTION
        or (column.nutrient, column.basis) == ("water", Basis.DRY)
    ):
        return None
    grams = 100.0 * (_DENSEST if basis is Basis.VOLUME else 1.0)
    return (MOST_KCAL if column.nutrient == "energy" else grams) / column.scale
