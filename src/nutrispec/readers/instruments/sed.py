"""Spectral Evolution .sed files. Their headings say which columns the user chose to save."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from nutrispec.readers.instruments.radiometers import channel_table, header_and_lines, without_overlaps
from nutrispec.readers.scans import NotSpectra, Scans, damaged
from nutrispec.readers.units import RATIOS

# The headings of a result, best first.
_RESULTS = {
    r"^reflect|^tgt\./ref": "reflectance",
    r"^transmit": "transmittance",
    r"^absorb|^-?log": "absorbance",
}


def read(path: Path) -> list[Scans]:
    """The result column, else the target over the white reference, else the target alone."""
    header, (heading, *lines) = header_and_lines(path, "data:")
    delimiter = next((mark for mark in "\t;," if mark in heading), "\t")
    names = [name.strip().casefold() for name in heading.rstrip(",;").split(delimiter)]
    stated = re.search(r"(?im)^channels:\s*(\d+)", header)
    if stated and int(stated[1]) != len(lines):
        raise damaged(path, f"it states {int(stated[1]):,} channels, but has {len(lines):,}")
    if "wvl" not in names:
        raise damaged(path, "it has no column 'Wvl'")
    table = channel_table(path, lines, delimiter, len(names))
    columns = dict(zip(names, table[without_overlaps(table[:, names.index("wvl")], path)].T, strict=True))
    y, signal = _result(columns, path)
    return [Scans(str(path), columns["wvl"], y[None], "nm", signal)]


def _result(columns: dict[str, np.ndarray], path: Path) -> tuple[np.ndarray, str]:
    for pattern, signal in _RESULTS.items():
        for name, values in columns.items():
            if re.search(pattern, name):
                return values, f"{signal}%" if signal in RATIOS and "%" in name else signal
    target = next((name for name in columns if "(target)" in name), None)
    if target is None:
        raise NotSpectra(f"{path} holds a white reference only, not the spectrum of a sample.")
    reference = columns.get(target.replace("(target)", "(ref.)"))
    if reference is None or not reference.any():
        return columns[target], "counts"
    return columns[target] / reference, "reflectance"
