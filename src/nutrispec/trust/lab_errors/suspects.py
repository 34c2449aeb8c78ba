"""What a column's own values say: which stand apart, and what could explain them."""

from dataclasses import dataclass

import numpy as np

from nutrispec.nutrition import KJ_PER_KCAL, Target

_NINES = (9.99, 99.0, 99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 9999.9, 99999.0, 999999.0)
_PLACEHOLDERS = (0.0, -1.0, -9.0, 100.0, 888.0, 8888.0, *_NINES, *(-value for value in _NINES))
_POWERS_OF_TEN = (10.0, 100.0, 1000.0, 0.1, 0.01, 0.001)
_GAP = 3.0  # one value over the next: foods of one set rarely leave such a gap, and a change of unit does
_FAR = 3.0  # interquartile ranges past a quartile: Tukey's "far out" (Exploratory Data Analysis, 1977)
_FEW = 0.2  # the share of rows up to which values over 1, among fractions, are the odd ones
_FEWEST_VALUES = 12  # fewer have no bulk to stand apart from


@dataclass(frozen=True)
class LabError:
    row: int
    column: int
    cause: str  # such as "looks like a placeholder", or ""
    estimate: float = np.nan  # what the scan or photo suggests
    set_aside: bool = True


def is_placeholder(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _PLACEHOLDERS)


def is_nines(values: np.ndarray) -> np.ndarray:
    """The placeholders that are no round number, and so are hardly ever a true amount at the end of the range."""
    return np.isin(np.abs(values), _NINES)


def unit_factors(target: Target) -> np.ndarray:
    """What a value in another unit, or with a slipped decimal point, must be multiplied by."""
    return np.array(
        [*_POWERS_OF_TEN, *((KJ_PER_KCAL, 1 / KJ_PER_KCAL) if target.nutrient == "energy" else ())]
    )


def cause_of(value: float, factor: float) -> str:
    """In words: a placeholder, or else the factor that would mend the value, if that is not NaN."""
    if is_placeholder(np.array(value)):
        return "looks like a placeholder"
    if np.isnan(factor):
        return ""
    size = f"{factor:.4g} times too small" if factor > 1 else f"{1 / factor:.4g} times too large"
    return f"looks {size}: another unit, or a slipped decimal point"


def standing_apart(values: np.ndarray) -> np.ndarray:
    """The values that are far from the bulk. That is no verdict: they are judged by a fit without them."""
    known = np.isfinite(values)
    plain = known & ~is_placeholder(values)
    if plain.sum() < _FEWEST_VALUES:
        return np.zeros(len(values), dtype=bool)
    apart = _beyond_a_gap(values, plain)
    bulk = values[plain & ~apart]
    low, middle, high = np.quantile(bulk, [0.25, 0.5, 0.75])
    apart |= (values < low - _FAR * (high - low)) | (values > high + _FAR * (high - low))
    if middle > 5:
        apart |= (values > 0) & (values < 1)  # fractions among percentages
    bulk = values[plain & ~apart]
    if bulk.size < _FEWEST_VALUES / 2:
        return np.zeros(len(values), dtype=bool)
    return apart | (known & ~plain & ((values < bulk.min()) | (values > bulk.max())))


def _beyond_a_gap(values: np.ndarray, plain: np.ndarray) -> np.ndarray:
    """The smaller side of the widest gap, if that is wide; or the fractions, where many rows are in percent."""
    positive = np.sort(values[plain & (values > 0)])
    ratios = positive[1:] / positive[:-1]
    if not ratios.size or ratios.max() < _GAP:
        return np.zeros(len(values), dtype=bool)
    last = positive[np.argmax(ratios)]
    above = (positive > last).mean()
    return (
        plain & (values > 0) & ((values <= last) if above > (_FEW if last <= 1 else 0.5) else (values > last))
    )
