"""Judging lab values by their spectra.

Wrong values hide each other in a fit. So all that could be wrong are left out, and are then judged by the fit
to the rest (Hadi and Simonoff 1993, J. Am. Stat. Assoc. 88, 1264).
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from nutrispec.method import Task
from nutrispec.numerics import group_count, group_means
from nutrispec.nutrition import Target
from nutrispec.spectral import Binning, View
from nutrispec.spectral.blend import Member, auto
from nutrispec.trust.lab_errors.sums import residuals_from_others
from nutrispec.trust.lab_errors.suspects import (
    LabError,
    cause_of,
    is_nines,
    is_placeholder,
    standing_apart,
    unit_factors,
)

# Held-out errors, in robust standard deviations.
_SUSPECT = 4.0  # left out of the next fit
_EXPLAINED = (
    4.5  # wrong, if it is a placeholder, another unit would mend it, or the other lab values object too
)
_UNEXPLAINED = 9.0  # wrong by the scan alone; sound rows of the benchmark sets rarely pass this
_GROSS = 14.0  # wrong even if the other lab values agree with it, as when a whole row is another sample's
_MASKED = 2.5  # the least that other wrong values reduce such an error to, in a fit with them all
_UNUSUAL = 2.0  # times these limits for an unusual scan, which may truly have an unusual value
_LEARNED = 0.25  # values that stand apart are true if a fit with them errs by this share of one without
_EXTREME = 0.05  # an estimate in this share at one end of the lab values supports a value beyond that end
_TIGHT = 0.25  # the other lab values can object if they give a column to this share of its deviation
_SEVERAL = 3  # samples; one or two may be slips, and more are a habit
_FEWEST_GROUPS = 6  # for a fit
_ROUNDS = 3
_SWAY = 0.05  # of the sound rows' squared errors; one suspect has more in a set of up to 320
_MOST_BANDS = 140  # a finer grid costs much time, and shows no more wrong values
_LANDMARKS = 128  # 200 find no more planted faults, in sets of up to 1,200 scans
_QUICK_BLEND = [
    Member(View(False)),
    Member(View(False, 1, 0.05)),
    Member(View(False, 2, 0.1), normalised=True, length=25),
    Member(View(True, 1, 0.05)),
    Member(View(True, 1, 0.05), length=4, whitening=1.5),
]


@dataclass(frozen=True, eq=False)
class _Check:
    """One column beside the estimates of a fit that saw no row's own value."""

    values: np.ndarray
    estimates: np.ndarray
    spread: np.ndarray
    fitted: np.ndarray  # the rows that the fit learned from
    groups: np.ndarray

    @cached_property
    def errors(self) -> np.ndarray:
        return self.values - self.estimates

    @cached_property
    def deviation(self) -> float:
        return _robust_deviation(self.errors[self.fitted])

    @cached_property
    def sizes(self) -> np.ndarray:
        """Errors in standard deviations, both for a scan this hard and for any scan; 0 where missing."""
        relative = np.abs(self.errors) / self.spread
        hard = relative / _robust_deviation(relative[self.fitted])
        return np.nan_to_num(np.minimum(hard, np.abs(self.errors) / self.deviation))

    def is_swayed_by(self, rows: np.ndarray) -> bool:
        """Whether a fit without these rows could judge the others differently."""
        return bool((self.sizes[rows] ** 2).sum() > _SWAY * self.fitted.sum())


def scan_errors(task: Task, unusual: np.ndarray) -> list[LabError]:
    """The lab values that the spectra contradict. `unusual` marks the scans that are unlike the others."""
    measured = np.flatnonzero([not target.computed for target in task.targets])
    if not measured.size:
        return []
    task = task.take_targets(measured)
    assert task.axis is not None
    if binning := Binning.of(task.axis, _MOST_BANDS, _MOST_BANDS):
        task = binning.apply(task)
    apart = np.column_stack([standing_apart(values) for values in task.y.T])
    first = _checks(task, np.zeros_like(apart), list(range(len(measured))))
    checks = dict(first)
    suspects = apart | np.column_stack([check.sizes > _SUSPECT for check in first.values()])
    columns = np.flatnonzero(suspects.any(axis=0)).tolist()
    errors: dict[int, list[LabError]] = {}
    for _ in range(_ROUNDS):
        if not (
            columns := [j for j in columns if _can_fit(task, np.isfinite(task.y[:, j]) & ~suspects[:, j])]
        ):
            break
        checks |= _checks(task, suspects, columns)
        trusted = ~suspects.any(axis=1)
        for j in columns:
            others = residuals_from_others(task.y, j, trusted)
            judge = partial(
                _verdicts, int(measured[j]), task.targets[j], checks[j], apart[:, j], unusual, others
            )
            errors[j] = judge(first[j])
            if (again := _unmasked(task, j, errors[j], checks[j], first[j])) is not None:
                first[j] = again
                errors[j] = judge(again)
        # Only where a wrong value was found can it have hidden more.
        hidden = {j: (checks[j].sizes > _SUSPECT) & ~suspects[:, j] for j in columns if errors[j]}
        columns = [j for j, rows in hidden.items() if checks[j].is_swayed_by(rows)]
        for j in columns:
            suspects[:, j] |= hidden[j]
    return [error for found in errors.values() for error in found]


def _unmasked(
    task: Task, column: int, errors: list[LabError], check: _Check, with_all: _Check
) -> _Check | None:
    """The fit with all but the wrong values, if those spoiled it so far that it excused others."""
    wrong = np.zeros(task.y.shape, dtype=bool)
    wrong[[error.row for error in errors if error.set_aside], column] = True
    kept = with_all.fitted & ~wrong[:, column]
    excused = kept & (check.sizes > _UNEXPLAINED) & (with_all.sizes <= _MASKED)
    if excused.any() and with_all.is_swayed_by(wrong[:, column] & with_all.fitted) and _can_fit(task, kept):
        return _checks(task, wrong, [column])[column]
    return None


def _can_fit(task: Task, rows: np.ndarray) -> bool:
    return group_count(task.groups[rows]) >= _FEWEST_GROUPS


def _checks(task: Task, suspects: np.ndarray, columns: list[int]) -> dict[int, _Check]:
    left_out = suspects[:, columns]
    if left_out.any(axis=1).mean() < 0.1:  # then one fit serves all the columns
        left_out = np.any(left_out, axis=1).reshape(-1, 1)
    part = task.take_targets(np.array(columns))
    y = np.where(left_out, np.nan, part.y)
    held_out = auto.fit(replace(part, y=y), auto.Settings(landmarks=_LANDMARKS), _QUICK_BLEND).held_out
    return {
        j: _Check(
            part.y[:, i], held_out.value[:, i], held_out.spread[:, i], np.isfinite(y[:, i]), task.groups
        )
        for i, j in enumerate(columns)
    }


def _verdicts(
    column: int,
    target: Target,
    check: _Check,
    apart: np.ndarray,
    unusual: np.ndarray,
    others: np.ndarray,
    with_all: _Check,
) -> list[LabError]:
    """`others` is how far each value is from what the row's other lab values imply."""
    values = check.values
    factors = _mending_factors(check, target)
    placeholder = is_placeholder(values)
    objected, confirmed = _word_of_others(check, others)
    has_cause = placeholder | np.isfinite(factors)
    rare = _supported_extremes(check) & ~(has_cause & (check.sizes > _GROSS))
    beyond = apart | (values < values[check.fitted].min()) | (values > values[check.fitted].max())
    explained = objected | (is_nines(values) & apart) | (~rare & beyond & has_cause)
    limits = np.select([explained, rare], [_EXPLAINED, np.inf], _UNEXPLAINED) * np.where(unusual, _UNUSUAL, 1)
    wrong = (check.sizes > limits) & (~confirmed | (with_all.sizes > _GROSS))
    wrong &= explained | (with_all.sizes > _MASKED)

    for kind in _kinds(values, factors, apart):
        learned = np.median(np.abs(with_all.errors[kind])) < _LEARNED * np.median(np.abs(check.errors[kind]))
        hundredfold = (np.abs(np.log10(factors[kind])) >= 2).all()
        if learned and not hundredfold and not objected[kind].any():
            wrong[kind] = False
        elif has_cause[kind].all():
            samples = group_count(check.groups[kind])
            together = np.mean(check.sizes[kind]) > max(_MASKED, _UNEXPLAINED / np.sqrt(samples))
            wrong[kind] |= wrong[kind].mean() >= 0.5 or (
                together and not (rare | confirmed)[kind].mean() > 0.5
            )
    for factor in np.unique(factors[wrong & np.isfinite(factors)]):
        more = _same_fault(check, wrong & (factors == factor), factor) & ~confirmed
        factors[more] = factor
        wrong |= more
    wrong |= _most_replicates(wrong, check)
    doubtful = ~confirmed & (check.sizes > np.where(placeholder & apart, _MASKED, _GROSS))
    return [
        LabError(
            row, column, cause_of(values[row], factors[row]), check.estimates[row], set_aside=bool(wrong[row])
        )
        for row in np.flatnonzero(wrong | doubtful).tolist()
    ]


def _most_replicates(wrong: np.ndarray, check: _Check) -> np.ndarray:
    """Replicates share one lab value, so it is wrong for them all if most of their scans say so."""
    values = np.unique(check.values, return_inverse=True)[1]
    codes = np.unique(check.groups * len(values) + values, return_inverse=True)[1]
    return group_means(wrong[:, None].astype(float), codes)[codes, 0] > 0.5


def _word_of_others(check: _Check, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the other lab values object to a value as its scan does, and where they confirm it against the scan."""
    deviation = _robust_deviation(others[check.fitted])
    with np.errstate(all="ignore"):
        share = others / check.errors
    tight = deviation < _TIGHT * check.values[check.fitted].std()
    objected = tight & (np.abs(others) > _SUSPECT * deviation) & (share > 0.5) & (share < 2)
    return objected, (np.abs(check.errors) > _SUSPECT * deviation) & (np.abs(share) < 0.5)


def _same_fault(check: _Check, found: np.ndarray, factor: float) -> np.ndarray:
    """Once several samples prove to be in another unit, so are those that fit it but are too small to prove it."""
    if group_count(check.groups[found]) < _SEVERAL:
        return np.zeros_like(found)
    misses = np.abs(factor * check.values - check.estimates)
    fractions = (factor == 100) & (check.values > 0) & (check.values < 1)
    return (fractions & (misses < np.abs(check.errors) + check.deviation)) | (
        (check.sizes > _MASKED) & (misses < np.abs(check.errors) / 2)
    )


def _kinds(values: np.ndarray, factors: np.ndarray, apart: np.ndarray) -> list[np.ndarray]:
    """The values that stand apart, in sets that share a fate: by placeholder, or else by side and factor."""
    placeholder = is_placeholder(values)
    above = values > np.nanmedian(values)
    kinds = [apart & (values == value) for value in np.unique(values[apart & placeholder])]
    by_factor = [factors == factor for factor in np.unique(factors)] + [np.isnan(factors)]
    kinds += [apart & ~placeholder & side & rows for side in (above, ~above) for rows in by_factor]
    return [kind for kind in kinds if kind.any()]


def _mending_factors(check: _Check, target: Target) -> np.ndarray:
    """The change of unit that brings each value to its estimate, or NaN where none does."""
    factors = unit_factors(target)
    misses = np.nan_to_num(np.abs(check.values[:, None] * factors - check.estimates[:, None]), nan=np.inf)
    allowed = np.minimum(3 * check.deviation + 0.1 * np.abs(check.estimates), np.abs(check.errors) / 2)
    mends = (misses.min(axis=1) < allowed) & (misses.min(axis=1) < np.abs(check.estimates) / 2)
    return np.where(mends, factors[misses.argmin(axis=1)], np.nan)


def _supported_extremes(check: _Check) -> np.ndarray:
    """Values beyond the others whose scans point the same way: a fit falls short of what it has not seen."""
    fitted = check.values[check.fitted]
    low, high = np.quantile(fitted, [_EXTREME, 1 - _EXTREME])
    return ((check.values > high) & (check.estimates > high)) | (
        (check.values < low) & (check.estimates < low)
    )


def _robust_deviation(errors: np.ndarray) -> float:
    """The standard deviation as the 85th percentile gives it, which allows for long tails; NaN without errors."""
    known = np.abs(errors[np.isfinite(errors)])
    return float(np.quantile(known, 0.85) / 1.44 + 1e-300) if known.size else np.nan
