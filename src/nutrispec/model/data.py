"""Turning whatever the user gives into samples: spectra or captures."""

from collections.abc import Iterator
from contextvars import copy_context
from typing import Any

import numpy as np

from nutrispec.errors import InputError
from nutrispec.samples.base import Samples


def read(
    data: Any,
    *,
    signal: str | None = None,
    x_unit: str | None = None,
    references: Any = None,
    strict: bool = True,
) -> Samples:
    """Read files, folders or a DataFrame of spectra, or a manifest, folder or files of images.

    Without `strict`, an image that cannot be used does not stop the reading, and is named in `problems`.
    """
    if isinstance(data, Samples):
        if signal or x_unit or references is not None:
            raise InputError("These samples are already read. Give signal, x_unit and references to `read`.")
        return data
    from nutrispec.readers.images.manifest import holds_images, read_captures
    from nutrispec.readers.spectra import read_spectra

    _refuse_bare_array(data)
    if not hasattr(data, "columns") and holds_images(data):
        if references is not None:
            raise InputError("--references is for spectra. For images, put the values in the manifest.")
        return read_captures(data, strict=strict)
    return read_spectra(data, signal=signal, x_unit=x_unit, references=references)


def stream(data: Any, inputs: Any, signal: str | None, x_unit: str | None) -> Iterator[Samples]:
    """Blocks of rows to predict, in input order. A bad row carries its problem and stops nothing."""
    _refuse_bare_array(data)
    if isinstance(data, Samples):
        yield read(data, signal=signal, x_unit=x_unit)
    elif inputs.kind == "images":
        from nutrispec.readers.images.manifest import read_captures

        yield read_captures(data, bands=inputs.measured_bands, strict=False)
    else:
        from nutrispec.readers.spectra import stream_spectra

        # Workers' threads ask for the next block, and a reader's NumPy error state must not notice.
        context, blocks = copy_context(), stream_spectra(data, signal=signal, x_unit=x_unit)
        try:
            while (block := context.run(next, blocks, None)) is not None:
                yield block
        finally:
            context.run(blocks.close)


def _refuse_bare_array(data: Any) -> None:
    if isinstance(data, np.ndarray):
        raise InputError(
            "An array has no wavelengths. Give Spectra.from_arrays(values, axis), or a DataFrame."
        )
