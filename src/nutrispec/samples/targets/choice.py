"""Which columns are targets, and which nutrient each holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.nutrition import KCAL_PER_GRAM, RESERVED_NAMES, Column, describe_column, recognise
from nutrispec.progress import note
from nutrispec.samples.lab_values import LabTable, parse_lab_values
from nutrispec.samples.spectra import Spectra
from nutrispec.samples.targets.energy import COMPUTED_ENERGY
from nutrispec.wording import option

_HIGHEST_CODE = 10  # a column `cal` of whole numbers up to this names calibration sets
_FEWEST_FOR_CONSTANT = 5  # rows; fewer can be equal by chance
_AGREEMENT = 0.03  # labels round kcal and kJ apart, and convert with 4.2 or with factors of their own


@dataclass(frozen=True)
class Choice:
    columns: dict[str, Column]  # the targets
    constants: dict[str, float]  # grams, by nutrient
    nutrient_columns: dict[str, Column]  # every column of the table that holds a nutrient, target or not

    @property
    def table_has_energy(self) -> bool:
        return any(column.nutrient == "energy" for column in self.nutrient_columns.values())


def choose_columns(
    table: LabTable, targets: Sequence[str], nutrients: Mapping[str, str | float], search: bool
) -> Choice:
    """The named targets and declared nutrients; with `search`, the columns named for a nutrient."""
    samples = table.samples
    declared, constants = _declared(table, nutrients)
    taken = {column.nutrient for column in declared.values()} | set(constants)
    by_name = {name: c for name, c in _nutrient_columns(table).items() if c.nutrient not in taken} | declared
    computes = not any(column.nutrient == "energy" for column in by_name.values())
    named = [samples.column_name(name) for name in targets if not (computes and name == COMPUTED_ENERGY)]
    columns = {name: by_name.get(name) or _named_column(table, name, taken) for name in named}
    if search or len(named) < len(targets):
        held = taken | {column.nutrient for column in columns.values()}
        wanted = {
            n: c
            for n, c in by_name.items()
            if c.nutrient not in held and (search or c.nutrient in KCAL_PER_GRAM)
        }
        found, fixed = _without_constants(table, _one_for_each_nutrient(table, wanted))
        columns |= found
        constants |= fixed
    columns |= declared
    if reserved := [name for name in columns if name in RESERVED_NAMES]:
        raise InputError(f"{samples.source}: predictions have their own '{reserved[0]}'. Rename that column.")
    if search:
        _say_what_was_found(table, columns, by_name, taken)
    for nutrient, names in _by_nutrient(columns).items():
        if len(names) > 1:
            note(
                f"{listing(names)} all hold {nutrient}, and each is a target. To say which one counts for energy "
                f"and meals, give {option('nutrients', {nutrient: 'COLUMN'})}."
            )
    return Choice(columns, constants, by_name)


def _nutrient_columns(table: LabTable) -> dict[str, Column]:
    """Columns named for a nutrient that hold amounts. A scan says nothing of mass."""
    skipped = "mass" if isinstance(table.samples, Spectra) else None
    return {
        name: column
        for name in table.samples.table.columns
        if (column := recognise(name))
        and column.nutrient != skipped
        and np.isfinite(table.numbers(name)).any()
        and not _holds_codes(table, name, column)
    }


def _holds_codes(table: LabTable, name: str, column: Column) -> bool:
    """Whether a column without a unit holds flags, as `alcohol` may, or the numbers of sets, as `cal` may."""
    values = table.numbers(name)
    codes = np.unique(values[np.isfinite(values)])
    if column.unit or column.share or len(codes) < 2:
        return False
    return bool(np.isin(codes, range(_HIGHEST_CODE + 1) if column.nutrient == "energy" else (0, 1)).all())


def _named_column(table: LabTable, name: str, taken: set[str | None]) -> Column:
    column = describe_column(name)
    if column.nutrient and (column.nutrient in taken or _holds_codes(table, name, column)):
        return replace(column, nutrient=None)
    if column.mentions and not column.nutrient:
        note(f"'{name}' is not read as an amount of a nutrient, so it is predicted as a plain number.")
    return column


def _declared(
    table: LabTable, given: Mapping[str, str | float]
) -> tuple[dict[str, Column], dict[str, float]]:
    """The columns that the user gave a nutrient, and the constants by nutrient."""
    columns, constants = {}, {}
    for name, source in given.items():
        if (nutrient := describe_column(name).nutrient) is None:
            raise InputError(f"Unknown nutrient '{name}'. {suggestion(name, [*KCAL_PER_GRAM, 'energy'])}")
        number = parse_lab_values([str(source).replace(",", ".")])[0][0]
        if np.isnan(number):
            spelled = table.samples.column_name(str(source))
            columns[spelled] = _as_nutrient(table, spelled, nutrient)
        elif number >= 0 and nutrient in KCAL_PER_GRAM:
            constants[nutrient] = float(number)
        else:
            raise InputError(
                f"{option('nutrients', {name: source})}: a constant is 0 g or more of {listing(KCAL_PER_GRAM)}."
            )
    return columns, constants


def _as_nutrient(table: LabTable, name: str, nutrient: str) -> Column:
    column = describe_column(name)
    if nutrient == "energy" and "energy" not in column.mentions:
        column = describe_column(f"{name} energy")
    if column.unreadable_unit or (nutrient != "energy" and "energy" in column.mentions):
        example = "energy (kcal/100 g)" if nutrient == "energy" else f"{nutrient} (g/100 g)"
        raise InputError(
            f"{table.samples.source}, column '{name}': its unit cannot be turned into an amount of {nutrient}. "
            f"Convert the values, and name the column like '{example}'."
        )
    return replace(column, nutrient=nutrient)


def _by_nutrient(columns: dict[str, Column]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, column in columns.items():
        if column.nutrient:
            names.setdefault(column.nutrient, []).append(name)
    return names


def _one_for_each_nutrient(table: LabTable, columns: dict[str, Column]) -> dict[str, Column]:
    """Of columns that say the same, such as kcal and kJ, the fullest. Columns that differ are an error."""
    kept = []
    for nutrient, names in _by_nutrient(columns).items():
        best = min(names, key=lambda name: (np.isnan(table.numbers(name)).sum(), columns[name].scale != 1))
        amounts = table.numbers(best) * columns[best].scale
        for other in (name for name in names if name != best):
            if not _agree(amounts, table.numbers(other) * columns[other].scale):
                raise InputError(
                    f"{table.samples.source}: '{best}' and '{other}' both hold {nutrient}, and differ. Choose "
                    f"one with {option('nutrients', {nutrient: 'COLUMN'})} or {option('targets')}."
                )
            note(f"'{other}' says the same as '{best}', and is left out.")
        kept.append(best)
    return {name: column for name, column in columns.items() if name in kept}


def _agree(amounts: np.ndarray, others: np.ndarray) -> bool:
    """Whether nine in ten of the other values repeat these."""
    known = np.isfinite(others)
    return bool(np.isclose(others[known], amounts[known], rtol=_AGREEMENT).mean() >= 0.9)


def _without_constants(
    table: LabTable, columns: dict[str, Column]
) -> tuple[dict[str, Column], dict[str, float]]:
    """A column with one value, such as the carbohydrate of meat, cannot be learned but counts for energy."""
    varying = {
        name: column
        for name, column in columns.items()
        if len(table.samples) < _FEWEST_FOR_CONSTANT or np.ptp(table.numbers(name)) != 0
    }
    if not varying:
        return columns, {}
    constants = {}
    for name in (name for name in columns if name not in varying):
        value = float(table.numbers(name)[0])
        nutrient = columns[name].nutrient
        note(f"'{name}' is {value:g} in every row, so it is a constant and not a target.")
        if nutrient in KCAL_PER_GRAM and 0 <= value * columns[name].scale <= 100:
            constants[nutrient] = value * columns[name].scale
    return varying, constants


def _say_what_was_found(
    table: LabTable, columns: dict[str, Column], by_name: dict[str, Column], taken: set[str | None]
) -> None:
    if columns:
        note(
            f"Targets, by their column names: {listing(columns, 20)}. Choose others with {option('targets')}."
        )
    passed = [
        f"'{name}'"
        for name in table.samples.table.columns
        if name not in by_name
        and describe_column(name).mentions - taken - {"mass"}
        and np.isfinite(table.numbers(name)).any()
    ]
    if passed:
        note(
            f"Not read as amounts of a nutrient: {listing(passed)}. "
            f"If one is, give {option('nutrients', {'NAME': 'COLUMN'})}."
        )
