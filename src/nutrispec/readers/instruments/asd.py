"""ASD (Malvern Panalytical) FieldSpec and LabSpec files, versions 1 to 8."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from nutrispec.readers.scans import Scans, check_points, damaged, take
from nutrispec.readers.unread import unread

_HEADER = np.dtype(
    {
        "names": ["kind", "first", "step", "format", "points"],
        "formats": ["u1", "<f4", "<f4", "u1", "<u2"],
        "offsets": [186, 191, 195, 199, 204],
        "itemsize": 484,
    }
)
_REFERENCE_HEADER = np.dtype([("taken", "<u2"), ("times", "<f8", 2), ("description_length", "<u2")])
_FORMATS = {0: "<f4", 1: "<i4", 2: "<f8"}
_RATIO_KINDS = {1: "reflectance", 6: "transmittance", 8: "absorbance"}


def read(path: Path) -> list[Scans]:
    """From version 2 on, a file stores counts whatever it is labelled, and the white reference after them."""
    data = path.read_bytes()
    if not re.match(rb"ASD|as[d2-8]", data):
        raise unread(path, "another kind of file than that of an ASD instrument")
    kind, first, step, form, points = take(data, 0, _HEADER, 1, path)[0].item()
    check_points(path, points)
    if form not in _FORMATS or kind > 8 or not (100 < first < 3000 and 0 < step < 100):
        raise damaged(
            path, f"it states data type {kind}, format {form}, and {first:g} nm in steps of {step:g}"
        )
    x = first + step * np.arange(points)
    target = take(data, _HEADER.itemsize, _FORMATS[form], points, path)
    y, signal = target.astype(float), _RATIO_KINDS.get(kind, "counts")
    if not data.startswith(b"ASD"):
        at = _HEADER.itemsize + target.nbytes
        taken, _, skip = take(data, at, _REFERENCE_HEADER, 1, path)[0].item()
        if taken not in (0, 1, 0xFFFF):
            raise damaged(path, f"no reference header follows its {points} points")
        reference = take(data, at + _REFERENCE_HEADER.itemsize + skip, _FORMATS[form], points, path)
        if (taken or kind in _RATIO_KINDS) and reference.any():
            signal = _RATIO_KINDS.get(kind, "reflectance")
            y = -np.log10(y / reference) if signal == "absorbance" else y / reference
        else:
            signal = "counts"
    # Older software numbers its scans in the suffix: soil.001 and soil.002 are two samples.
    return [Scans(str(path), x, y[None], "nm", signal, [path.name] if path.suffix[1:].isdigit() else None)]
