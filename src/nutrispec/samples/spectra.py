"""Spectra on one wavelength axis."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.samples.base import Samples, row_fields
from nutrispec.wording import interface, option

SIGNALS = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "counts", "unknown")
_RATIOS = ("reflectance", "transmittance")
_COARSEST = 2.5  # times the wanted spacing


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Spectra(Samples):
    """Spectra on one wavelength axis, as `nutrispec.read` and `Spectra.from_arrays` give them.

    Indexing by a position, a slice, a mask or a list of positions gives `Spectra` of those rows.

    Attributes
    ----------
    values : numpy.ndarray of shape (rows, bands)
        The spectra, as float64. A row with a problem may hold NaN.
    axis : numpy.ndarray of shape (bands,)
        The wavelengths in nm, ascending.
    signal : {"absorbance", "reflectance", "transmittance", "kubelka-munk", "counts", "unknown"}
        What the values are. Reflectance and transmittance are fractions, never percent.
    ids : numpy.ndarray of str
        One a row. Rows with one id are scans of one sample.
    table : pandas.DataFrame
        The other columns, lab values among them, as text.
    places : numpy.ndarray of str
        Where each row came from, such as "scans.csv, row 12".
    problems : numpy.ndarray of str
        Why a row cannot be used, or "".
    """

    values: np.ndarray
    axis: np.ndarray
    signal: str = "unknown"

    @classmethod
    def from_arrays(
        cls,
        values: Any,
        axis: Any,
        *,
        ids: Any = None,
        table: Any = None,
        signal: str = "unknown",
        source: str = "array",
    ) -> Spectra:
        """Make spectra from numbers in memory.

        Parameters
        ----------
        values : array-like of shape (rows, bands) or (bands,)
            One spectrum a row.
        axis : array-like of shape (bands,)
            The wavelengths in nm, in any order.
        ids : array-like of shape (rows,), optional
            The sample of each row. By default, the row numbers from 1.
        table : pandas.DataFrame or dict, optional
            Lab values and other columns, one row a spectrum.
        signal : str, default "unknown"
            What the values are: see `Spectra`.
        source : str, default "array"
            What messages call these spectra.

        Returns
        -------
        Spectra

        Raises
        ------
        InputError
            If the shapes do not fit, or a wavelength is given twice.

        Examples
        --------
        >>> Spectra.from_arrays([[0.41, 0.45], [0.39, 0.47]], [900, 950], table={"fat_pct": [3.1, 4.2]})
        <Spectra: 2 rows; 2 bands, 900-950 nm; columns fat_pct>
        """
        values = np.atleast_2d(np.asarray(values, dtype=float))
        axis = np.asarray(axis, dtype=float)
        if values.ndim != 2 or axis.shape != values.shape[1:]:
            raise InputError(f"{source}: values of shape {values.shape} do not fit {axis.size} wavelengths.")
        order = np.argsort(axis)
        if not (np.isfinite(axis).all() and (np.diff(axis[order]) > 0).all()):
            raise InputError(f"{source}: the wavelengths must be numbers, each given once.")
        if signal not in SIGNALS:
            raise InputError(f"Unknown signal kind '{signal}'. Choose from: {', '.join(SIGNALS)}.")
        common = row_fields(len(values), source, ids, table)
        if len(common["ids"]) != len(values) or (
            table is not None and len(pd.DataFrame(table)) != len(values)
        ):
            raise InputError(f"{source}: give one id and one table row for each of {len(values)} spectra.")
        common["problems"][~np.isfinite(values).all(axis=1)] = "the spectrum has missing or infinite values"
        return cls(values=values[:, order], axis=axis[order], signal=signal, **common)

    def _measurement(self) -> str:
        span = f", {self.axis[0]:g}-{self.axis[-1]:g} nm" if len(self.axis) else ""
        return f"{len(self.axis)} bands{span}" + ("" if self.signal == "unknown" else f", {self.signal}")

    def fingerprints(self) -> list[Any]:
        return [row.tobytes() for row in self.values]

    def as_signal(self, signal: str) -> Spectra:
        """Convert between absorbance and reflectance or transmittance.

        Parameters
        ----------
        signal : str
            The kind wanted. Where either kind is "unknown", the values are left alone.

        Returns
        -------
        Spectra
            A row that cannot be converted has that as its problem.
        """
        if signal == self.signal or "unknown" in (signal, self.signal):
            return self
        with np.errstate(all="ignore"):
            if self.signal in _RATIOS and signal == "absorbance":
                values = -np.log10(self.values)
            elif self.signal == "absorbance" and signal in _RATIOS:
                values = 10.0**-self.values
            else:
                raise InputError(
                    f"{self.source} holds {self.signal}, which cannot be converted to {signal}. "
                    f"Export the scans as {signal}, or state their kind with {option('signal')}."
                )
        broken = ~np.isfinite(values).all(axis=1) & (self.problems == "")
        problems = np.where(broken, f"has values that cannot be converted to {signal}", self.problems)
        return replace(self, values=values, signal=signal, problems=problems)

    def on_axis(self, axis: np.ndarray) -> Spectra:
        """Resample by a cubic spline.

        Parameters
        ----------
        axis : numpy.ndarray
            The wavelengths wanted, in nm, ascending.

        Returns
        -------
        Spectra

        Raises
        ------
        InputError
            If these spectra do not cover `axis`, or are over 2.5 times coarser.
        """
        if np.array_equal(axis, self.axis):
            return self
        spacing = band_spacing(axis)
        nearest = np.rint(np.interp(axis, self.axis, np.arange(len(self.axis)))).astype(int)
        if (np.abs(self.axis[nearest] - axis) <= 0.02 * spacing).all():  # a superset, or rounded headers
            return replace(self, values=self.values[:, nearest], axis=axis)
        if self.axis[0] > axis[0] + spacing[0] / 4 or self.axis[-1] < axis[-1] - spacing[-1] / 4:
            retrain = "" if interface() == "service" else f", or train again with {option('ranges')}"
            raise InputError(
                f"{self.source} covers {self.axis[0]:g}-{self.axis[-1]:g} nm, but {axis[0]:g}-{axis[-1]:g} "
                f"nm is needed. Scan the whole range or check {option('x_unit')}{retrain}."
            )
        steps = np.diff(self.axis)[np.clip(np.searchsorted(self.axis, axis) - 1, 0, len(self.axis) - 2)]
        steps[np.isin(axis, self.axis)] = 0
        worst = int(np.argmax(steps / spacing))
        if steps[worst] > _COARSEST * spacing[worst]:
            raise InputError(
                f"{self.source} has a step of {steps[worst]:.3g} nm near {axis[worst]:g} nm, much coarser "
                f"than the {spacing[worst]:.3g} nm needed. Export at full resolution, or train on this grid."
            )
        from scipy.interpolate import CubicSpline

        usable = np.isfinite(self.values).all(axis=1)
        values = np.full((len(self), len(axis)), np.nan)
        if usable.any():
            values[usable] = CubicSpline(self.axis, self.values[usable], axis=1)(axis)
        return replace(self, values=values, axis=axis)


def band_spacing(axis: np.ndarray) -> np.ndarray:
    """The distance from each band to its nearer neighbour, which ignores gaps between ranges."""
    steps = np.diff(axis, prepend=-np.inf, append=np.inf)
    return np.minimum(steps[:-1], steps[1:])
