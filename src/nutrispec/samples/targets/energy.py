"""Energy in a panel: the rule that ties it to the macronutrients, and what is missing for one."""

from dataclasses import replace

import numpy as np

from nutrispec.nutrition import KCAL_PER_GRAM, MACRONUTRIENTS, MOST_KCAL, Basis, EnergyRule, Panel, Target
from nutrispec.progress import note
from nutrispec.wording import option

COMPUTED_ENERGY = "energy_kcal"


def with_energy(panel: Panel, table_has_energy: bool) -> Panel:
    """Add the rule that ties energy to the macronutrients, and computed energy where the table has none."""
    kinds = [target.nutrient for target in panel.targets]
    if not set(kinds) & set(MACRONUTRIENTS):
        return panel
    if missing := _missing_macronutrients(panel):
        if not table_has_energy:
            note(missing)
        return panel
    if any(kinds.count(name) > 1 for name in KCAL_PER_GRAM) or (table_has_energy and "energy" not in kinds):
        return panel
    # Fibre gives 2 kcal/g: added where carbohydrate leaves it out, or in place of 4 where it is counted in.
    fibre = {None: 0.0, False: 1.0, True: -1.0}[panel.carbohydrate_includes_fibre] * KCAL_PER_GRAM["fibre"]
    if not fibre and "fibre" in (*kinds, *panel.constants):
        note(
            "Fibre is left out of energy. Say whether carbohydrate includes it: "
            f"{option('carbohydrate', 'total')} or {option('carbohydrate', 'available')}."
        )
    kcal = KCAL_PER_GRAM | {"fibre": fibre}
    targets = panel.targets
    if "energy" not in kinds:
        highest = None if panel.basis is Basis.PORTION else MOST_KCAL
        targets += (Target(COMPUTED_ENERGY, "energy", "kcal", 1.0, 0.0, highest, computed=True),)
        note(f"{COMPUTED_ENERGY} is computed from the macronutrients (4/4/9), not measured.")
    column = [target.nutrient for target in targets].index("energy")
    factors = np.array([kcal.get(target.nutrient or "", 0.0) * target.scale for target in targets])
    offset = float(sum(kcal[name] * grams for name, grams in panel.constants.items()))
    return replace(panel, targets=targets, energy=EnergyRule(column, targets[column].scale, factors, offset))


def energy_lacks(panel: Panel) -> str:
    """Why a panel has no rule for energy, and what to do."""
    return (
        _missing_macronutrients(panel)
        or "Include the energy column and each macronutrient once among the targets."
    )


def _missing_macronutrients(panel: Panel) -> str:
    """A sentence on what keeps energy from being computed, or nothing."""
    known = {target.nutrient for target in panel.targets} | set(panel.constants)
    missing = [name for name in MACRONUTRIENTS if name not in known]
    if not missing:
        return ""
    return (
        f"Energy needs {' and '.join(missing)} too, and none is assumed: "
        f"give {option('nutrients', {missing[0]: 'COLUMN'})}, or {option('nutrients', {missing[0]: 0})}."
    )
