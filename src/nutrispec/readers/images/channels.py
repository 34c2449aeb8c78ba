"""Which pages or bands of which files make up one capture."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.images.decoding import ImageFile, Layer
from nutrispec.readers.images.files import Channels, FileCapture, Picture, layers_of

_RGB_NM = ((590, 680), (500, 580), (420, 495))
_BAND_NM = 5  # a band is the mean of the layers this near to it
_NEAREST_NM = 10  # or else the nearest layer, if it is this near
_MOST_OWN_BANDS = 32

Cell = tuple[ImageFile, tuple[int, ...]]  # a file, and the pages that are picked from it


def own_bands(path: ImageFile) -> tuple[float, ...]:
    """The wavelengths that a stack names. A hyperspectral cube has too many to take them all."""
    named = sorted({layer.nm for layer in layers_of(path) if layer.nm})
    return tuple(named) if len(named) <= _MOST_OWN_BANDS else ()


def capture_of(
    rgb: Cell,
    columns: Mapping[float, Cell],
    bands: tuple[float, ...],
) -> FileCapture:
    """Bands without a column come from the RGB file. Columns that name one stack take its pages in turn."""
    path, pages = rgb
    layers = layers_of(path)
    sharing = sum(cell == rgb for cell in columns.values())
    channels = _picked(path, layers, pages) if pages else _rgb(path, layers, sharing)
    pictures = {}
    for nm in bands:
        file, pages = columns.get(nm, (path, ()))
        stack = layers if file == path else layers_of(file)
        if pages:
            picked = _picked(file, stack, pages)
        elif any(layer.nm for layer in stack) and (len(stack) > 1 or nm not in columns):
            picked = (_near(file, stack, nm),)
        elif nm not in columns:
            raise InputError(
                f"{file} has no band at {nm:g} nm. Give a manifest with the columns rgb and band_{nm:g}."
            )
        else:
            turns = [other for other, cell in columns.items() if cell == (file, ())]
            first = len(channels) if (file, ()) == rgb else 0
            if first + len(turns) != len(stack):
                raise InputError(
                    f"{file} has {len(stack)} page(s), but the row needs {first + len(turns)} from it. "
                    f"Give each band its own file, or name its page, as in {file.name}#2."
                )
            picked = ((first + turns.index(nm),),)
        pictures[nm] = Picture(file, picked)
    return FileCapture(Picture(path, channels), pictures)


def _picked(path: ImageFile, layers: tuple[Layer, ...], pages: tuple[int, ...]) -> Channels:
    for page in pages:
        if not 0 <= page < len(layers):
            raise InputError(f"{path} has no page {page + 1}. Its pages are 1 to {len(layers)}.")
        if len(pages) > 1 and layers[page].colour:
            raise InputError(
                f"Page {page + 1} of {path} is in colour. Name it alone, or name three grey pages."
            )
    return tuple((page,) for page in pages)


def _rgb(path: ImageFile, layers: tuple[Layer, ...], sharing: int) -> Channels:
    if len(layers) == 1 or any(layer.colour for layer in layers):
        return ((int(np.argmax([layer.colour for layer in layers])),),)
    if any(layer.nm for layer in layers):
        channels = tuple(
            tuple(at for at, layer in enumerate(layers) if low <= (layer.nm or 0) <= high)
            for low, high in _RGB_NM
        )
        if all(channels):
            return channels
        found = "no red, green and blue bands (420 to 680 nm)"
    elif len(layers) - sharing == 3:
        return (0,), (1,), (2,)
    else:
        found = f"{len(layers)} grey pages, and no wavelengths for them"
    raise InputError(
        f"{path} has {found}. In a manifest's rgb column, name the three to use, as in {path.name}#3+2+1."
    )


def _near(path: ImageFile, layers: tuple[Layer, ...], nm: float) -> tuple[int, ...]:
    distance = np.array([abs(layer.nm - nm) if layer.nm else np.inf for layer in layers])
    if distance.min() > _NEAREST_NM:
        nearest = layers[int(distance.argmin())].nm
        raise InputError(f"{path} has no band at {nm:g} nm; its nearest is {nearest:g} nm.")
    few = len(layers) <= _MOST_OWN_BANDS  # each of them a band of its own
    return tuple(np.flatnonzero(distance <= max(distance.min(), 0 if few else _BAND_NM)).tolist())
