"""Typed tables with one spectrum a row: pandas data frames and Parquet files."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, require
from nutrispec.readers.memory import remembered
from nutrispec.readers.scans import Columns, Scans, decoding
from nutrispec.readers.tables.cells import as_text, gap, number, text_column
from nutrispec.readers.tables.headers import Bands, find_bands, id_column
from nutrispec.readers.tables.sheet import column_names
from nutrispec.readers.tables.wide import block_rows, no_bands


def text_columns(frame: pd.DataFrame, source: str) -> Columns:
    names = column_names([as_text(name) for name in frame.columns], range(frame.shape[1]))
    columns = [
        column.to_numpy() if column.dtype == np.float32 else column.array for _, column in frame.items()
    ]
    return {name: text_column(_texts(columns[at]), ".", source, name) for at, name in names.items()}


def _texts(column: Any) -> list[str]:
    if column.dtype == np.float32:
        column = column.astype(str).astype(float)
    cells = np.asarray(column.astype(object))
    return list(map(as_text, np.where(pd.isna(cells), np.array(None), cells).tolist()))


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, or holds text, is a column like the others."""
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        names = [name or "id" for name in frame.index.names]
        if not set(names) & set(frame.columns):
            return frame.reset_index(names=names, allow_duplicates=True)
    return frame


def _layout(names: tuple[Hashable, ...], source: str, x_unit: str) -> tuple[Bands, np.ndarray, np.ndarray]:
    """The bands, their positions and those of the other columns."""
    header = [as_text(name) for name in names]
    if not (bands := find_bands(header, source, x_unit)):
        raise no_bands(source, header)
    others = np.setdiff1d(np.arange(len(header)), [*bands.positions, *bands.unused])
    return bands, np.array(bands.positions), others


# A program may predict one row at a time, from frames that share a header. Files do not come this way.
_frame_layout = lru_cache(maxsize=8)(_layout)
_file_layout = remembered(_layout)


def read_frames(
    frames: Iterator[pd.DataFrame], source: str, x_unit: str, in_file: bool = False
) -> Iterator[Scans]:
    """Scans from frames that have the same columns."""
    done = 0
    for frame in map(with_index, frames):
        if not len(frame):
            continue
        bands, positions, others = (_file_layout if in_file else _frame_layout)(
            tuple(frame.columns.tolist()), source, x_unit
        )
        spectral = frame if len(positions) == frame.shape[1] else frame.take(positions, axis=1)
        if (cells := spectral.to_numpy()).dtype.kind in "fiu":
            values = np.array(cells, dtype=float, order="C")
        elif all(dtype.kind in "fiu" for dtype in spectral.dtypes):  # pandas' own nullable numbers
            values = np.array(spectral.to_numpy(dtype=float, na_value=np.nan), order="C")
        else:
            values = spectral.map(lambda cell: number(as_text(cell))).to_numpy(dtype=float)
        problems = [""] * len(frame)
        for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
            band = int(np.argmin(np.isfinite(values[row])))
            problems[row] = gap(as_text(spectral.iat[row, band]), f"column '{spectral.columns[band]}'")
        table = text_columns(frame.take(others, axis=1), source) if len(others) else {}
        if not done:
            id_name = id_column(table)
        places = [f"{source}, row {row}" for row in range(done + 1, done + len(frame) + 1)]
        ids = table[id_name] if id_name else None
        yield Scans(source, bands.x, values, bands.x_unit, bands.signal, ids, table, places, problems)
        done += len(frame)
    if not done:
        raise InputError(f"{source} has no rows.")


def read_parquet(path: Path, x_unit: str) -> Iterator[Scans]:
    return read_frames(_batches(path), str(path), x_unit, in_file=True)


def _batches(path: Path) -> Iterator[pd.DataFrame]:
    parquet = require("pyarrow.parquet", "parquet")
    options = {"pre_buffer": False, "buffer_size": 64 * 1024, "page_checksum_verification": True}
    with decoding(path, "Parquet"), parquet.ParquetFile(path, **options) as file:
        for batch in file.iter_batches(block_rows(len(file.schema_arrow)), use_threads=False):
            yield batch.to_pandas(use_threads=False)
