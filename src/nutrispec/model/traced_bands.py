"""A translator's bands inside an exported graph.

`PredictedCapture` resizes with Pillow, which ONNX lacks. Here each resizing is a product with Pillow's own weights.
"""

from functools import partial

import numpy as np
from PIL import Image

from nutrispec.imaging.translator import Translator
from nutrispec.numerics import Array, separable_filter
from nutrispec.samples import resized


def scaled_photo(pixels: Array, size: int) -> Array:
    """(rows, channels, size, size), resized as the image reader does."""
    side = pixels.shape[-1]
    if side == size:
        return pixels
    identity = Image.fromarray(np.eye(side, dtype=np.float32))
    matrix = np.asarray(identity.resize((side, size), Image.Resampling.BICUBIC, reducing_gap=3))
    return pixels.__array_namespace__().clip(separable_filter(pixels, matrix), 0.0, 1.0)


def with_predicted_bands(photo: Array, translator: Translator, bands: tuple[float, ...], size: int) -> Array:
    """(rows, 3 + bands, size, size), from RGB that is no smaller than `size` or the translator's own."""
    xp = photo.__array_namespace__()
    side = translator.size
    rgb = scaled_photo(photo, size)
    small = scaled_photo(photo, side)
    chosen = xp.asarray([translator.bands.index(band) for band in bands])
    predicted = xp.take(translator.graph(small), chosen, axis=1)
    predicted = xp.reshape(
        predicted, (-1, len(bands), side, side)
    )  # a traced network does not state its shape
    resize = partial(separable_filter, matrix=resized(np.eye(side, dtype=np.float32)[None], size, side)[0])
    planes = (
        [resize(predicted)] if size <= side else translator.detail.enlarged(predicted, small, rgb, resize)
    )
    return xp.concat([rgb, *planes], axis=1)
