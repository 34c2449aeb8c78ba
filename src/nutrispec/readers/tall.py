"""Tables with one wavelength a row: NIRscan, InnoSpectra, Ocean Optics, two columns, samples in columns."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, zip_longest

import numpy as np

from nutrispec import limits
from nutrispec.errors import InputError, listing
from nutrispec.readers import wide
from nutrispec.readers.cells import gap, number, numbers, trimmed
from nutrispec.readers.headers import find_bands, id_columns, is_axis, names_axis
from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged
from nutrispec.readers.sheet import Row, Sheet, filled
from nutrispec.readers.units import signal_in, unit_in

_NUMBER = r"[-+]?\d+(?:{0}\d*)?(?:[eE][-+]?\d+)?"
_FIRST_NUMBERS = re.compile(  # a line of two to eight numbers
    r"^ *(?:{point}(?: *(?P<comma>,) *{point}){{1,7}}|{either}(?: *(?P<other>[;\t ])[ ]*{either}){{1,7}})[,;\s]*?$".format(
        point=_NUMBER.format(r"\."), either=_NUMBER.format("[.,]")
    ),
    re.MULTILINE,
)
_STATED_POINTS = re.compile(r"\n(?:Digital Resolution:|Number of Pixels in[\w ]*:)[,;\s]*(\d+)")
_HELPER = re.compile(
    r"(reference|sample|dark|white|raw|background)\W*(signal|spectrum|counts|intensity)?\W*(\(.*|\[.*)?|pixels?\W*|[drs]",
    re.I,
)
_NOT_LIGHT = re.compile(
    r"time|date|\bmin(utes)?\b|seconds|m/z|raman|ppm|\bhz\b|\bev\b|\bpixel", re.IGNORECASE
)


@dataclass(frozen=True)
class _Roles:
    """The columns of a file that holds one scan."""

    x: int
    y: int
    x_unit: str
    signal: str


@lru_cache(maxsize=64)
def _roles(header: tuple[str, ...]) -> _Roles | None:
    """None where the columns are several samples, or no spectrum."""
    x = next((at for at, name in enumerate(header[:2]) if names_axis(name)), 0)
    if id_columns(header[:1]) or _NOT_LIGHT.search(header[x]) or (header[x] and x == len(header) - 1):
        return None
    others = [at for at in range(x + 1, len(header))]
    kinds = {at: signal_in(header[at]) for at in others}
    if len(others) > 1:
        helpers = [
            at for at in others if _HELPER.fullmatch(header[at]) or re.match(r"(irr|r)ad\.", header[at], re.I)
        ]
        others = [at for at in others if at not in helpers]
        if len(others) == len({kinds[at] for at in others} - {"unknown"}) > 1:  # one scan, as several kinds
            others = [min(others, key=lambda at: "arktc".index(kinds[at][0]))]
        if len(others) != 1:
            return None
    return _Roles(x, others[0], unit_in(header[x]), kinds[others[0]])


def quick_scan(text: str, source: str, x_unit: str) -> Scans | None:
    """One clean scan, at the speed of NumPy's parser. Anything else is left to the full reader."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not (first := _FIRST_NUMBERS.search(text, 0, 8192)):
        return None
    preamble, (body, end_mark, _) = text[: first.start()], text[first.start() :].partition(">>>>>End")
    delimiter = first["comma"] or first["other"].strip(" ") or None
    width = len(first[0].strip(",;\t ").split(delimiter))
    if delimiter != "," and "," in body:
        if "." in body:
            return None
        body = body.replace(",", ".")
    heading = preamble.rstrip().rpartition("\n")[2]
    roles = _heading_roles(heading, delimiter, width)
    if roles is None or (width == 2 and body.count(delimiter or "\0") > 2 * body.count("\n") + 2):
        return None
    try:
        columns = np.loadtxt(body.split("\n"), delimiter=delimiter, comments=None, ndmin=2).T
    except ValueError:
        return None
    x, y = columns[roles.x], columns[roles.y]
    if len(x) < 8 or not math.isfinite(y.sum()) or not _is_ordered_axis(x.tobytes(), roles.x_unit or x_unit):
        return None
    return _one_scan(source, preamble + end_mark, roles, x.copy(), y.copy())


@lru_cache(maxsize=64)
def _heading_roles(heading: str, delimiter: str | None, width: int) -> _Roles | None:
    names = tuple(trimmed(name).strip('"') for name in heading.rstrip(",;\t ").split(delimiter))
    if not heading or heading.startswith(">>>>>"):
        return _roles(("",) * width)
    return _roles(names) if len(names) == width and names_axis(names[0]) else None


@lru_cache(maxsize=64)
def _is_ordered_axis(points: bytes, unit: str) -> bool:
    x = np.frombuffer(points)
    return is_axis(x, unit) and abs(np.sign(np.diff(x)).sum()) == len(x) - 1


def _one_scan(source: str, preamble: str, roles: _Roles, x: np.ndarray, y: np.ndarray) -> Scans:
    """The scan, checked against what the lines around the numbers say."""
    if (stated := _STATED_POINTS.search(preamble)) and len(x) < int(stated[1]):
        raise damaged(source, f"its header states {stated[1]} points, but {len(x)} follow")
    if ">>>>>Begin Processed" in preamble and ">>>>>End" not in preamble:
        raise damaged(source, "the line that ends the spectral data is missing")
    unit, signal = roles.x_unit, roles.signal
    if "XAxis mode: " in preamble:
        mode = preamble.partition("XAxis mode: ")[2].partition("\n")[0]
        if _NOT_LIGHT.search(mode):
            raise NotSpectra(f"{source} has {mode} on its axis. Export it with wavelengths.")
        unit = unit_in(mode) or "nm"
    if not unit or signal == "unknown":
        said = wide.stated(preamble.splitlines()) if _MAY_STATE.search(preamble) else ("", "unknown")
        unit, signal = unit or said[0], said[1] if signal == "unknown" else signal
    return Scans(source, x, y[None], unit, signal)


_MAY_STATE = re.compile(r"unit|axis|ordinate|signal|data\s*[:=]", re.IGNORECASE)


@dataclass(frozen=True)
class Axis:
    """Where the wavelengths run down a sheet."""

    column: int
    start: int  # position in the sheet's head
    name: str


def find_axis(sheet: Sheet, x_unit: str) -> Axis | None:
    first = min(next(at for at, cell in enumerate(cells) if trimmed(cell)) for _, cells in sheet.head)
    for start, (_, cells) in enumerate(sheet.head[:-3]):  # a column that is named as the axis
        for column, name in enumerate(map(trimmed, cells[first : first + 12]), first):
            below = [number(_cell(row, column)) for row in sheet.head[start + 1 : start + 6]]
            if (
                column > first
                and names_axis(name)
                and not re.search(r"\d{3}", name)
                and _runs(below, unit_in(name) or x_unit)
            ):
                return Axis(column, start + 1, name)
    labels = [_cell(row, first) for row in sheet.head]
    bands = find_bands(labels, sheet.source, x_unit)
    if not bands:
        return None
    start = bands.positions[0]
    name = next(
        (label for label in reversed(labels[:start]) if names_axis(label)), labels[start - 1] if start else ""
    )
    return Axis(first, start, name) if len(bands.x) > 4 or names_axis(name) else None


def _runs(values: list[float], unit: str) -> bool:
    return is_axis(np.array(values), unit) and len(set(values)) == len(values)


def _cell(row: Row, column: int) -> str:
    return trimmed(row[1][column]) if column < len(row[1]) else ""


def read(sheet: Sheet, axis: Axis, x_unit: str) -> Iterator[Scans]:
    above = sheet.head[: axis.start]
    header = _header(above, sheet.head[axis.start][1], axis)
    if _NOT_LIGHT.search(header[axis.column]) and not names_axis(header[axis.column]):
        raise NotSpectra(f"{sheet.source} runs along '{header[axis.column]}', so it is not a spectrum.")
    if axis.column and id_columns(header):
        yield from _long_form(sheet, axis, header)
        return
    rows = list(islice(sheet.rows(axis.start), 2 * limits.MAX_BANDS))
    check_points(sheet.source, len(rows) if len(rows) == 2 * limits.MAX_BANDS else 0)
    if roles := _roles(tuple(header[axis.column :])):
        yield _single(sheet, above, rows, replace(roles, x=axis.column, y=axis.column + roles.y))
    else:
        yield from _transposed(sheet, above, rows, axis, header, x_unit)


def _header(above: Sequence[Row], first: list[str], axis: Axis) -> list[str]:
    """The names over the columns, from the one or two rows above the numbers."""
    width = max(at for at, cell in enumerate(first) if trimmed(cell)) + 1
    rows = [
        cells for _, cells in above[-2:] if filled(cells) >= filled(first) - 1 > 0 or names_axis(cells[0])
    ]
    if not above or not rows or rows[-1] is not above[-1][1] or above[-1][1][0].startswith(">>>>>"):
        return [""] * width
    if not re.fullmatch(r"[\[(].*[\])]", trimmed(rows[-1][min(axis.column, len(rows[-1]) - 1)])):
        rows = rows[-1:]
    names = [" ".join(filter(None, map(trimmed, parts))) for parts in zip_longest(*rows, fillvalue="")]
    while len(names) > width and not names[-1]:
        names.pop()
    if len(names) > width and filled(first) == 2 and names_axis(names[0]):  # names with spaces in them
        cut = next((at for at, name in enumerate(names) if at and name[:1] not in "(["), 1)
        return [" ".join(names[:cut]), " ".join(names[cut:])]
    return names + [""] * (width - len(names))


def _single(sheet: Sheet, above: Sequence[Row], rows: list[Row], roles: _Roles) -> Scans:
    x = np.array([number(_cell(row, roles.x), sheet.mark or ",") for row in rows])
    if np.isnan(x).all():  # labels such as `850 nm`
        bands = find_bands([_cell(row, roles.x) for row in rows], sheet.source)
        assert bands
        x[bands.positions], roles = bands.x, replace(roles, x_unit=roles.x_unit or bands.x_unit)
    count = int(np.flatnonzero(~np.isnan(x))[-1]) + 1
    rows, footer, x = rows[:count], rows[count:], x[:count]
    for row, point in zip(rows, x, strict=True):
        if math.isnan(point) or filled(row[1]) > filled(rows[0][1]) + 1:
            raise InputError(
                f"{sheet.source}, row {row[0]} holds {listing(filter(None, map(trimmed, row[1])), 4)}, not a "
                "wavelength and its value. Correct the row; a file of this layout holds one scan."
            )
    y = numbers([[_cell(row, roles.y) for row in rows]], sheet.mark or ",")[0]
    lines = "".join(
        "\n" + ": ".join(filter(None, (cell.strip(" :") for cell in cells))) for _, cells in [*above, *footer]
    )
    scan = _one_scan(sheet.source, lines, roles, x, y)
    if not np.isfinite(y).all():
        row = rows[int(np.argmin(np.isfinite(y)))]
        scan.problems = [gap(_cell(row, roles.y), f"row {row[0]}")]
    return scan


def _transposed(
    sheet: Sheet, above: Sequence[Row], rows: list[Row], axis: Axis, header: list[str], x_unit: str
) -> Iterator[Scans]:
    """Samples in columns. Rows above or below the wavelengths, such as lab values, become columns."""
    column, labels = axis.column, [_cell(row, axis.column) for row in rows]
    for at, cells in rows:
        if filled(cells[len(header) :]):
            raise InputError(
                f"{sheet.source}, row {at} has {len(cells)} cells, but the first has {len(header)}."
            )
    samples = [
        at for at in range(column + 1, len(header)) if header[at] or any(_cell(row, at) for row in rows)
    ]
    repeats = [at for at in samples if names_axis(header[at]) and header[at] == header[column]]
    repeats = repeats or [
        at for at in samples if all(_cell(row, at) == x for row, x in zip(rows, labels, strict=True))
    ]
    if any(_cell(row, at) != x for at in repeats for row, x in zip(rows, labels, strict=True)):
        raise InputError(f"{sheet.source} has wavelength columns that differ. Export one file a scan.")
    samples = [at for at in samples if at not in repeats]
    if not samples:
        raise NotSpectra(f"{sheet.source} has wavelengths, but no values beside them.")
    details = [row for row in above if any(_cell(row, at) for at in samples[-1 - len(samples) // 2 :])]
    if len(samples) < 3:  # as narrow as `Exported, today`, so only the rows from the ids on are the table's
        named = [at for at, row in enumerate(details) if id_columns([_cell(row, column)])]
        details = details[named[0] if named else -1 :]
    kinds = {signal_in(header[at]) for at in samples}
    if len(kinds) > 1 and not {"unknown"} & kinds:
        raise InputError(f"{sheet.source} mixes {listing(sorted(kinds))} in its columns. Export one kind.")
    if len({header[at] for at in samples}) == 1 and details and kinds != {"unknown"}:
        details = details[:-1]  # `Abs` over every column names no sample
    titles = [row for row in above if row not in details]
    names = [_cell(row, column) for row in details]
    names = ["id" if not name or names_axis(name) else name for name in names]
    if repeats and titles and all(_cell(titles[-1], at - 1) for at in samples):  # a name over each pair
        details, names = [(0, ["", *titles[-1][1]])], ["id"]
    table = [*details, *rows]
    turned = [(at + 1, [_cell(row, at) for row in table]) for at in samples]
    flipped = Sheet(sheet.source, [(0, names + labels), *turned], sheet.delimiter, sheet.name)
    found = find_bands(names + labels, sheet.source, unit_in(axis.name) or x_unit)
    if not found:
        raise wide.no_bands(sheet.source, labels)
    unit, signal = wide.stated([axis.name, *(": ".join(filter(None, cells)) for _, cells in titles)])
    for scans in wide.read(flipped, wide.Header(0, names + labels, found), across=True):
        scans.x_unit = scans.x_unit or unit_in(axis.name) or unit
        if scans.signal == "unknown":
            scans.signal = next(iter(kinds)) if len(kinds) == 1 and signal == "unknown" else signal
        yield scans


def _long_form(sheet: Sheet, axis: Axis, header: list[str]) -> Iterator[Scans]:
    raise NotImplementedError
