"""What a row's other lab values say of one of them."""

import numpy as np

from nutrispec.nutrition import EnergyRule, Panel
from nutrispec.trust.lab_errors.suspects import LabError, cause_of, is_nines, unit_factors

_ODD_MISMATCH, _ODD_KCAL = 0.25, 10.0  # beyond what other energy factors, fibre and rounding give
_MENDED = 0.06  # the mismatch that a mended row must come within; drinks with alcohol rarely do by chance
_ROWS_PER_TERM = 8  # for a regression among the lab values


def energy_errors(y: np.ndarray, panel: Panel) -> list[LabError]:
    """Rows whose energy is far from their macronutrients. A cell is set aside if it alone explains that."""
    rule = panel.energy
    if rule is None or panel.targets[rule.column].computed:
        return []
    odd = (rule.mismatch(y) > _ODD_MISMATCH) & (np.abs(rule.stated(y) - rule.implied(y)) > _ODD_KCAL)
    unexplained = "is over 25% from its macronutrients: is it kJ, or is there alcohol?"
    largest = np.nanmax(y[~odd], axis=0, initial=0)
    errors = []
    for row in np.flatnonzero(odd).tolist():
        causes = _explanations(y[row], largest, panel, rule)
        if len(causes) == 1:
            column, cause = causes[0]
            errors.append(LabError(row, column, f"{cause}; energy and macronutrients disagree"))
        else:
            errors.append(LabError(row, rule.column, unexplained, set_aside=False))
    return errors


def _explanations(
    values: np.ndarray, largest: np.ndarray, panel: Panel, rule: EnergyRule
) -> list[tuple[int, str]]:
    """The cells of one row that could each be to blame, and how. Energy as kJ is the likeliest by far."""
    columns = [rule.column, *np.flatnonzero(rule.factors).tolist()]
    if blank := [j for j in columns if is_nines(values[j]) or (j == rule.column and values[j] == 0)]:
        return [(j, cause_of(values[j], np.nan)) for j in blank]
    causes = []
    for j in columns:
        factors = unit_factors(panel.targets[j])
        if (
            j != rule.column and values[j] <= largest[j]
        ):  # taking away any ordinary amount would often mend a row
            factors = factors[factors > 1]
        mended = np.tile(values, (len(factors), 1))
        mended[:, j] *= factors
        mismatch = np.where(mended[:, j] <= panel.highest[j], rule.mismatch(mended), np.inf)
        if mismatch.min() < _MENDED:
            factor = factors[mismatch.argmin()]
            causes.append((j, cause_of(values[j], factor)))
            if j == rule.column and np.log10(factor) % 1:
                break
    return causes


def energy_confirms(y: np.ndarray, error: LabError, panel: Panel) -> bool:
    """Whether a row's stated energy agrees with the doubted value, and would not with the estimate."""
    rule = panel.energy
    if rule is None or panel.targets[rule.column].computed:
        return False
    replaced = y[error.row].copy()
    replaced[error.column] = error.estimate
    return bool(rule.mismatch(y[error.row]) < _MENDED and rule.mismatch(replaced) > 2 * _MENDED)


def residuals_from_others(y: np.ndarray, column: int, trusted: np.ndarray) -> np.ndarray:
    """One column less its regression on the others, as where water, fat and protein sum to 100; or NaN."""
    design = np.column_stack([np.ones(len(y)), np.delete(y, column, axis=1)])
    rows = trusted & np.isfinite(y).all(axis=1)
    if y.shape[1] < 2 or rows.sum() < _ROWS_PER_TERM * y.shape[1]:
        return np.full(len(y), np.nan)
    return y[:, column] - design @ np.linalg.lstsq(design[rows], y[rows, column])[0]
