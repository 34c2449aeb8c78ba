"""Captures: an RGB image, and any single-band images of the same view."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from nutrispec.errors import listing
from nutrispec.samples.base import Samples


class Capture(Protocol):
    @property
    def key(self) -> str:
        """A hash of the content, for caches and for finding duplicates."""

    def read(self, size: int | None, bands: tuple[float, ...]) -> np.ndarray:
        """R, G, B and then `bands`: float32 from 0 to 1, (3 + bands, size, size), or full size for None."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Captures(Samples):
    """Photos with any single-band images of the same view, as `nutrispec.read` gives them.

    Indexing by a position, a slice, a mask or a list of positions gives `Captures` of those rows.

    Attributes
    ----------
    captures : numpy.ndarray
        One capture a row. Its pixels are read when they are needed.
    bands : tuple of float
        The wavelengths, in nm, of the channels after R, G and B.
    ids : numpy.ndarray of str
        One a row. Rows with one id are views of one sample.
    table : pandas.DataFrame
        The other columns, lab values among them, as text.
    places : numpy.ndarray of str
        Where each row came from, such as "manifest.csv, row 12".
    problems : numpy.ndarray of str
        Why a row cannot be used, or "".
    """

    captures: np.ndarray
    bands: tuple[float, ...] = ()
    known: np.ndarray | None = None  # set from `table` by a model that takes a known quantity

    def pixels(self, size: int) -> np.ndarray:
        """Read every capture as a square.

        Parameters
        ----------
        size : int
            The side, in pixels.

        Returns
        -------
        numpy.ndarray of shape (rows, 3 + bands, size, size)
            R, G, B and then the bands, as float32 from 0 to 1.
        """
        return np.stack([capture.read(size, self.bands) for capture in self.captures])

    def _measurement(self) -> str:
        return f"RGB and {listing(f'{band:g}' for band in self.bands)} nm" if self.bands else "RGB"

    def fingerprints(self) -> list[Any]:
        return [capture.key for capture in self.captures]
