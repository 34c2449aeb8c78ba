"""Scoring a translator against real bands, beside two baselines that need no network."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nutrispec.imaging.translator.predictor import Translator
from nutrispec.imaging.translator.quality import psnr, ssim
from nutrispec.samples import Captures


def score_translator(
    translator: Translator, test: Captures, training: Captures | None = None
) -> pd.DataFrame:
    """Mean `psnr` and `ssim` over the test images at the translator's size, one row a band.

    With the `training` captures there are also `constant_psnr` and `constant_ssim`, for each band's mean,
    and `pixel_psnr` and `pixel_ssim`, for a quadratic in each pixel's own R, G and B.
    """
    size = translator.size
    bands = translator.bands
    baselines = {} if training is None else _fit_baselines(training, size, bands)
    scores: dict[str, list[np.ndarray]] = {}
    for capture in test.captures:
        rgb, real = np.split(capture.read(size, bands), [3])
        guesses = {"": translator.graph(rgb[None])[0]}
        for prefix, weights in baselines.items():
            guesses[prefix] = (weights.T @ _terms(rgb)[: len(weights)]).reshape(real.shape).clip(0, 1)
        for prefix, guess in guesses.items():
            scores.setdefault(f"{prefix}psnr", []).append(psnr(real, guess))
            scores.setdefault(f"{prefix}ssim", []).append(ssim(real, guess))
    return pd.DataFrame({"band": bands} | {name: np.mean(rows, axis=0) for name, rows in scores.items()})


def typical_and_worst(translator: Translator, test: Captures) -> np.ndarray:
    """(bands, 2): for each band, the rows with the median and with the lowest PSNR."""
    images = (capture.read(translator.size, translator.bands) for capture in test.captures)
    ranked = np.argsort([psnr(image[3:], translator.graph(image[None, :3])[0]) for image in images], axis=0)
    return ranked[[len(ranked) // 2, 0]].T


def _terms(rgb: np.ndarray) -> np.ndarray:
    """(10, pixels): 1, the three colours, and their products."""
    linear = np.vstack([np.ones(rgb[0].size), rgb.reshape(3, -1)])
    first, second = np.triu_indices(4)
    return linear[first] * linear[second]


def _fit_baselines(training: Captures, size: int, bands: tuple[float, ...]) -> dict[str, np.ndarray]:
    """Least-squares weights for the first of `_terms` and for all of them."""
    moments = np.zeros((10, 10 + len(bands)))
    for capture in training.captures:
        pixels = capture.read(size, bands)
        terms = _terms(pixels[:3])
        moments += terms @ np.vstack([terms, pixels[3:].reshape(len(bands), -1)]).T
    return {
        prefix: np.linalg.lstsq(moments[:count, :count], moments[:count, 10:], rcond=1e-12)[0]
        for prefix, count in (("constant_", 1), ("pixel_", 10))
    }
