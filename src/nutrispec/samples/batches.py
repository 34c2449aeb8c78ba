"""Finding the column that says on which day, in which lot or on which instrument a row was measured."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.days import as_days
from nutrispec.wording import option

_ENOUGH_BATCHES = 3  # with two, holding one out leaves no variation between batches to learn from
_BLANK = "(blank)"

_CLOCKS = "timestamp|datetime|time|zeit|created|scanned|measured|acquired"  # count only if they hold dates
_PERIODS = (
    "date|day|week|wk|month|quarter|year|yr|season|harvest|vintage|campaign|session"
    "|datum|woche|monat|jahr|saison|ernte|jour|semaine|mois|ann[eé]e|r[eé]colte|fecha|semana|a[nñ]o|cosecha"
)
_INSTRUMENTS = (
    "instrument|instr|spectrometer|analy[sz]er|device|scanner|sensor|camera|serial|ger[aä]e?t|appareil"
)
_LOTS = f"batch|lote?|charge|delivery|shipment|{_INSTRUMENTS}"
_QUALIFIERS = (
    "id|no|nr|num|number|nummer|name|code|model|of|at|on|and|utc|iso|calendar|sample|sampling|scan|meas"
    "|measurement|mess|analysis|acquisition|collection|capture|photo|test|production|prod|crop|growing|nir"
)
_BATCH_NAME = re.compile(rf"(?:{_QUALIFIERS})*(?:(?:{_CLOCKS}|{_PERIODS}|{_LOTS})(?:{_QUALIFIERS})*)+")


@dataclass(frozen=True, eq=False)
class Batches:
    column: str
    codes: np.ndarray  # for each row, an index into `names`
    names: tuple[str, ...]  # in natural order, so days run forwards


def find_batches(
    samples: Samples, column: str | None, groups: np.ndarray, taken: Collection[str] = ()
) -> Batches | None:
    """The named column's batches, or else those of a column with a plain name that is not `taken`."""
    if column is not None:
        return None if column.strip().casefold() == "none" else _named_batches(samples, column)
    names = [name for name in samples.table.columns if name not in taken and is_batch_column(samples, name)]
    found = [batches for name in names if divides(batches := read_batches(samples, name), groups)]
    if not found:
        return None
    chosen = min(found, key=lambda batches: (len(batches.names) < _ENOUGH_BATCHES, len(batches.names)))
    reason = ""
    if len(found) > 1:
        reason = (
            f" Of {listing(batches.column for batches in found)}, the column with the fewest values is taken, "
            f"and one with {_ENOUGH_BATCHES} or more comes first."
        )
    note(
        f"{len(chosen.names)} batches, by column '{chosen.column}'.{reason} "
        f"Name another with {option('batch')}, or give {option('batch', 'none')}."
    )
    return chosen


def names_instruments(column: str) -> bool:
    return bool(re.search(_INSTRUMENTS, _letters(column)))


def _named_batches(samples: Samples, column: str) -> Batches:
    batches = read_batches(samples, samples.column_name(column))
    if len(batches.names) < 2:
        raise InputError(
            f"{samples.source}: every '{batches.column}' is {batches.names[0]}, so no batch can be held out. "
            f"Add another batch, or give {option('batch', 'none')}."
        )
    note(f"{len(batches.names)} batches, by column '{batches.column}'.")
    return batches


def _letters(name: str) -> str:
    return re.sub(r"\(.*\)|[\W_]", "", name.casefold())


def is_batch_column(samples: Samples, name: str) -> bool:
    if not _BATCH_NAME.fullmatch(_letters(name)):
        return False
    if re.search(f"{_PERIODS}|{_LOTS}", _letters(name)):
        return True
    return as_days([cell for cell in pd.unique(samples.column(name)) if cell]) is not None


def read_batches(samples: Samples, column: str) -> Batches:
    codes, cells = pd.factorize(samples.column(column))
    filled = [cell for cell in cells if cell]
    days = None if re.search(_LOTS, _letters(column)) else as_days(filled)
    name_of = dict(zip(filled, days or filled, strict=True))
    spelled = [name_of.get(cell, _BLANK) for cell in cells]
    first_spelling = {name.casefold(): name for name in reversed(spelled)}
    keys = sorted(first_spelling, key=_natural_order)
    position = {key: i for i, key in enumerate(keys)}
    recoded = np.array([position[name.casefold()] for name in spelled])
    return Batches(column, recoded[codes], tuple(first_spelling[key] for key in keys))


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def divides(batches: Batches, groups: np.ndarray) -> bool:
    """Whether there are several batches, and most rows lie in a named one that holds several samples."""
    named = np.array(batches.names) != _BLANK
    several = pd.Series(groups).groupby(batches.codes).nunique().to_numpy() > 1
    return bool(named.sum() > 1 and (named & several)[batches.codes].mean() > 0.5)
