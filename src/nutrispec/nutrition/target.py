"""A quantity that a model predicts."""

from dataclasses import dataclass

from nutrispec.parts import Part

# The other columns of a prediction.
RESERVED_NAMES = (
    "id",
    "label",
    "confidence",
    "uncertainty",
    "energy_mismatch",
    "basis",
    "widened",
    "accepted",
    "reason",
)


@dataclass(frozen=True)
class Target(Part, name="target"):
    name: str  # the user's column, or `energy_kcal` where it is computed
    nutrient: str | None = None  # energy, carbohydrate, protein, fat, fibre, alcohol, water, mass, ...
    unit: str = ""  # g, kcal, kJ, ... or empty where unknown; a percentage is g
    scale: float = 1.0  # grams, or kcal for energy, in one unit
    lowest: float | None = None  # physical bounds, in the target's unit
    highest: float | None = None
    computed: bool = False  # energy whose references come from the macronutrients
