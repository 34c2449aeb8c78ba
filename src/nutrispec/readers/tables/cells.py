"""Cells as people type them: numbers with either decimal mark, and text with stray characters."""

from __future__ import annotations

import datetime
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from nutrispec.errors import InputError
from nutrispec.nutrition import describe_column
from nutrispec.readers.memory import remembered

_PADDING = " \t\r\n\0\xa0\u200b\u202f\u3000\ufeff"
_COMMA_NUMBER = re.compile(
    r"[<>≤≥~]?\s*[-+]?(?:\d*|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+(?:[eE][-+]?\d+)?\s*%?"
)
_POINT_NUMBER = re.compile(r"[-+]?[\d,]*\.\d+(?:[eE][-+]?\d+)?")
_COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")
_POINT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_SPACE_GROUPS = re.compile(r"[1-9]\d{0,2}(?:[ \xa0\u202f]\d{3})+(?:\.\d+)?")
_WIDE_NUMBER = re.compile(r"[\d.,\uff05\uff0b-\uff0e\uff1c]+")  # as East Asian keyboards type it
_TO_POINT = str.maketrans({",": ".", ".": "", "\xa0": "", "\u202f": "", " ": ""})


def trimmed(cell: str) -> str:
    cell = cell.strip(_PADDING)
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC" if _WIDE_NUMBER.fullmatch(cell) else "NFC", cell)


def as_text(value: object) -> str:
    """A typed value from a workbook, a data frame or a binary file, as a spreadsheet shows it."""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def decimal_mark(cells: Iterable[str], delimiter: str) -> str:
    """The decimal mark that these cells show, or "" where `1,234` could mean either."""
    seen = 0
    points = 0
    doubtful = 0
    for cell in map(trimmed, cells):
        seen += 1
        points += bool(_POINT_NUMBER.fullmatch(cell))
        if "," in cell and _COMMA_NUMBER.fullmatch(cell):
            if not _COMMA_GROUPS.fullmatch(cell):
                return ","
            doubtful += 1
    if doubtful > max(20, 0.8 * seen) or (delimiter == ";" and doubtful >= points):  # readings to 3 decimals
        return ","
    return "." if points or delimiter == "," else ""


def _with_point(cell: str, mark: str) -> str:
    if _SPACE_GROUPS.fullmatch(cell):
        return "".join(cell.split())
    if mark != "," and _COMMA_GROUPS.fullmatch(cell):
        return cell.replace(",", "") if mark == "." else cell
    return cell.translate(_TO_POINT) if _COMMA_NUMBER.fullmatch(cell) else cell


def number(cell: str, mark: str = ",") -> float:
    """The number in a cell, or NaN."""
    try:
        return (
            float(_with_point(trimmed(cell).replace("\u2212", "-"), mark).removesuffix("%"))
            if "_" not in cell
            else math.nan
        )
    except ValueError:
        return math.nan


def same(one: str, other: str) -> bool:
    """Whether two cells hold one text or one number."""
    return one == other or number(one) == number(other)


def numbers(rows: Sequence[Sequence[str]], mark: str) -> np.ndarray:
    """Rows of equal length as floats, with NaN where a cell holds no number."""
    values = np.empty((len(rows), len(rows[0])))
    for target, cells in zip(values, rows, strict=True):
        text = "\0".join(cells).replace("_", "?")  # Python reads 1_0 as 10
        try:
            target[:] = np.fromiter(
                map(float, (text.replace(",", ".") if mark == "," else text).split("\0")), float
            )
        except ValueError:
            target[:] = [number(cell, mark) for cell in cells]
    return values


@remembered
def _is_energy(name: str) -> bool:
    return describe_column(name).nutrient == "energy"


def text_column(cells: Iterable[str], mark: str, source: str, name: str) -> list[str]:
    """Trimmed cells, with a decimal point in those that are numbers."""
    column = list(map(trimmed, cells))
    has_thousands = _is_energy(name)
    if not has_thousands and "," not in "".join(column):
        return column
    mark = "," if decimal_mark(column, "") == "," else mark
    doubtful = {",": _POINT_GROUPS, "": _COMMA_GROUPS}.get(mark)
    if doubtful and (cell := next(filter(doubtful.fullmatch, column), "")):
        raise InputError(
            f"{source}, column '{name}': in '{cell}', the mark could set off decimals or thousands. "
            "Save the table with one decimal mark and no thousands separators."
        )
    return [_with_point(cell, mark) if has_thousands or "," in cell else cell for cell in column]


def gap(cell: str, where: str) -> str:
    """Why a spectrum with this cell cannot be used."""
    found = trimmed(cell)
    return f"{where} holds '{found[:40]}', not a number" if found else f"{where} is empty"
