"""Reading a log, also one that a spreadsheet has saved."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.progress import note
from nutrispec.readers.tables import read_table, text_columns
from nutrispec.samples import parse_lab_values
from nutrispec.wording import command, interface, option

_NEEDED = ("time", "model", "id", "accepted")
_OWN = (*_NEEDED, "reason", "widened", "basis", "label", "confidence", "uncertainty")
# Spreadsheets write these in their own language.
_YES = "true yes y 1 wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda истина"
_NO = "false no n 0 falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda ложь"
_TRUTH = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)
_CUT_SHORT = [word[:end] for word in ("true", "false") for end in range(len(word))]  # by a killed writer
_FORMULA_GUARD = r"^'(?=[-=+@])"
_OFFSET = r"(?<=\d)\s?(?:Z|UTC|[+-]\d\d:?\d\d)$"
_YEAR_LAST = r"\d{1,2}[-/.] ?\d{1,2}[-/.] ?\d{2,4}\b"
_SERIAL_DAYS = (3e4, 6e4)  # a spreadsheet's count of days, from 1982 to 2064


@dataclass(frozen=True, eq=False)
class Log:
    """Both tables are in time order, and `run` is one number for the scans of a sample at one time."""

    scans: (
        pd.DataFrame
    )  # time, model, id, run, accepted, reason, widened, uncertainty, basis, label, confidence
    results: (
        pd.DataFrame
    )  # a row for each scan and target: time, model, id, run, target, value, low, high, sep


def read_log(log: str | Path | pd.DataFrame, since: pd.Timestamp | None = None) -> Log:
    table, source = _cells(log)
    if missing := [name for name in _NEEDED if name not in table]:
        writer = (
            command("log_predictions")
            if interface() == "python"
            else f"{command('predict')} with {option('log')}"
        )
        raise InputError(
            f"{source} is not a log of predictions: it has no column {listing(missing)}. {writer} writes one."
        )
    if (cut := ~table.accepted.str.casefold().isin(_TRUTH)).any():
        if (wrong := cut & ~table.accepted.isin(_CUT_SHORT)).any():
            row = wrong.idxmax()
            raise InputError(
                f"{source}, row {row}: 'accepted' is '{table.accepted[row]}', not true or false."
            )
        note(f"{source}: left out rows that are cut short: {listing(table.index[cut])}.")
        table = table[~cut]
    if table.empty:
        raise InputError(f"{source} has no predictions yet.")

    times, order = _times(table.time, source)
    scans = table.reindex(columns=list(_OWN), fill_value="").assign(
        time=times,
        id=table.id.str.replace(_FORMULA_GUARD, "", regex=True).str.replace("\xa0", " "),
        accepted=table.accepted.str.casefold().map(_TRUTH).astype(bool),
        confidence=_numbers(table, "confidence", source),
        uncertainty=_numbers(table, "uncertainty", source),
    )
    scans = scans.loc[order.sort_values(kind="stable").index]
    if since is not None and (scans := scans[scans.time >= since]).empty:
        raise InputError(f"{source} ends on {times.max():%Y-%m-%d}, before {since:%Y-%m-%d}.")
    scans["run"] = scans.groupby(["time", "model", "id"], sort=False).ngroup()
    return Log(scans, _results(table, scans, source))


def _cells(log: str | Path | pd.DataFrame) -> tuple[pd.DataFrame, str]:
    if isinstance(log, pd.DataFrame):
        source = "The log"
        table = pd.DataFrame(text_columns(log, source), index=range(1, len(log) + 1), dtype=object)
    else:
        source = str(log)
        table = read_table(log)
    names = {name: own for name in table if (own := name.casefold()) in _OWN}
    return table.rename(columns=names).astype(str), source


def _results(table: pd.DataFrame, scans: pd.DataFrame, source: str) -> pd.DataFrame:
    columns = {name.casefold().replace(" ", "_"): name for name in table}
    targets = {key: name for key, name in columns.items() if {f"{key}_low", f"{key}_high"} <= set(columns)}
    for key, name in columns.items():
        if re.search(r"_(low|high)(_\(.*)?$", key) and not key.startswith(tuple(targets)):
            raise InputError(
                f"{source}: the column '{name}' belongs to no target. Restore the log's headings."
            )
    keys = scans[["time", "model", "id", "run"]]
    parts = []
    for key, name in targets.items():
        part = keys.assign(target=name, value=_numbers(table, name, source))
        for end in ("low", "high", "sep"):
            part[end] = _numbers(table, columns.get(f"{key}_{end}", ""), source)
        part.loc[~scans.accepted, ["value", "low", "high"]] = np.nan
        if (wrong := (part.value < part.low) | (part.value > part.high)).any():
            raise InputError(
                f"{source}, row {wrong.idxmax()}: {name} lies outside its own interval, so the row was changed. "
                "A spreadsheet with another decimal mark does that. Use a copy that it has not saved."
            )
        # Where the column of SEPs was deleted, a 90% interval gives one.
        widths = (part.high - part.low).groupby(part.model).transform("median")
        part["sep"] = (
            part.sep.groupby(part.model).transform("median").fillna(widths / 2 / NormalDist().inv_cdf(0.95))
        )
        parts.append(part.dropna(subset="sep"))
    empty = keys[:0].assign(target="", value=np.nan, low=np.nan, high=np.nan, sep=np.nan)
    return pd.concat(parts or [empty], ignore_index=True).sort_values("run", kind="stable", ignore_index=True)


def _numbers(table: pd.DataFrame, name: str, source: str) -> pd.Series:
    if name not in table:
        return pd.Series(np.nan, index=table.index)
    values, unreadable = parse_lab_values(table[name])
    if unreadable.any():
        row = table.index[np.argmax(unreadable)]
        raise InputError(f"{source}, row {row}: {name} is '{table[name][row]}', which is not a number.")
    return pd.Series(values, index=table.index)


def _times(cells: pd.Series, source: str) -> tuple[pd.Series, pd.Series]:
    """The time on the writer's clock, and the one to sort by: UTC where every cell has its offset."""
    has_offset = cells.str.contains(r"\d:\d\d") & cells.str.contains(_OFFSET)
    local = cells.mask(has_offset, cells.str.replace(_OFFSET, "", regex=True))
    numbers = pd.to_numeric(local, errors="coerce")
    serial = numbers.between(*_SERIAL_DAYS)
    year_last = local.str.match(_YEAR_LAST)
    times = _parsed(local.mask(serial | year_last))
    if serial.any():
        times[serial] = pd.to_datetime(numbers[serial], unit="D", origin="1899-12-30").dt.round("s")
    if year_last.any():
        times[year_last] = _parsed(local[year_last], _is_day_first(local[year_last], source))
    if times.isna().any():
        row = times.isna().idxmax()
        raise InputError(f"{source}, row {row}: '{cells[row]}' is not a time. Write it as 2026-03-14 09:30.")
    if has_offset.all() and not year_last.any():
        return times, pd.to_datetime(cells, format="mixed", utc=True)
    return times, times


def _parsed(cells: pd.Series, day_first: bool = False) -> pd.Series:
    return pd.to_datetime(cells, format="mixed", dayfirst=day_first, errors="coerce").dt.as_unit("us")


def _is_day_first(cells: pd.Series, source: str) -> bool:
    """By a number over 12, by points, or by the one reading under which the log runs forwards."""
    first, second = np.array([re.findall(r"\d+", cell)[:2] for cell in cells], dtype=int).T
    if (first > 12).any() != (second > 12).any():
        return bool((first > 12).any())
    if (first == second).all() or cells.str.match(r"\d+\.").all():
        return True
    forwards = [day_first for day_first in (True, False) if _parsed(cells, day_first).is_monotonic_increasing]
    if len(forwards) != 1 or (first > 12).any():
        row = cells.index[np.argmax(first != second)]
        raise InputError(
            f"{source}, row {row}: in '{cells[row]}', the day or the month could come first. "
            "Save the times as 2026-03-14 09:30."
        )
    return forwards[0]
