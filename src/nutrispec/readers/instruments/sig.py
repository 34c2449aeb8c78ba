"""Spectra Vista (SVC) .sig files. Their columns are wavelength, reference, target and percent reflectance."""

from __future__ import annotations

from pathlib import Path

from nutrispec.readers.instruments.radiometers import channel_table, header_and_lines, without_overlaps
from nutrispec.readers.scans import Scans


def read(path: Path) -> list[Scans]:
    """The reflectance, or the target alone where no white reference was taken."""
    _, lines = header_and_lines(path, r"data *=")
    table = channel_table(path, lines, None, 4)
    x, reference, target, percent = table[without_overlaps(table[:, 0], path)].T
    if not reference.any():
        return [Scans(str(path), x, target[None], "nm", "counts")]
    return [Scans(str(path), x, percent[None], "nm", "reflectance%")]
