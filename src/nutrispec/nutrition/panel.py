"""The set of quantities that a model reports, and how they hang together."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.energy import EnergyRule
from nutrispec.nutrition.target import Target
from nutrispec.parts import Part


@dataclass(frozen=True, eq=False)
class Panel(Part, name="panel"):
    targets: tuple[Target, ...]
    basis: Basis
    energy: EnergyRule | None = None
    constants: dict[str, float] = field(default_factory=dict)  # declared nutrients, in grams
    carbohydrate_includes_fibre: bool | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "basis", Basis(self.basis))  # a model file holds its value

    @property
    def names(self) -> list[str]:
        return [target.name for target in self.targets]

    @cached_property
    def lowest(self) -> np.ndarray:
        return np.array([-np.inf if t.lowest is None else t.lowest for t in self.targets])

    @cached_property
    def highest(self) -> np.ndarray:
        return np.array([np.inf if t.highest is None else t.highest for t in self.targets])

    def clip(self, values: Any) -> Any:
        """No negative grams, and nothing over 100 g per 100 g."""
        xp = values.__array_namespace__()
        return xp.minimum(xp.maximum(values, xp.asarray(self.lowest)), xp.asarray(self.highest))

    def with_computed_energy(self, values: Any) -> Any:
        """Put energy from the clipped macronutrients in its column, where energy is computed."""
        if self.energy is None or not self.targets[self.energy.column].computed:
            return values
        xp = values.__array_namespace__()
        is_energy = xp.asarray(np.arange(len(self.targets)) == self.energy.column)
        return xp.where(is_energy, self.energy.implied(self.clip(values))[:, None], values)
