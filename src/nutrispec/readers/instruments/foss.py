"""FOSS (ISI) .NIR and .CAL files, with their lab values.

The layout is the one that wai.spectralio documents. That reader stops at a sample's first missing lab value,
and so loses those after it.
"""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.scans import NotSpectra, Scans, check_points, damaged, take
from nutrispec.readers.tables import column_names
from nutrispec.readers.unread import unread

_HEADER = np.dtype(
    [
        ("kind", "u1"),
        ("", "V1"),
        ("live", "<u2"),
        ("deleted", "<u2"),
        ("points", "<u2"),
        ("constituents", "<u2"),
        ("", "V150"),
        ("segments", "<u2"),
        ("segment_points", "<u2", 20),
        ("spacing", "<u2"),
        ("starts", "<f4", 7),
        ("steps", "<f4", 7),
        ("ends", "<f4", 7),
        ("", "V96"),
        ("names", "S16", 32),
    ]
)
_EVEN_SPACING = 1
_INDEX_ENTRY = 16  # bytes a sample, at the end of the file


def _record(points: int) -> np.dtype:
    return np.dtype(
        [
            ("id", "S13"),
            ("", "V2"),
            ("deleted", "u1"),
            ("", "V2"),
            ("product_code", "<u2"),
            ("", "V236"),
            ("y", "<f4", (math.ceil(points / 32) * 32,)),  # padded to whole blocks of 128 bytes
            ("lab", "<f4", 32),
        ]
    )


def read(path: Path) -> list[Scans]:
    data = path.read_bytes()
    if data[:1] not in (b"\x01", b"\x02"):
        raise unread(path, "another kind of file than a FOSS .NIR or .CAL")
    header = take(data, 0, _HEADER, 1, path)[0]
    if header["kind"] not in (1, 2) or header["constituents"] > 32 or not 0 < header["segments"] <= 7:
        raise damaged(path, "its header is not that of a FOSS .NIR or .CAL file")
    points = int(header["points"])
    check_points(path, points)
    x = _axis(header, path)
    records = take(
        data, _HEADER.itemsize, _record(points), int(header["live"]) + int(header["deleted"]), path
    )
    if (
        not 0
        <= len(data) - _HEADER.itemsize - records.nbytes - _INDEX_ENTRY * len(records)
        < records.itemsize
    ):
        raise damaged(path, f"its length does not fit the {len(records)} samples that it states")
    records = records[records["deleted"] == 0]
    if len(records) != header["live"]:
        raise damaged(path, f"it states {header['live']} samples, but has {len(records)}")
    if not len(records):
        raise NotSpectra(f"{path} holds no samples.")
    ids = list(map(_text, records["id"]))
    table = {"sample_id": ids, "product_code": list(map(str, records["product_code"]))}
    names = column_names(list(map(_text, header["names"])), range(header["constituents"]))
    for at, name in names.items():
        table[name] = [str(value) if value else "" for value in records["lab"][:, at]]  # 0 is "not measured"
    return [
        Scans(
            str(path),
            x,
            records["y"][:, :points].astype(float),
            "nm",
            ids=ids,
            table=table,
            lab_columns=list(names.values()),
        )
    ]


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode("cp1252", "replace").strip()


def _axis(header: np.void, path: Path) -> np.ndarray:
    if header["spacing"] != _EVEN_SPACING:
        raise InputError(
            f"{path} is from a filter instrument, and does not list its wavelengths. Export it as CSV."
        )
    segments = []
    for at in range(header["segments"]):
        start, step = (float(str(header[name][at])) for name in ("starts", "steps"))
        segments.append(start + step * np.arange(header["segment_points"][at]))
    x = np.concatenate(segments)
    if len(x) != header["points"]:
        raise damaged(path, f"it states {header['points']} points, but its segments have {len(x)}")
    return x
