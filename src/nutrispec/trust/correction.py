"""A bias or slope correction of a model's answers, and what it adds to their intervals."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array
from nutrispec.numerics.namespace import namespace
from nutrispec.nutrition import Panel
from nutrispec.parts import Part


@dataclass(frozen=True, eq=False)
class Correction(Part, name="correction"):
    """Each field has one number a target."""

    slope: np.ndarray
    intercept: np.ndarray
    stretch: np.ndarray  # of the half-widths; never under 1
    middle: np.ndarray  # the uncorrected value at which the correction is surest
    doubt: np.ndarray  # the half-width of the correction itself, there
    doubt_per_unit: np.ndarray  # and that of its slope

    @classmethod
    def neutral(cls, targets: int) -> Correction:
        return cls(*(np.full(targets, value) for value in (1.0, 0.0, 1.0, 0.0, 0.0, 0.0)))

    def values(self, raw: Array, panel: Panel) -> Array:
        """Computed energy moves as its macronutrients do."""
        xp = namespace(raw)
        corrected = raw * xp.asarray(self.slope) + xp.asarray(self.intercept)
        return panel.with_computed_energy(corrected) + (raw - panel.with_computed_energy(raw))

    def half_widths(self, raw: Array, half: Array, panel: Panel) -> Array:
        """The prediction interval of a fitted line. Computed energy takes the sum of its macronutrients' doubts."""
        xp = namespace(raw)
        away = (raw - xp.asarray(self.middle)) * xp.asarray(self.doubt_per_unit)
        doubt = xp.sqrt(xp.asarray(self.doubt**2) + away * away)
        if panel.energy is not None and panel.targets[panel.energy.column].computed:
            is_energy = np.arange(len(panel.targets)) == panel.energy.column
            doubt = doubt + doubt @ xp.asarray(np.outer(np.abs(panel.energy.factors), is_energy))
        half = half * xp.asarray(self.stretch)
        return xp.sqrt(half * half + doubt * doubt)

    def summary(self, panel: Panel) -> list[dict[str, str | float]]:
        """Plain values for JSON."""
        lines = zip(panel.names, self.slope.tolist(), self.intercept.tolist(), strict=True)
        return [{"target": name, "slope": slope, "intercept": offset} for name, slope, offset in lines]
