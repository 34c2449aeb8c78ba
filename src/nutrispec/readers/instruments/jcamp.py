"""JCAMP-DX: single and compound files, with XYDATA, XYPOINTS or NTUPLES tables."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers.instruments import asdf
from nutrispec.readers.scans import (
    Columns,
    NotSpectra,
    Scans,
    check_points,
    damaged,
    quoted,
)
from nutrispec.readers.tables import calibration_rows, decode, names_calibration
from nutrispec.readers.units import RATIOS, ordinate_signal, unit_in

Block = dict[str, str]  # the text under each label

_TABLES = ("XYDATA", "XYPOINTS")
_OTHER_METHODS = re.compile(r"RAMAN|NMR|MASS|CHROMAT|INTERFEROGRAM|ION MOBILITY|EMR|EPR", re.IGNORECASE)
_TUPLE_LABELS = {"UNITS": "{}UNITS", "FACTOR": "{}FACTOR", "FIRST": "FIRST{}", "LAST": "LAST{}"}
_MOST_PERCENT = 200  # no reflectance or transmittance is typically above it; a detector's counts are
_ENTRY = re.compile(r"\(((?:[^()]|\([^()]*+\))*+)\)")  # with brackets inside, one deep
_NUMBERED = re.compile(
    r"(\s*<[^>]*>|.{1,200}?)\s*,\s*([-+<>]?[.\d]+(?:,\d+)?(?:[Ee][-+]?\d+)?)\s*(?:,|$)(.*)", re.DOTALL
)
_WORDED = re.compile(r"(\s*<[^>]*>\s*|[^,]+),([^,]*),?(.*)", re.DOTALL)


def read(path: Path) -> list[Scans]:
    blocks = list(_blocks(decode(path.read_bytes()), path))
    spectra = [block for block in blocks if any(label in block for label in _TABLES)]
    if not spectra:
        raise NotSpectra(f"{path} has no XYDATA or XYPOINTS table. A peak list is not a spectrum.")
    titles = [block.get("TITLE", "").partition("\n")[0].strip() for block in spectra]
    samples = []
    references = {}
    for number, (block, title) in enumerate(zip(spectra, titles, strict=True), 1):
        scans = _scan(block, f"{path}, block {number}" if len(spectra) > 1 else str(path))
        if len(spectra) > 1 and _is_reference(scans, title):
            references["dark" if re.search("dark|black", title, re.IGNORECASE) else "white"] = scans
        else:
            samples.append((title, scans))
    if not samples:
        raise NotSpectra(f"{path} holds only white references and dark scans, not the spectrum of a sample.")
    if references:
        note(f"{path}: skipped {len(spectra) - len(samples)} block(s) as white references or dark scans.")
    are_named = len({title for title, _ in samples}) > 1
    for title, scans in samples:
        scans.ids = [title] if are_named else None
    return [_as_ratio(scans, references) for _, scans in samples]


def _is_reference(scans: Scans, title: str) -> bool:
    """Ocean Optics gives a block's role after a colon: `EXPORTED SPECTRA: REFERENCE SPECTRUM`."""
    prefix, _, role = title.rpartition(": ")
    is_role = bool(prefix) and role.upper().endswith("SPECTRUM")
    return names_calibration(role) if is_role else bool(calibration_rows(scans, [role]))


def _as_ratio(scans: Scans, references: dict[str, Scans]) -> Scans:
    """Counts that are labelled as a ratio, with their dark scan and white reference, give that ratio."""
    signal = scans.signal.rstrip("%")
    if signal not in RATIOS or len(references) < 2 or not np.median(scans.y) > _MOST_PERCENT:
        return scans
    dark = references["dark"]
    white = references["white"]
    if not (np.array_equal(dark.x, scans.x) and np.array_equal(white.x, scans.x)):
        return replace(scans, signal="counts")
    note(f"{scans.source} holds counts. They are turned into {signal} with the file's dark and white scans.")
    return replace(scans, y=(scans.y - dark.y) / (white.y - dark.y), signal=signal)


def _blocks(text: str, path: Path) -> Iterator[Block]:
    """Each block, and each page of an NTUPLES block, when its end is reached."""
    text = re.sub(r"\$\$.*", "", text.replace("\r\n", "\n").replace("\r", "\n"))
    open_blocks: list[Block] = []
    closed = 0
    for record in re.split(r"(?m)^[ \t]*##", text)[1:]:
        name, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", name).upper()
        if not open_blocks or (label == "TITLE" and "TITLE" in open_blocks[-1]):
            open_blocks.append({})
        block = open_blocks[-1]
        if label == "END":
            if int(block.get("BLOCKS") or 0) > closed + 1:  # some writers count the outer block too
                raise damaged(path, f"it states {block['BLOCKS']} blocks, but has {closed}")
            closed += 1
            yield open_blocks.pop()
        elif label == "DATATABLE":
            yield _page(block, value.strip())
        elif label in _TABLES and label in block:
            raise damaged(path, "a block has two tables of data")
        else:
            block[label] = value.strip()
    if any("BLOCKS" not in block or int(block["BLOCKS"]) > closed for block in open_blocks):
        raise damaged(path, "its last ##END= is missing")


def _page(block: Block, table: str) -> Block:
    """A page of an NTUPLES block, under the labels of a simple block."""
    symbols = [symbol.strip() for symbol in block["SYMBOL"].split(",")]
    x, *_, y = re.findall(r"[A-Z]\d*", table.partition(")")[0])
    page = block | {"TITLE": f"{block.get('TITLE', '')} {block.get('PAGE', '')}", "XYDATA": table}
    page.setdefault("NPOINTS", block.get("VARDIM", "").split(",")[symbols.index(x)])
    for label, simple in _TUPLE_LABELS.items():
        values = dict(zip(symbols, block.get(label, "").split(","), strict=False))
        page |= {simple.format(axis): values.get(symbol, "").strip() for axis, symbol in (("X", x), ("Y", y))}
    return page | {"FIRSTY": ""}  # it is that of the first page only


def _scan(block: Block, source: str) -> Scans:
    method, x_units, y_units = (block.get(label, "") for label in ("DATATYPE", "XUNITS", "YUNITS"))
    if _OTHER_METHODS.search(method) or (x_units and not unit_in(x_units)):
        found = quoted(f"{method or 'data'} along {x_units}")
        raise NotSpectra(f"{source} is not an optical spectrum: it holds {found}.")
    form, *lines = (block.get("XYDATA") or block.get("XYPOINTS", "")).split("\n")
    x_factor = _number(block, "XFACTOR", source, 1)
    y_factor = _number(block, "YFACTOR", source, 1)
    if "++" in form:
        count = int(_number(block, "NPOINTS", source))
        check_points(source, count)
        stored, starts = asdf.ordinates(lines, count)
        if len(stored) > count and not any("." in line for line in lines):
            stored, starts = asdf.ordinates(asdf.with_decimal_points(lines), count)
        _check_count(source, count, len(stored))
        x = _axis(block, source, count, starts, x_factor)
    else:
        x, stored = _pairs(lines, int(_number(block, "NPOINTS", source, 0))).T
        x = x * x_factor
        _check_count(source, int(_number(block, "NPOINTS", source, len(x))), len(x))
    _check_first_y(block, source, stored, y_factor)
    table = _concentrations(block.get("CONCENTRATIONS", ""), source)
    y = stored[None] * y_factor
    return Scans(
        source, x, y, unit_in(x_units), ordinate_signal(y_units), table=table, lab_columns=list(table)
    )


def _pairs(lines: list[str], count: int) -> np.ndarray:
    """Commas separate values, unless only decimal commas give the stated count, or an axis in order."""
    if not any("." in line for line in lines):
        for reading in (lines, asdf.with_decimal_points(lines)):
            with suppress(ValueError):
                table = asdf.pairs(reading)
                steps = np.diff(table[:, 0])
                if len(table) == count if count else (steps > 0).all() or (steps < 0).all():
                    return table
    return asdf.pairs(lines)


def _number(block: Block, label: str, source: str, default: float | None = None) -> float:
    if block.get(label):
        return float(_written(block[label]))
    if default is None:
        raise damaged(source, f"##{label}= is missing")
    return default


def _written(value: str) -> str:
    return value.partition("\n")[0].replace(" ", "").replace(",", ".")


def _check_count(source: str, stated: int, found: int) -> None:
    if stated != found or not found:
        raise damaged(source, f"NPOINTS is {stated}, but it has {found} values")


def _axis(block: Block, source: str, count: int, starts: dict[int, float], factor: float) -> np.ndarray:
    """The even axis of the header, checked against the x value that starts each line."""
    x = np.linspace(_number(block, "FIRSTX", source), _number(block, "LASTX", source), count)
    written = np.array(list(starts.values()))
    span = abs(x[-1] - x[0])
    for scale in (factor, 1):  # some writers state a factor, and do not apply it
        off = np.abs(written * scale - x[list(starts)])
        tolerance = max(2 * span / count, 0.002 * span) + abs(scale) * (not (written % 1).any())
        if len(written) == count and (written % 1).any() and max(off[0], off[-1]) <= tolerance:
            return x if off.max() < 0.05 * span / count else written * scale  # one a line may be uneven
        if off.max() <= tolerance:
            return x
    raise damaged(source, f"its lines do not run from FIRSTX {x[0]:g} to LASTX {x[-1]:g}")


def _check_first_y(block: Block, source: str, stored: np.ndarray, factor: float) -> None:
    """Writers round FIRSTY, and some give the last value, an unscaled one or a percentage."""
    stated = _number(block, "FIRSTY", source, 0)
    if not stated or np.isnan(stored[0]):
        return
    ends = stored[[0, -1]]
    rounding = 10.0 ** int(Decimal(_written(block["FIRSTY"])).as_tuple().exponent)
    slack = 1.5 * (not (ends % 1).any()) + 0.01 * (np.nanmax(stored) - np.nanmin(stored))
    if not any(
        (np.abs(ends * k - stated) <= rounding + slack * abs(k)).any() for k in (factor, 100 * factor, 1)
    ):
        raise damaged(source, f"FIRSTY is {stated:g}, but its first value is {stored[0] * factor:g}")


def _concentrations(text: str, source: str) -> Columns:
    """Lab values, from entries such as `(Protein, 12.3, %)` and `(<Fat, total>, 3.1, <g/100 g>)`."""
    if re.search(r"[()]", _ENTRY.sub("", text)):
        raise damaged(source, "the brackets under ##CONCENTRATIONS= do not match")
    table: Columns = {}
    for entry in _ENTRY.findall(text):
        match = _NUMBERED.fullmatch(entry) or _WORDED.fullmatch(entry)
        if not match:  # the list of variables, (NCU)
            continue
        name, unit = (part.strip().removeprefix("<").removesuffix(">").strip() for part in match.group(1, 3))
        value = match[2].strip().replace(",", ".")
        if (name, value) == ("N", "C"):
            continue
        heading = f"{name} ({unit})" if unit else name
        if table.setdefault(heading, [value]) != [value]:
            raise InputError(f"{source} gives two values for {quoted(heading)}. Keep one of them.")
    return table
