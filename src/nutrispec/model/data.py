"""Turning whatever the user gives into samples: spectra or captures."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, TypeAlias

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.samples import Samples
from nutrispec.wording import option

if TYPE_CHECKING:
    import pandas as pd
    from PIL.Image import Image

    Source: TypeAlias = (
        str | os.PathLike[str] | bytes | IO[bytes] | Image | np.ndarray
    )  # the last four are images
    Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame
    Data: TypeAlias = Source | Iterable[Source] | pd.DataFrame | Samples


def read(
    data: Data,
    *,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: Table | None = None,
    strict: bool = True,
) -> Samples:
    """Read spectra or images, with their ids and lab values.

    Parameters
    ----------
    data : path, list of paths, DataFrame or images
        Files, folders or a data frame of spectra; or a manifest, a folder or files of images.
        Images may also be in memory: bytes, open files, Pillow images or arrays.
    signal : str, optional
        What the values are, where the files do not say: "absorbance", "reflectance", "transmittance",
        "reflectance%", "transmittance%", "kubelka-munk" or "counts".
    x_unit : {"nm", "um", "cm-1"}, optional
        The unit of the axis, where the files do not say.
    wavelengths : sequence of float, str or path, optional
        The axis of a table whose columns are numbered or have no header: one number a band, "FIRST:LAST" for
        an even grid, or a file of the numbers.
    references : path or DataFrame, optional
        Lab values, joined to the spectra by sample id or file name. "book.xlsx:Sheet" picks a sheet.
    strict : bool, default True
        If false, an image that cannot be used does not stop the reading, and is named in `problems`.

    Returns
    -------
    Spectra or Captures
        Spectra are in nanometres, on one grid.

    Raises
    ------
    InputError
        If the input cannot be used. The message gives the place and what to do.
    """
    return read_samples(data, ReadOptions(signal, x_unit, wavelengths), references, strict)


def read_samples(
    data: Any, options: ReadOptions = NO_OPTIONS, references: Any = None, strict: bool = True
) -> Samples:
    """`read`, for callers that have gathered the options."""
    if isinstance(data, Samples):
        if options or references is not None:
            raise InputError(
                "These samples are already read. Give signal, x_unit, wavelengths and references to `read`."
            )
        return data
    from nutrispec.readers import read_spectra
    from nutrispec.readers.images import holds_images, read_captures

    if isinstance(data, Iterator) and not hasattr(data, "read"):  # such as Path.glob, which runs only once
        data = list(data)
    if not hasattr(data, "columns") and holds_images(data):
        if references is not None:
            raise InputError(
                f"{option('references')} is for spectra. For images, put the values in the manifest."
            )
        return read_captures(data, strict=strict)
    _refuse_bare_array(data)
    return read_spectra(
        data,
        signal=options.signal,
        x_unit=options.x_unit,
        wavelengths=options.wavelengths,
        references=references,
    )


def stream(data: Any, inputs: Any, options: ReadOptions = NO_OPTIONS) -> Iterator[Samples]:
    """Blocks of rows to predict, in input order. A bad row carries its problem and stops nothing."""
    if isinstance(data, Samples):
        yield read_samples(data, options)
    elif inputs.kind == "images":
        from nutrispec.readers.images import read_captures

        yield read_captures(data, bands=inputs.measured_bands, strict=False)
    else:
        from nutrispec.readers import stream_spectra

        _refuse_bare_array(data)
        yield from stream_spectra(data, options)


def _refuse_bare_array(data: Any) -> None:
    if isinstance(data, np.ndarray):
        raise InputError(
            "An array has no wavelengths. Give Spectra.from_arrays(values, axis), or a DataFrame."
        )
