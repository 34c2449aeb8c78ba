"""Files that hold one scan, a wavelength a line: NIRscan, InnoSpectra, Ocean Optics, two columns."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.nutrition import recognise
from nutrispec.readers.memory import remembered
from nutrispec.readers.scans import NotSpectra, Scans, damaged
from nutrispec.readers.tables.calibration import names_calibration
from nutrispec.readers.tables.cells import gap, numbers, trimmed
from nutrispec.readers.tables.headers import (
    LOWEST_NM,
    axis_points,
    find_bands,
    id_columns,
    is_axis,
    names_axis,
    names_other_axis,
)
from nutrispec.readers.tables.heading_line import without_comment_mark
from nutrispec.readers.tables.sheet import Row, Sheet, cell_at, lines_of
from nutrispec.readers.units import signal_in, stated, unit_in

_WITH_POINT = r"[-+]?\d+(?:\.\d*)?(?:[eE][-+]?\d+)?"
_WITH_EITHER = _WITH_POINT.replace(r"\.", "[.,]")
_NUMBERS_LINE = re.compile(  # two to eight numbers
    rf"\n *(?:{_WITH_POINT}(?: *(?P<comma>,) *{_WITH_POINT}){{1,7}}"
    rf"|{_WITH_EITHER}(?:(?: *(?P<other>[;\t]) *| +){_WITH_EITHER}){{1,7}})[,;\t ]*\n"
)
_STATED_POINTS = re.compile(r"\n(?:Digital:? Resolution|Number:? of:? Pixels)[^\d\n]*(\d+)")
_INGREDIENT = re.compile(  # of the result: raw counts of the sample, the reference or the dark
    r"(reference|sample|dark|white|raw|background)\W*(signal|spectrum|counts|intensity)?\W*([(\[].*)?"
    r"|(irr|r)ad(\.|iance).*|pixels?\W*",
    re.IGNORECASE,
)
_BEST_FIRST = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "counts")


@dataclass(frozen=True)
class Roles:
    """Which column is which."""

    x: int
    y: int
    x_unit: str
    signal: str


@remembered
def roles_of(header: tuple[str, ...], x: int) -> Roles | None:
    """None where the columns after the axis, `x`, are several samples."""
    if header[:1] + header[-1:] == ("W", "P"):  # Jaz: wavelength, dark, reference, sample and processed
        return Roles(0, len(header) - 1, "nm", "unknown")
    kinds = {at: signal_in(header[at]) for at in range(x + 1, len(header))}
    results = {at: kind for at, kind in kinds.items() if not _INGREDIENT.fullmatch(header[at])}
    if 1 < len(kinds) > len(results):  # an instrument's own export, whatever else was added to it
        stated_kinds = {at: kind for at, kind in results.items() if kind != "unknown"}
        if stated_kinds or not all(names_calibration(header[at]) for at in kinds.keys() - results):
            kinds = stated_kinds or results
    if id_columns([header[x]]) or not kinds:
        return None
    y = next(iter(kinds))
    if len(kinds) > 1:
        by_kind = {kind.rstrip("%"): at for at, kind in kinds.items() if kind != "unknown"}
        if len(by_kind) < len(kinds):
            return None
        y = next(by_kind[kind] for kind in _BEST_FIRST if kind in by_kind)
    return Roles(x, y, unit_in(header[x]), kinds[y])


def read_quickly(text: str, source: str, x_unit: str) -> Scans | None:
    """A clean file, at the speed of NumPy's parser. None leaves it to `read`, which gives the same."""
    text = "\n" + (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)
    if not (first := _NUMBERS_LINE.search(text, 0, 8192)):
        return None
    preamble = text[: first.start()]
    body, end_mark, _ = text[first.start() + 1 :].partition(">>>>>End")
    delimiter = first["comma"] or first["other"]
    if delimiter != "," and "," in body:
        if "." in body:
            return None
        body = body.replace(",", ".")
    width = len(first[0].strip(",;\t \n").split(delimiter))
    if not (roles := _roles_under(preamble.rstrip().rpartition("\n")[2], delimiter, width)):
        return None
    try:
        table = np.loadtxt(body.split("\n"), delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    x = _ordered_axis(table[:, roles.x].tobytes(), roles.x_unit or x_unit)
    y = table[:, roles.y]
    if x is None or not math.isfinite(y.sum()):
        return None
    return _checked(source, preamble + end_mark, roles, x, y.copy())


@remembered
def _roles_under(heading: str, delimiter: str | None, width: int) -> Roles | None:
    heading = without_comment_mark(heading)
    names = tuple(trimmed(name).strip('"') for name in heading.rstrip(",;\t ").split(delimiter)) or ("",)
    if re.search(r"^\W*\d|^[\[(-]|\W(-|%|a\.?u\.?)$", heading) or names_other_axis(
        names[0]
    ):  # a broken row, or units
        return None
    if heading.startswith(">>>>>") or (len(names) == 1 and not names_axis(heading)):
        return roles_of(("",) * width, 0) if width == 2 else None
    return (
        roles_of(names, 0)
        if len(names) == width and (names_axis(names[0]) or not any(map(recognise, names)))
        else None
    )


@remembered
def _ordered_axis(points: bytes, unit: str) -> np.ndarray | None:
    x = np.frombuffer(points)
    if unit in ("nm", "cm-1") and x.min() < LOWEST_NM:  # such as `1.002`, with a mark for thousands
        return None
    return x if len(x) > 8 and is_axis(x, unit) and abs(np.sign(np.diff(x)).sum()) == len(x) - 1 else None


def read(sheet: Sheet, above: Sequence[Row], rows: list[Row], roles: Roles) -> Scans:
    labels = [cell_at(row, roles.x) for row in rows]
    x = axis_points(labels, roles.x_unit)
    if np.isnan(x[0]) and (bands := find_bands(labels, sheet.source)):  # such as `850 nm`
        x[bands.positions] = bands.x
        roles = replace(roles, x_unit=roles.x_unit or bands.x_unit)
    count = len(x) - int(np.argmin(np.isnan(x[::-1])))
    footer = rows[count:]
    rows = rows[:count]
    x = x[:count]
    for row, point in zip(rows, x, strict=True):
        if math.isnan(point):
            raise InputError(
                f"{sheet.source}, row {row[0]} holds {listing(filter(None, map(trimmed, row[1])), 4)}, "
                "not a wavelength and its value. Correct the row, and keep one scan in the file."
            )
    y = numbers([[cell_at(row, roles.y) for row in rows]], sheet.mark or ",")[0]
    scan = _checked(sheet.source, "\n" + "\n".join(lines_of([*above, *footer])), roles, x, y)
    if not np.isfinite(y).all():
        row = rows[int(np.argmin(np.isfinite(y)))]
        scan.problems = [gap(cell_at(row, roles.y), f"row {row[0]}")]
    return scan


def _checked(source: str, around: str, roles: Roles, x: np.ndarray, y: np.ndarray) -> Scans:
    """The scan, checked against what the lines around the numbers say."""
    if (points := _STATED_POINTS.search(around)) and len(x) < int(points[1]):
        raise damaged(source, f"its header states {points[1]} points, but {len(x)} follow")
    if re.search(">>>>>Begin:? Processed", around) and ">>>>>End" not in around and not points:
        raise damaged(source, "the line that ends the spectral data is missing")
    unit = roles.x_unit
    signal = roles.signal
    if "XAxis mode: " in around:
        mode = around.partition("XAxis mode: ")[2].partition("\n")[0]
        if names_other_axis(mode):
            raise NotSpectra(f"{source} has {mode} on its axis. Export it with wavelengths.")
        unit = unit_in(mode) or "nm"
    if not unit or signal == "unknown":
        stated_unit, stated_signal = stated(around)
        unit = unit or stated_unit
        signal = stated_signal if signal == "unknown" else signal
    return Scans(source, x, y[None], unit, signal)
