"""A translator's bands inside an exported graph.

`PredictedCapture` resizes with Pillow and solves with LAPACK, and ONNX has neither. Here the same steps are
matrix products, and the tests hold the two together.
"""

import numpy as np
from PIL import Image

from nutrispec.imaging.translator.predictor import DETAIL_RIDGE, DETAIL_WINDOW, Translator
from nutrispec.numerics.linalg import Array
from nutrispec.samples.memory_capture import resized


def scaled_photo(pixels: Array, size: int) -> Array:
    """(rows, channels, size, size), resized as the image reader does."""
    side = pixels.shape[-1]
    if side == size:
        return pixels
    identity = Image.fromarray(np.eye(side, dtype=np.float32))
    matrix = np.asarray(identity.resize((side, size), Image.Resampling.BICUBIC, reducing_gap=3))
    return pixels.__array_namespace__().clip(_filtered(pixels, matrix), 0.0, 1.0)


def with_predicted_bands(photo: Array, translator: Translator, bands: tuple[float, ...], size: int) -> Array:
    """(rows, 3 + bands, size, size), from RGB that is no smaller than `size` or the translator's own."""
    xp, side = photo.__array_namespace__(), translator.size
    rgb, small = scaled_photo(photo, size), scaled_photo(photo, side)
    chosen = xp.asarray([translator.bands.index(band) for band in bands])
    predicted = xp.take(translator.graph(small), chosen, axis=1)
    resize = resized(np.eye(side, dtype=np.float32)[None], size, side)[0]
    if size <= side:
        return xp.concat([rgb, _filtered(predicted, resize)], axis=1)
    large = _filtered(predicted, resize)
    for colour, slopes in enumerate(_local_slopes(small, predicted, side)):
        fine, coarse = rgb[:, colour : colour + 1, :, :], small[:, colour : colour + 1, :, :]
        large = large + _filtered(slopes, resize) * fine - _filtered(slopes * coarse, resize)
    return xp.concat([rgb, xp.clip(large, 0.0, 1.0)], axis=1)


def _filtered(planes: Array, matrix: np.ndarray) -> Array:
    """One linear filter down the columns and along the rows."""
    xp = planes.__array_namespace__()
    return xp.asarray(matrix) @ planes @ xp.asarray(matrix.T)


def _local_slopes(rgb: Array, bands: Array, side: int) -> list[Array]:
    """For each colour, (rows, bands, side, side): the guided filter's ridge regression, by Cramer's rule."""
    xp = rgb.__array_namespace__()
    padded = np.pad(np.eye(side), ((DETAIL_WINDOW // 2,) * 2, (0, 0)), mode="reflect")
    mean = np.mean([padded[shift : shift + side] for shift in range(DETAIL_WINDOW)], axis=0)

    def covariance(one: Array, other: Array) -> Array:
        return _filtered(one * other, mean) - _filtered(one, mean) * _filtered(other, mean)

    rgb, bands = xp.astype(rgb, xp.float64), xp.astype(bands, xp.float64)
    colours = [rgb[:, colour : colour + 1, :, :] for colour in range(3)]
    rows = [
        covariance(rgb, colours[i]) + xp.asarray(DETAIL_RIDGE * np.eye(3)[i, :, None, None]) for i in range(3)
    ]

    def turned(row: Array, by: int) -> Array:
        return xp.take(row, xp.asarray(np.roll(np.arange(3), -by)), axis=1)

    cofactors = [
        turned(rows[i - 2], 1) * turned(rows[i - 1], 2) - turned(rows[i - 2], 2) * turned(rows[i - 1], 1)
        for i in range(3)
    ]
    determinant = xp.sum(rows[0] * cofactors[0], axis=1, keepdims=True)
    links = [covariance(bands, colour) for colour in colours]
    return [
        xp.astype(sum(row[:, i : i + 1, :, :] * links[i] for i in range(3)) / determinant, xp.float32)
        for row in cofactors
    ]
