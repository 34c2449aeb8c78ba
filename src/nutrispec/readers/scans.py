"""What every format's reader gives: spectra as the file states them."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from nutrispec import limits
from nutrispec.errors import InputError

Columns = dict[str, list[str]]


class NotSpectra(InputError):
    """A sound file or sheet that holds something else, such as lab values or notes."""


@dataclass(eq=False, slots=True)
class Scans:
    """Spectra on one axis, in the file's own units and order."""

    source: str  # the file, and the sheet if there are several
    x: np.ndarray
    y: np.ndarray  # (rows, points)
    x_unit: str = ""  # "nm", "um" or "cm-1"; "" where the file does not say
    signal: str = "unknown"  # one of SIGNALS, with "%" after it for percent
    ids: list[str] | None = None  # None where the file names no samples
    table: Columns = field(default_factory=dict)
    places: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    lab_columns: Sequence[str] = ()  # those of `table` that the format itself calls lab values

    def __post_init__(self) -> None:
        count = len(self.y)
        check_points(self.source, len(self.x))
        if self.y.shape != (count, len(self.x)) or not count:
            raise damaged(
                self.source, f"it has {len(self.x)} axis points, but values of shape {self.y.shape}"
            )
        if not self.places:
            many = [f"{self.source}, spectrum {row + 1}" for row in range(count)]
            self.places = many if count > 1 else [self.source]
        self.problems = self.problems or [""] * count

    def __len__(self) -> int:
        return len(self.y)

    @property
    def kind(self) -> tuple[bytes, str, str]:
        """Equal for scans that can be stacked as they are."""
        return self.x.tobytes(), self.x_unit, self.signal


def stack(parts: Sequence[Scans]) -> Scans:
    """Named scans of one kind, as one."""
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        y=np.concatenate([part.y for part in parts]),
        ids=[name for part in parts for name in part.ids or ()] or None,
        table=stack_columns([(part.table, len(part)) for part in parts]),
        places=[place for part in parts for place in part.places],
        problems=[problem for part in parts for problem in part.problems],
    )


def stack_columns(tables: Sequence[tuple[Columns, int]]) -> Columns:
    """Tables and their lengths as one table. Names match in any letter case; absent cells are empty."""
    total = sum(count for _, count in tables)
    spellings: dict[str, str] = {}
    stacked: Columns = {}
    start = 0
    for table, count in tables:
        for name, cells in table.items():
            spelling = spellings.setdefault(name.casefold(), name)
            if spelling not in stacked:
                stacked[spelling] = [""] * total
            stacked[spelling][start : start + count] = cells
        start += count
    return stacked


def quoted(text: object) -> str:
    """Words from a file or a decoder, fit for a message: one short line, and nothing that is binary."""
    line = " ".join(str(text).split())
    return (
        line[:160]
        if line.isprintable() and "\\x" not in line and "\ufffd" not in line
        else "unreadable bytes"
    )


def damaged(source: object, found: str) -> InputError:
    return InputError(f"{source} is damaged or cut short: {quoted(found)}. Copy or export it again.")


def empty(source: object) -> InputError:
    return InputError(f"{source} is empty. Save or export it again.")


def check_points(source: object, count: int) -> None:
    if count > limits.MAX_BANDS:
        raise InputError(
            f"{source} has over {limits.MAX_BANDS:,} points a spectrum, which is the limit. "
            "Export a narrower range or a coarser grid."
        )


def check_size(path: Path, size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise InputError(
            f"{path} has {size / 1024**3:.1f} GB; the limit for a file that is read whole is "
            f"{limits.MAX_FILE_BYTES / 1024**3:g} GB. Split it. `predict` takes CSV and Parquet of any size."
        )


@contextmanager
def decoding(source: object, form: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a broken file into one message."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # a panic in a Rust library is not an Exception
        if isinstance(error, struct.error):
            raise damaged(source, f"it ends too early for {form}") from error
        detail = quoted(error)[:120] or type(error).__name__
        raise damaged(source, f"it cannot be read as {form} ({detail})") from error


def take(data: bytes, at: int, dtype: DTypeLike, count: int, source: object) -> np.ndarray:
    """A view of `count` values from byte `at` on, if the file really holds them."""
    end = at + count * np.dtype(dtype).itemsize
    if not 0 <= at <= end <= len(data):
        raise damaged(source, f"its header needs {end:,} bytes, but it has {len(data):,}")
    return np.frombuffer(data, dtype, count, at)
