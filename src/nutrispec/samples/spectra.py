"""Spectra on one wavelength axis."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nutrispec.errors import InputError
from nutrispec.samples.base import Samples, row_fields

SIGNALS = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "counts", "unknown")
_RATIOS = ("reflectance", "transmittance")
_COARSEST = 2.5  # times the wanted spacing


@dataclass(frozen=True, eq=False, kw_only=True)
class Spectra(Samples):
    values: np.ndarray  # (rows, bands) float64; a row with a problem may hold NaN
    axis: np.ndarray  # nm, ascending
    signal: str = "unknown"  # one of SIGNALS; reflectance and transmittance are fractions, never percent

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
        """Spectra from memory. `axis` is in nm, and `table` holds lab values and other columns."""
        values, axis = np.atleast_2d(np.asarray(values, dtype=float)), np.asarray(axis, dtype=float)
        if values.ndim != 2 or axis.shape != values.shape[1:]:
            raise InputError(f"{source}: values of shape {values.shape} do not fit {axis.size} wavelengths.")
        order = np.argsort(axis)
        if not (np.isfinite(axis).all() and (np.diff(axis[order]) > 0).all()):
            raise InputError(f"{source}: the wavelengths must be numbers, each given once.")
        if signal not in SIGNALS:
            raise InputError(f"Unknown signal kind '{signal}'. Choose from: {', '.join(SIGNALS)}.")
        common = row_fields(len(values), source, ids, table)
        if len(common["ids"]) != len(values) or (table is not None and _length(table) != len(values)):
            raise InputError(f"{source}: give one id and one table row for each of {len(values)} spectra.")
        common["problems"][~np.isfinite(values).all(axis=1)] = "the spectrum has missing or infinite values"
        return cls(values=values[:, order], axis=axis[order], signal=signal, **common)

    def fingerprints(self) -> list[Any]:
        return [row.tobytes() for row in self.values]

    def as_signal(self, signal: str) -> Spectra:
        """Convert to another signal kind. Where either kind is unknown, the values are left alone."""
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
                    f"Export the scans as {signal}, or state their kind with --signal."
                )
        broken = ~np.isfinite(values).all(axis=1) & (self.problems == "")
        problems = np.where(broken, f"has values that cannot be converted to {signal}", self.problems)
        return replace(self, values=values, signal=signal, problems=problems)

    def on_axis(self, axis: np.ndarray) -> Spectra:
        """Resample onto `axis`. A grid that does not cover it, or is much coarser, is refused."""
        if np.array_equal(axis, self.axis):
            return self
        spacing = _spacing(axis)
        nearest = np.rint(np.interp(axis, self.axis, np.arange(len(self.axis)))).astype(int)
        if (np.abs(self.axis[nearest] - axis) <= 0.02 * spacing).all():  # a superset, or rounded headers
            return replace(self, values=self.values[:, nearest], axis=axis)
        if self.axis[0] > axis[0] + spacing[0] / 4 or self.axis[-1] < axis[-1] - spacing[-1] / 4:
            raise InputError(
                f"{self.source} covers {self.axis[0]:g}-{self.axis[-1]:g} nm, but {axis[0]:g}-{axis[-1]:g} "
                "nm is needed. Scan the whole range, check --x-unit, or train again with --range."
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


def _length(table: Any) -> int:
    import pandas as pd

    return len(pd.DataFrame(table))


def _spacing(axis: np.ndarray) -> np.ndarray:
    """The distance from each band to its nearer neighbour, which ignores gaps between ranges."""
    steps = np.diff(axis, prepend=-np.inf, append=np.inf)
    return np.minimum(steps[:-1], steps[1:])
