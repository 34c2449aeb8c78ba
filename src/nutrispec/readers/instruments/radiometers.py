"""What the text files of field spectroradiometers share: a header, then a row for each channel."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from nutrispec.readers.scans import check_points, damaged
from nutrispec.readers.tables import decode, number


def header_and_lines(path: Path, mark: str) -> tuple[str, list[str]]:
    """The text before the line that is `mark`, and the lines after it that hold anything."""
    text = re.sub(r"\r\n?", "\n", decode(path.read_bytes()))
    parts = re.split(rf"(?im)^{mark}[ \t,;]*$", text, maxsplit=1)
    lines = [line.strip() for line in parts[-1].split("\n") if line.strip(" \t,;\0\x1a")]
    if len(parts) < 2 or len(lines) < 2:
        raise damaged(path, "it ends before its data")
    if text.endswith(lines[-1]) and _decimals(lines[-1]) < min(map(_decimals, lines[-20:-1])):
        raise damaged(path, "its last line stops short")
    return parts[0], lines


def _decimals(line: str) -> int:
    """How many characters follow the last decimal mark."""
    return len(re.split(r"[.,]", line)[-1]) if re.search(r"[.,]\S*$", line) else 0


def channel_table(path: Path, lines: list[str], delimiter: str | None, width: int) -> np.ndarray:
    """(channels, width). A value that is no number is NaN."""
    check_points(path, len(lines))
    rows = [line.rstrip(",;").split(delimiter) for line in lines]
    for at, cells in enumerate(rows, 1):
        if len(cells) != width:
            raise damaged(path, f"channel {at} has {len(cells)} values, not {width}")
    return np.array([[number(cell.strip().replace(",", ".")) for cell in cells] for cells in rows])


def without_overlaps(x: np.ndarray, path: Path) -> np.ndarray:
    """A mask of the channels to keep. Where two detectors overlap, each gives its own half.

    A detector is at its noisiest at the ends of its range. No step between two detectors is corrected.
    """
    starts = np.flatnonzero(np.diff(x) <= 0) + 1
    if len(starts) > 2:  # these instruments have three detectors at most
        raise damaged(path, f"its wavelengths turn back {len(starts)} times")
    keep = np.ones(len(x), bool)
    for start in starts:
        middle = (x[start - 1] + x[start]) / 2
        keep[:start] &= x[:start] <= middle
        keep[start:] &= x[start:] > middle
    return keep
