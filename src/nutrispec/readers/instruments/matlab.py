"""MATLAB files up to version 7: Eigenvector DataSets, or plain matrices beside a vector of wavelengths."""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.progress import note
from nutrispec.readers.instruments.mat_tags import checked
from nutrispec.readers.scans import Columns, NotSpectra, Scans
from nutrispec.readers.tables import as_text, find_bands, id_column, is_axis, names_axis
from nutrispec.readers.units import signal_in, unit_in
from nutrispec.wording import option

_MOST_LAB_COLUMNS = 64


@dataclass
class _Matrix:
    name: str
    values: np.ndarray  # two-dimensional: numbers, or one column of text
    row_labels: list[str] = field(default_factory=list)
    column_labels: list[str] = field(default_factory=list)
    x: np.ndarray | None = None
    x_unit: str = ""
    excluded: int = 0

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind == "f"


def read(path: Path, part: str = "") -> list[Scans]:
    """The spectra in the variable `part`, or in the first that has any, with the lab values of as many rows."""
    data = path.read_bytes()
    if data.startswith(b"MATLAB 7.3"):
        raise InputError(
            f"{path} is a version 7.3 (HDF5) file: this format is not read. Save it with the option '-v7'."
        )
    with warnings.catch_warnings(action="ignore"):
        variables = loadmat(io.BytesIO(data if 0 in data[:4] else checked(data)))  # version 4 has no tags
    matrices = [
        found for name, value in variables.items() if name[:2] != "__" for found in _matrices(name, value)
    ]
    axes = _give_axes(matrices)
    spectra = {matrix.name: matrix for matrix in matrices if matrix.x is not None}
    if not spectra:
        shapes = listing(f"{matrix.name} {matrix.values.shape}" for matrix in matrices) or "no matrices"
        raise NotSpectra(
            f"{path} has no matrix with wavelengths (it has {shapes}). Save a vector 'wavelengths' in it."
        )
    if part and part not in spectra:
        raise InputError(f"{path} has no spectra named '{part}'. {suggestion(part, spectra)}")
    chosen = spectra[part or next(iter(spectra))]
    if not part and (others := list(spectra)[1:]):
        note(
            f"{path}: reading {chosen.name}, and not {listing(others)}. For another, give {path}:{others[0]}"
        )
    if chosen.excluded:
        note(
            f"{path}: {chosen.name} marks {chosen.excluded} rows as excluded. All are read; "
            f"{option('exclude')} drops a sample."
        )
    table = {"sample_id": chosen.row_labels} if chosen.row_labels else {}
    for matrix in matrices:
        if matrix.x is None and matrix.name not in axes:
            table |= _lab_columns(matrix, chosen, path)
    id_name = id_column(table)
    assert chosen.x is not None
    ids = table[id_name] if id_name else None
    return [Scans(str(path), chosen.x, chosen.values, chosen.x_unit, signal_in(chosen.name), ids, table)]


def _matrices(name: str, value: Any) -> Iterator[_Matrix]:
    fields = value.dtype.names or ()
    if fields and value.size == 1:
        record = value.flat[0]
        if {"data", "axisscale", "label"} <= set(fields):
            yield from _data_set(name, record)
        else:
            for key in fields:
                yield from _matrices(f"{name}.{key}", record[key])
    elif value.dtype.kind in "fiu" and value.ndim == 2 and value.size:
        yield _Matrix(name, value.astype(float))
    elif texts := _texts(value):
        yield _Matrix(name, np.array(texts, dtype=object)[:, None])


def _texts(value: np.ndarray) -> list[str]:
    """The rows of a character matrix, or the strings in a cell array."""
    if value.dtype.kind == "O" and all(cell.dtype.kind == "U" and cell.size < 2 for cell in value.flat):
        return ["".join(cell.flat).strip() for cell in value.flat]
    return [str(text).strip() for text in value.flat] if value.dtype.kind == "U" else []


def _data_set(name: str, record: np.void) -> Iterator[_Matrix]:
    """Labels and axis scales are cells of (mode, value or name, set); the first set is taken."""
    for matrix in _matrices(name, record["data"]):
        rows, columns = matrix.values.shape
        labels, scales = (np.atleast_3d(record[key])[:, :, 0] for key in ("label", "axisscale"))
        row_labels, column_labels = _texts(labels[0, 0]), _texts(labels[1, 0])
        matrix.row_labels = row_labels if len(row_labels) == rows else []
        matrix.column_labels = column_labels if len(column_labels) == columns else []
        x, unit = scales[1, 0].ravel(), unit_in(" ".join(_texts(scales[1, -1])))
        if len(x) == columns and is_axis(x.astype(float), unit):
            matrix.x, matrix.x_unit = x.astype(float), unit
        elif (bands := find_bands(matrix.column_labels, name)) and len(bands.x) == columns:
            matrix.x, matrix.x_unit = bands.x, bands.x_unit
        if "include" in (record.dtype.names or ()):
            matrix.excluded = rows - record["include"].flat[0].size
        yield matrix


def _give_axes(matrices: list[_Matrix]) -> set[str]:
    """Pair each plain matrix with a vector that can be its axis, and name those vectors."""
    numeric = [matrix for matrix in matrices if matrix.is_numeric and matrix.x is None]
    vectors = [
        matrix
        for matrix in numeric
        if 1 in matrix.values.shape
        and abs(np.sign(np.diff(matrix.values.ravel())).sum()) == matrix.values.size - 1
        and is_axis(matrix.values.ravel(), unit_in(matrix.name))
        and not re.search(r"(?i)(?<![a-z])(ids?|samples?|y)(?![a-z])", matrix.name)
    ]
    axes = [vector for vector in vectors if names_axis(vector.name.rpartition(".")[2])] or vectors
    for matrix in sorted(numeric, key=lambda matrix: -matrix.values.size):
        fitting = [axis for side in matrix.values.shape[::-1] for axis in axes if axis.values.size == side]
        if (
            fitting
            and all(matrix is not axis for axis in axes)
            and (1 not in matrix.values.shape or len(numeric) == 2)
        ):
            matrix.x, matrix.x_unit = fitting[0].values.ravel(), unit_in(fitting[0].name)
            if matrix.values.shape[1] != len(matrix.x):
                matrix.values = matrix.values.T
    return {axis.name for axis in axes}


def _lab_columns(matrix: _Matrix, spectra: _Matrix, path: Path) -> Columns:
    count = len(spectra.values)
    values = matrix.values if len(matrix.values) == count else matrix.values.T
    if len(values) != count or values.shape[1] > _MOST_LAB_COLUMNS:
        return {}
    if matrix.row_labels and spectra.row_labels and matrix.row_labels != spectra.row_labels:
        note(f"{path}: {matrix.name} is not used, because its rows have other labels than {spectra.name}.")
        return {}
    name = matrix.name.rpartition(".")[2]
    numbered = [f"{name}_{at + 1}" for at in range(values.shape[1])] if values.shape[1] > 1 else [name]
    names = matrix.column_labels if len(matrix.column_labels) == values.shape[1] else numbered
    return {name: list(map(as_text, column)) for name, column in zip(names, values.T.tolist(), strict=True)}
