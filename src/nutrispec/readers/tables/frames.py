"""Typed tables with one spectrum a row: pandas data frames and Parquet files."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, require
from nutrispec.readers.memory import remembered
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import Columns, Scans, decoding
from nutrispec.readers.tables import doubled, numbered
from nutrispec.readers.tables.cells import as_text, gap, number, text_column
from nutrispec.readers.tables.headers import Bands, find_bands, id_column
from nutrispec.readers.tables.second_header import without_headers
from nutrispec.readers.tables.sheet import column_names
from nutrispec.readers.tables.wavelengths import given_wavelengths
from nutrispec.readers.tables.wide import block_rows, no_bands
from nutrispec.readers.units import unit_option


def text_columns(frame: pd.DataFrame, source: str, positions: Sequence[int] | None = None) -> Columns:
    """The columns at these positions, or all, as text."""
    positions = range(frame.shape[1]) if positions is None else positions
    header = [""] * frame.shape[1]
    columns = {}
    for at, (name, column) in zip(positions, frame.take(positions, axis=1).items(), strict=True):
        header[at] = as_text(name)
        columns[at] = column.to_numpy() if column.dtype == np.float32 else column.array
    names = column_names(header, positions)
    table = {name: text_column(_texts(columns[at]), ".", source, name) for at, name in names.items()}
    return doubled.checked(table, header, names, source)


def _texts(column: Any) -> list[str]:
    if column.dtype == np.float32:
        column = column.astype(str).astype(float)
    cells = np.asarray(column.astype(object))
    return list(map(as_text, np.where(pd.isna(cells), np.array(None), cells).tolist()))


def with_index(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, or holds text, is a column like the others."""
    if any(frame.index.names) or frame.index.dtype.kind == "O":
        names = [name or "id" for name in frame.index.names]
        if any(frame.index.names) or "id" not in frame.columns:
            index = frame.index.to_frame(index=False).set_axis(names, axis=1)
            return pd.concat([index, frame.reset_index(drop=True)], axis=1)
    return frame


def _own_bands(names: tuple[Hashable, ...], source: str, x_unit: str) -> Bands | None:
    return find_bands([as_text(name) for name in names], source, x_unit)


# A program may predict one row at a time, from frames that share a header. No file comes this way.
_frame_bands = lru_cache(maxsize=8)(_own_bands)
_file_bands = remembered(_own_bands)


def _bands(frame: pd.DataFrame, source: str, options: ReadOptions, in_file: bool) -> Bands:
    names = tuple(frame.columns.tolist())
    given = given_wavelengths(options)
    x_unit = "" if given else unit_option(options.x_unit)  # with a unit, 1, 2, 3 would pass for an axis
    if bands := (_file_bands if in_file else _frame_bands)(names, source, x_unit):
        if given:
            numbered.tell_not_applied()
        return bands
    header = list(map(as_text, names))
    if not given:
        raise no_bands(source, header)
    return numbered.bands_of(header, _numbers(frame.head(numbered.SAMPLE_ROWS)), given, source)


def _numbers(frame: pd.DataFrame) -> np.ndarray:
    if (cells := frame.to_numpy()).dtype.kind in "fiu":
        return np.array(cells, dtype=float, order="C")
    if all(dtype.kind in "fiu" for dtype in frame.dtypes):  # pandas' own nullable numbers
        return np.array(frame.to_numpy(dtype=float, na_value=np.nan), order="C")
    return frame.map(lambda cell: number(as_text(cell))).to_numpy(dtype=float)


def _row_cells(frame: pd.DataFrame, row: int) -> list[str]:
    return list(map(as_text, frame.iloc[row].tolist()))


def read_frames(
    frames: Iterator[pd.DataFrame], source: str, options: ReadOptions, in_file: bool = False
) -> Iterator[Scans]:
    """Scans from frames that have the same columns."""
    done = 0
    for frame in filter(len, map(with_index, frames)):
        if not done:
            bands = _bands(frame, source, options, in_file)
            others = sorted(set(range(frame.shape[1])).difference(bands.positions, bands.unused))
        spectral = frame if len(bands.x) == frame.shape[1] else frame.take(bands.positions, axis=1)
        values = _numbers(spectral)
        problems = [""] * len(frame)
        for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
            band = int(np.argmin(np.isfinite(values[row])))
            problems[row] = gap(as_text(spectral.iat[row, band]), f"column '{spectral.columns[band]}'")
        table = text_columns(frame, source, others) if others else {}
        if not done:
            id_name = id_column(table)
        places = [f"{source}, row {row}" for row in range(done + 1, done + len(frame) + 1)]
        ids = table[id_name] if id_name else None
        scans = Scans(source, bands.x, values, bands.x_unit, bands.signal, ids, table, places, problems)
        if samples := without_headers(scans, partial(_row_cells, frame), is_first=not done):
            yield samples
        elif not done:
            break
        done += len(frame)
    if not done:
        raise InputError(f"{source} has no rows.")


def read_parquet(path: Path, options: ReadOptions) -> Iterator[Scans]:
    return read_frames(_batches(path), str(path), options, in_file=True)


def _batches(path: Path) -> Iterator[pd.DataFrame]:
    parquet = require("pyarrow.parquet", "parquet")
    options = {"pre_buffer": False, "buffer_size": 64 * 1024, "page_checksum_verification": True}
    with decoding(path, "Parquet"), parquet.ParquetFile(path, **options) as file:
        for batch in file.iter_batches(block_rows(len(file.schema_arrow)), use_threads=False):
            yield batch.to_pandas(use_threads=False)
