"""How close predicted images are to real ones. Both run from 0 to 1, with height and width last."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

MAX_PSNR = 100.0  # dB; identical images would give infinity and spoil any mean
_WINDOW = 7  # pixels; scikit-image's default, so that figures can be compared
_BRIGHTNESS_FLOOR = 0.01**2  # Wang's C1
_CONTRAST_FLOOR = 0.03**2  # Wang's C2


def psnr(real: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The peak signal-to-noise ratio of each image, in dB."""
    error = np.square(np.subtract(real, predicted, dtype=np.float64)).mean(axis=(-2, -1))
    return -10 * np.log10(np.maximum(error, 10 ** (-MAX_PSNR / 10)))


def ssim(real: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """The structural similarity of each image (Wang et al. 2004), with scikit-image's default window."""
    x = np.asarray(real, dtype=np.float64)
    y = np.asarray(predicted, dtype=np.float64)
    mean_x = _local_mean(x)
    mean_y = _local_mean(y)
    unbiased = _WINDOW**2 / (_WINDOW**2 - 1)
    variances = unbiased * (_local_mean(x * x + y * y) - mean_x**2 - mean_y**2)
    covariance = unbiased * (_local_mean(x * y) - mean_x * mean_y)
    brightness = (2 * mean_x * mean_y + _BRIGHTNESS_FLOOR) / (mean_x**2 + mean_y**2 + _BRIGHTNESS_FLOOR)
    return (brightness * (2 * covariance + _CONTRAST_FLOOR) / (variances + _CONTRAST_FLOOR)).mean(
        axis=(-2, -1)
    )


def _local_mean(images: np.ndarray) -> np.ndarray:
    """Over each window that lies wholly inside the image."""
    for axis in (-2, -1):
        images = sliding_window_view(images, _WINDOW, axis=axis).mean(axis=-1)
    return images
