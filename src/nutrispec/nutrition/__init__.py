"""Nutrient names, units and energy factors."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.nutrition.basis import Basis
    from nutrispec.nutrition.columns import DRY_MATTER, Column, describe_column, parse_basis, recognise
    from nutrispec.nutrition.energy import (
        FLOOR_KCAL,
        KCAL_PER_GRAM,
        KJ_PER_KCAL,
        MACRONUTRIENTS,
        MOST_KCAL,
        EnergyRule,
    )
    from nutrispec.nutrition.panel import Panel
    from nutrispec.nutrition.target import RESERVED_NAMES, Target
else:
    __getattr__ = on_first_use(__name__)
