"""What `inspect` shows of a file of spectra, in the file's own units and order."""

from __future__ import annotations

import math
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.nutrition import describe_column
from nutrispec.progress import note
from nutrispec.readers.conversion import Converter, ambiguous_axis
from nutrispec.readers.formats import read_file
from nutrispec.readers.options import NO_OPTIONS, ReadOptions
from nutrispec.readers.spectra import named
from nutrispec.samples import parse_lab_values

_MOST_IDS = 1000
_MOST_PROBLEMS = 20


def describe(path: str | Path, options: ReadOptions = NO_OPTIONS) -> dict[str, Any]:
    """Counts for the whole file; the axis and the values at its ends are those of the first spectrum."""
    path = Path(path)
    converter = Converter.from_options(options.signal, options.x_unit)
    summary: dict[str, Any] = {"file": str(path), "n_spectra": 0}
    ids: dict[str, None] = {}
    grids: set[bytes] = set()
    columns: dict[str, None] = {}
    measured: Counter[str] = Counter()
    problems: list[str] = []
    for scans in named(read_file(path, options, streaming=True), path.stem, False):
        if not grids:
            unit = converter.unit_of(scans)
            kind = converter.signal_of(scans)
            if unit:
                converter.axis_of(scans)
            else:
                note(ambiguous_axis(scans))
            summary |= {
                "n_points": len(scans.x),
                "first_x": float(scans.x[0]),
                "last_x": float(scans.x[-1]),
                "x_unit": unit or "unknown",
                "first_y": _finite(scans.y[0, 0]),
                "last_y": _finite(scans.y[0, -1]),
                "signal": kind.rstrip("%"),
                "percent": kind.endswith("%"),
            }
        summary["n_spectra"] += len(scans)
        grids.add(scans.x.tobytes())
        ids |= dict.fromkeys(scans.ids or ())
        columns |= dict.fromkeys(scans.table)
        for name in (name for name in scans.table if name in scans.lab_columns or _is_lab_value(name)):
            measured[name] += int(np.isfinite(parse_lab_values(scans.table[name])[0]).sum())
        for row in np.flatnonzero(~np.isfinite(scans.y).all(axis=1)):
            problems.append(f"{scans.places[row]}: {scans.problems[row] or 'missing or infinite values'}")
    return summary | {
        "n_grids": len(grids),
        "n_samples": len(ids),
        "ids": list(islice(ids, _MOST_IDS)),
        "columns": list(columns),
        "reference_columns": list(measured),
        "missing_references": {name: summary["n_spectra"] - count for name, count in measured.items()},
        "n_problems": len(problems),
        "problems": problems[:_MOST_PROBLEMS],
    }


def _is_lab_value(name: str) -> bool:
    column = describe_column(name)
    return bool(column.nutrient or column.unit)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
