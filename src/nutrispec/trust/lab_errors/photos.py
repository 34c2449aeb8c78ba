"""Judging lab values by their photos. Estimates from photos err by a third, so only ratios count."""

from collections import Counter

import numpy as np

from nutrispec.numerics import group_count
from nutrispec.nutrition import Panel, Target
from nutrispec.trust.lab_errors.sums import energy_confirms
from nutrispec.trust.lab_errors.suspects import LabError, cause_of, is_nines, is_placeholder, unit_factors

_TOO_LARGE = 4.0  # value over estimate, or the reverse
_ANY_PORTION = 10.0  # times the largest sound value: no photo supports more
_OTHER_UNIT = 50.0  # times under the typical value, as fractions or kilograms are
_RICHEST = 200.0  # times the typical value, as the fat of nuts is among fruit; mg and g differ by more
_MOST_ZEROS = 0.15  # a nutrient that is absent from more of the rows is truly absent
_ORDINARY = 0.15  # truly small amounts are estimated below this share of the others; placeholders are not
_AS_KILOJOULES = 2.5  # value over estimate; less than 4.18, since such rows raise all the estimates
_KILOJOULE_ROWS = 0.03  # rich plates that are this much underestimated are fewer
_BEYOND = 1.5  # times the largest sound value: a larger portion than any other is not yet wrong
_ESTIMATED_HIGHEST = 0.97  # a photo that is estimated above this share of the others supports a high value
_GAP = 3.0  # one value over the next, below which small values are just the tail of the others
_NEAR_ZERO = 0.04  # of the median; a nutrient that often lies under this can truly be absent
_SPIKE = 3  # objects with one and the same row of nines, where other values hardly repeat
_FEWEST_VALUES = 12


def placeholder_errors(y: np.ndarray, targets: tuple[Target, ...], groups: np.ndarray) -> list[LabError]:
    """What needs no estimate: nines beyond or piled up among the other values, and a mass of nothing."""
    errors = []
    for j, target in enumerate(targets):
        values = y[:, j]
        plain = np.isfinite(values) & ~is_placeholder(values)
        if target.computed or plain.sum() < _FEWEST_VALUES:
            continue
        wrong = (values == 0) & (target.nutrient == "mass")
        usual = np.unique(
            np.unique(np.column_stack([values, groups])[plain], axis=0)[:, 0], return_counts=True
        )[1]
        for value in np.unique(values[is_nines(values) | (is_placeholder(values) & (values < 0))]):
            beyond = value > _BEYOND * values[plain].max() or value < 0 <= values[plain].min()
            objects = group_count(groups[values == value])
            piled = objects >= _SPIKE * np.median(usual) and (value % 1 != 0 or value > values[plain].max())
            wrong |= (values == value) & (beyond or piled)
        errors += [LabError(row, j, cause_of(values[row], np.nan)) for row in np.flatnonzero(wrong).tolist()]
    return errors


def photo_errors(y: np.ndarray, estimates: np.ndarray, panel: Panel) -> list[LabError]:
    """Values that are both far from all others and far from their photo's held-out estimate."""
    targets = panel.targets
    measured = [j for j, target in enumerate(targets) if not target.computed]
    blank_rows = (y[:, measured] == 0).all(axis=1) & (len(measured) > 2)
    errors = []
    for j in measured:
        values, estimate = y[:, j], estimates[:, j]
        if (values > 0).sum() < _FEWEST_VALUES or (values < 0).any():
            continue
        wrong = _too_large(values, estimate) | _too_small(values, estimate, blank_rows)
        if targets[j].nutrient == "energy":
            wrong |= _kilojoules(values, estimate)
        factors = unit_factors(targets[j])
        for row in np.flatnonzero(wrong).tolist():
            with np.errstate(all="ignore"):
                misses = np.abs(np.log(values[row] * factors / estimate[row]))
            factor = factors[misses.argmin()] if misses.min() < np.log(2) else np.nan
            errors.append(LabError(row, j, cause_of(values[row], factor), estimate[row]))
    in_row = Counter(error.row for error in errors)
    return [error for error in errors if in_row[error.row] > 1 or not energy_confirms(y, error, panel)]


def _too_large(values: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    typical = np.median(values[values > 0])
    over = values > _TOO_LARGE * np.maximum(estimates, typical / 2)
    far = _past_a_gap(values, upwards=True)
    if far.any() and not _is_rich_food(values, estimates, far):
        over |= far
    largest = np.nanmax(values[~over], initial=0)
    supported = (
        (estimates > np.quantile(estimates, _ESTIMATED_HIGHEST)) & (values < _ANY_PORTION * largest) & ~far
    )
    return over & (values > _BEYOND * largest) & ~supported


def _is_rich_food(values: np.ndarray, estimates: np.ndarray, far: np.ndarray) -> bool:
    """Whether the photos bear out values far above the rest: many are learned, and a few at least stand out."""
    if far.sum() < _FEWEST_VALUES:
        return bool(np.median(estimates[far]) >= np.quantile(estimates[~far], 0.9))
    # One day's rows in another unit can be learned too, from that day's light and dishes.
    in_reach = np.median(values[far]) < _RICHEST * np.median(values[~far & (values > 0)])
    return bool(in_reach and np.median(estimates[far] / values[far]) > 0.5)


def _kilojoules(values: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Several values beyond the others that are each nearer to their estimate as kJ than as kcal."""
    over = values > _AS_KILOJOULES * estimates
    sound = values[np.isfinite(values) & ~over]
    beyond = over & (values > _BEYOND * np.quantile(sound, 0.95)) if sound.size else np.zeros_like(over)
    return beyond & (beyond.sum() >= max(_SPIKE, _KILOJOULE_ROWS * len(values)))


def _too_small(values: np.ndarray, estimates: np.ndarray, blank_rows: np.ndarray) -> np.ndarray:
    """Small amounts are common and much overestimated, so only those far below all the others can be wrong."""
    far = _past_a_gap(values, upwards=False)
    sound = (values > 0) & ~far
    never_near_zero = np.quantile(values[sound], 0.02) > np.median(values[sound]) * _NEAR_ZERO
    zeros = (values == 0) & (blank_rows | (never_near_zero and (values == 0).mean() < _MOST_ZEROS))
    hundredfold = far.any() and np.median(values[far]) * _OTHER_UNIT < np.median(values[sound])
    wrong = np.zeros_like(far)
    for kind in (zeros, far & (never_near_zero and hundredfold)):
        if kind.any() and np.median(estimates[kind]) > np.quantile(estimates[sound], _ORDINARY):
            wrong |= kind & (values * _TOO_LARGE < estimates)
    return wrong


def _past_a_gap(values: np.ndarray, upwards: bool) -> np.ndarray:
    """The positive values past the first wide gap on one side of the median."""
    positive = np.sort(values[values > 0])
    gaps = np.flatnonzero(positive[1:] > _GAP * positive[:-1])
    middle = (len(positive) - 1) // 2
    if upwards:
        return values > positive[gaps[gaps > middle].min(initial=len(positive) - 1)]
    return (values > 0) & (values < positive[gaps[gaps <= middle].max(initial=-1) + 1])
