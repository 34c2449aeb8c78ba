"""From a table's columns and the user's options to the quantities that a model predicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.nutrition.columns import AS_IS, PORTION, Column, describe_column, parse_basis, recognise
from nutrispec.nutrition.energy import KCAL_PER_GRAM, KJ_PER_KCAL, MACRONUTRIENTS, EnergyRule
from nutrispec.nutrition.panel import Panel
from nutrispec.nutrition.target import Target
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.lab_values import parse_lab_values
from nutrispec.samples.spectra import Spectra

COMPUTED_ENERGY = "energy_kcal"
_MOST_KCAL = 902.0  # in 100 g: lard
_RESERVED = ("id", "label", "confidence", "uncertainty", "energy_mismatch", "basis", "accepted", "reason")


def choose_targets(
    samples: Samples,
    targets: Sequence[str],
    nutrients: Mapping[str, str | float],
    basis: str | None,
    carbohydrate: str | None,
    search: bool,
) -> tuple[Panel, np.ndarray]:
    """The panel and its lab values, (rows, targets). With `search`, nutrient columns are found by name."""
    roles, constants = _declared(samples, nutrients)
    table_has_energy = any(describe_column(name).nutrient == "energy" for name in samples.table.columns)
    names = [samples.column_name(n) for n in targets if table_has_energy or n != COMPUTED_ENERGY]
    if search or len(names) < len(targets):
        taken = {*roles.values(), *constants}
        found = [name for name in _nutrient_columns(samples) if describe_column(name).nutrient not in taken]
        names += found if search else [n for n in found if describe_column(n).nutrient in KCAL_PER_GRAM]
    columns = {name: describe_column(name) for name in [*names, *roles]}
    for name, column in columns.items():
        if name in _RESERVED:
            raise InputError(f"{samples.source}: predictions have their own '{name}'. Rename that column.")
        if name in roles or column.nutrient in (*roles.values(), *constants):
            columns[name] = replace(column, nutrient=roles.get(name))
    if search and columns:
        note(f"Targets, by their column names: {listing(columns, 20)}. Choose others with --target.")

    chosen_basis = _basis(samples, columns, basis)
    values = np.empty((len(samples), len(columns)))
    chosen = []
    for i, (name, column) in enumerate(columns.items()):
        values[:, i] = read_lab_column(samples, name)
        chosen.append(_target(samples, name, column, chosen_basis, values[:, i]))
    if carbohydrate not in (None, "total", "available"):
        raise InputError(f"--carbohydrate is 'total' (with fibre) or 'available', not '{carbohydrate}'.")
    by_name = next((c.includes_fibre for c in columns.values() if c.nutrient == "carbohydrate"), None)
    includes_fibre = by_name if carbohydrate is None else carbohydrate == "total"
    panel = _with_energy(
        Panel(tuple(chosen), chosen_basis, None, constants, includes_fibre), table_has_energy
    )
    if COMPUTED_ENERGY in targets and not table_has_energy and panel.energy is None:
        raise InputError(f"{samples.source} has no energy column. {missing_macronutrients(panel)}")
    _refuse_fractions(samples, panel, columns, values)
    return panel, lab_values(samples, panel)


def _refuse_fractions(samples: Samples, panel: Panel, columns: dict[str, Column], values: np.ndarray) -> None:
    """Unitless macronutrients that never add up to over 1 may be fractions, and energy 100 times too low."""
    macros = [i for i, column in enumerate(columns.values()) if column.nutrient in MACRONUTRIENTS]
    unitless = [
        name for name, column in columns.items() if column.nutrient in MACRONUTRIENTS and not column.unit
    ]
    if panel.energy is not None and unitless and np.nansum(values[:, macros], axis=1).max() <= 1.01:
        raise InputError(
            f"{samples.source}: {listing(unitless)} could be fractions or grams per 100 g. Multiply fractions by "
            f"100, or put the unit in the name, such as '{unitless[0]} (%)'."
        )


def lab_values(samples: Samples, panel: Panel) -> np.ndarray:
    """The panel's lab values in this table. Missing and impossible ones are NaN, and are reported."""
    values = np.full((len(samples), len(panel.targets)), np.nan)
    for i, target in enumerate(panel.targets):
        if target.computed:
            continue
        column = read_lab_column(samples, target.name)
        if missing := int(np.isnan(column).sum()):
            note(f"{target.name}: {missing} of {len(column)} lab values are missing; those rows skip it.")
        impossible = (column < panel.lowest[i]) | (column > panel.highest[i])
        if impossible.any():
            cases = (f"{samples.ids[row]} ({column[row]:g})" for row in np.flatnonzero(impossible))
            note(f"{target.name}: impossible lab values are treated as missing: {listing(cases)}.")
        values[:, i] = np.where(impossible, np.nan, column)
    return panel.with_computed_energy(values)


def read_lab_column(samples: Samples, name: str) -> np.ndarray:
    cells = samples.column(name)
    values, unreadable = parse_lab_values(cells)
    if unreadable.any():
        row = int(np.argmax(unreadable))
        raise InputError(
            f"{samples.place_of(row, name)}, column '{name}': found '{cells[row]}', which is not a number. "
            "Correct it, or leave the cell empty if the value is missing."
        )
    return values


def missing_macronutrients(panel: Panel) -> str:
    """A sentence on what keeps energy from being computed, or nothing."""
    known = {target.nutrient for target in panel.targets} | set(panel.constants)
    missing = [name for name in MACRONUTRIENTS if name not in known]
    if not missing:
        return ""
    return (
        f"Energy needs {' and '.join(missing)} too, and none is assumed: "
        f"give --nutrient {missing[0]}=COLUMN, or --nutrient {missing[0]}=0."
    )


def energy_lacks(panel: Panel) -> str:
    """Why a panel has no rule for energy, and what to do."""
    return (
        missing_macronutrients(panel)
        or "Include the energy column and each macronutrient once among the targets."
    )


def _nutrient_columns(samples: Samples) -> list[str]:
    """Columns named for a nutrient that hold numbers. A scan says nothing of mass."""
    skipped = "mass" if isinstance(samples, Spectra) else None
    return [
        name
        for name in samples.table.columns
        if (column := recognise(name))
        and column.nutrient != skipped
        and np.isfinite(parse_lab_values(samples.column(name))[0]).any()
    ]


def _declared(samples: Samples, given: Mapping[str, str | float]) -> tuple[dict[str, str], dict[str, float]]:
    """Nutrients by column, and constants by nutrient."""
    roles, constants = {}, {}
    for name, source in given.items():
        if (column := recognise(name)) is None or column.nutrient is None:
            raise InputError(f"Unknown nutrient '{name}'. {suggestion(name, [*KCAL_PER_GRAM, 'energy'])}")
        number = parse_lab_values([str(source).replace(",", ".")])[0][0]
        if np.isnan(number):
            roles[samples.column_name(str(source))] = column.nutrient
        elif number >= 0 and column.nutrient in KCAL_PER_GRAM:
            constants[column.nutrient] = float(number)
        else:
            raise InputError(
                f"--nutrient {name}={source}: a constant is 0 g or more of {listing(KCAL_PER_GRAM)}."
            )
    return roles, constants


def _basis(samples: Samples, columns: dict[str, Column], given: str | None) -> str:
    if given is not None:
        return parse_basis(given)
    amounts = {name: c for name, c in columns.items() if c.nutrient != "mass"}
    stated = {name: c.basis for name, c in amounts.items() if c.basis and c.nutrient != "water"}
    if not isinstance(samples, Spectra) and any(c.share for c in amounts.values()):
        plain = {name: PORTION for name, c in amounts.items() if c.nutrient and c.unit and not c.share}
        stated = {name: AS_IS for name, c in amounts.items() if c.share} | plain | stated
    if len(set(stated.values())) > 1:
        raise InputError(
            f"{samples.source}: the targets differ in basis ({listing(f'{n}: {b}' for n, b in stated.items())}). "
            "Train one model for each basis with --target, or state one with --basis."
        )
    if stated:
        return next(iter(stated.values()))
    assumed = AS_IS if isinstance(samples, Spectra) else PORTION
    if amounts:
        note(f"Values are taken as {assumed}. State another basis with --basis.")
    return assumed


def _target(samples: Samples, name: str, column: Column, basis: str, values: np.ndarray) -> Target:
    known = values[np.isfinite(values)]
    typical = float(np.median(known)) if known.size else 0.0
    per_100 = column.nutrient != "mass" and (column.share or basis != PORTION)
    if column.nutrient is None:
        bounded = column.share and column.unit == "g" and bool(((known >= 0) & (known <= 100)).all())
        lowest = 0.0 if (known >= 0).all() else None
        return Target(name, None, column.unit, column.scale, lowest, 100.0 if bounded else None)
    is_energy = column.nutrient == "energy"
    unit, scale = column.unit or ("kcal" if is_energy else "g"), column.scale
    if is_energy and not column.unit:
        if per_100 and typical > _MOST_KCAL:
            unit, scale = "kJ", 1 / KJ_PER_KCAL
        note(f"{name} names no unit and is taken as {unit}.")
    highest = (_MOST_KCAL if is_energy else 100.0) / scale if per_100 else None
    if highest is not None and (known > highest).sum() > 0.2 * known.size:
        raise InputError(
            f"{samples.source}, column '{name}': values up to {known.max():g} cannot be {unit} {basis}. "
            f"Put the unit in the column's name, such as '{column.nutrient} ({'kJ' if is_energy else 'g/kg'})', "
            "or give --basis portion."
        )
    return Target(name, column.nutrient, unit, scale, 0.0, highest)


def _with_energy(panel: Panel, table_has_energy: bool) -> Panel:
    """Add the rule that ties energy to the macronutrients, and computed energy where the table has none."""
    kinds = [target.nutrient for target in panel.targets]
    if missing := missing_macronutrients(panel):
        if set(kinds) & set(MACRONUTRIENTS) and not table_has_energy:
            note(missing)
        return panel
    if twice := [name for name in KCAL_PER_GRAM if kinds.count(name) > 1]:
        note(f"Two targets hold {twice[0]}. For energy, name one with --nutrient {twice[0]}=COLUMN.")
        return panel
    if not set(kinds) & set(MACRONUTRIENTS) or (table_has_energy and "energy" not in kinds):
        return panel
    # Fibre gives 2 kcal/g: added where carbohydrate leaves it out, or in place of 4 where it is counted in.
    fibre = {None: 0.0, False: 1.0, True: -1.0}[panel.carbohydrate_includes_fibre] * KCAL_PER_GRAM["fibre"]
    if not fibre and "fibre" in (*kinds, *panel.constants):
        note(
            "Fibre is left out of energy. Say whether carbohydrate includes it: --carbohydrate total|available."
        )
    kcal = KCAL_PER_GRAM | {"fibre": fibre}
    targets = panel.targets
    if "energy" not in kinds:
        highest = None if panel.basis == PORTION else _MOST_KCAL
        targets += (Target(COMPUTED_ENERGY, "energy", "kcal", 1.0, 0.0, highest, computed=True),)
        note(f"{COMPUTED_ENERGY} is computed from the macronutrients (4/4/9), not measured.")
    column = [target.nutrient for target in targets].index("energy")
    factors = np.array([kcal.get(target.nutrient or "", 0.0) * target.scale for target in targets])
    offset = float(sum(kcal[name] * grams for name, grams in panel.constants.items()))
    return replace(panel, targets=targets, energy=EnergyRule(column, targets[column].scale, factors, offset))
