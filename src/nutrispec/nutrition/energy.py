"""Energy from macronutrients, and how far a stated energy is from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nutrispec.parts import Part

KCAL_PER_GRAM = {"carbohydrate": 4.0, "protein": 4.0, "fat": 9.0, "alcohol": 7.0, "fibre": 2.0}
MACRONUTRIENTS = ("carbohydrate", "protein", "fat")
KJ_PER_KCAL = 4.184
FLOOR_KCAL = 5.0
MOST_KCAL = 902.0  # in 100 g: lard


def energy_mismatch(stated: Any, implied: Any) -> Any:
    """The uncertainty U (Eq. 3 of the NIR paper), from 0 to 2, for two energies in kcal.

    The denominator is floored at 5 kcal, so water gives 0. Only operators are used, so NumPy arrays,
    PyTorch tensors and traced arrays all work.
    """
    size = (abs(stated) + abs(implied)) / 2
    return abs(stated - implied) / ((size + FLOOR_KCAL + abs(size - FLOOR_KCAL)) / 2)


@dataclass(frozen=True, eq=False)
class EnergyRule(Part, name="energy-rule"):
    """Ties the energy target to the others: `values @ factors + offset` is energy in kcal."""

    column: int  # which target is energy
    kcal_per_unit: float  # of that target
    factors: np.ndarray  # kcal per unit of each target; 0 for energy itself and for non-nutrients
    offset: float  # kcal from declared constants

    def stated(self, values: Any) -> Any:
        return values[..., self.column] * self.kcal_per_unit

    def implied(self, values: Any) -> Any:
        """Targets without a factor are not read, so they may be missing."""
        terms = (values[..., i] * factor for i, factor in enumerate(self.factors.tolist()) if factor)
        return sum(terms, self.offset)

    def mismatch(self, values: Any) -> Any:
        return energy_mismatch(self.stated(values), self.implied(values))
