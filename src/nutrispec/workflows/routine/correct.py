"""A plain bias or slope correction, as a new model."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.special import stdtrit

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, Provenance, Scores, as_model, read
from nutrispec.numerics import group_count, group_means
from nutrispec.progress import note
from nutrispec.samples import Samples, find_groups
from nutrispec.trust import Correction
from nutrispec.wording import command, option
from nutrispec.workflows.maintain import (
    FEWEST_SAMPLES,
    expected_sep,
    find_lab_values,
    find_target,
    mixed_up,
    no_lab_values,
    refuse_other_unit,
    training_remark,
)

if TYPE_CHECKING:
    from nutrispec.model import Data, Table
    from nutrispec.readers import Wavelengths

_SLOPES = (0.5, 2.0)  # beyond these, the model or the unit is wrong, and no line mends that
_WIDEST_SLOPE = 0.25  # the half-width of a fitted slope's interval; more would harm the ends of the range
_LEAST_ACCEPTED = 0.5  # of the scans; the rest would stay refused after a correction
_NOTED_STRETCH = 1.5  # 20 sound samples seldom reach it
_USEFUL = 0.9  # of the lab values' standard deviation: a target with a larger error is withheld


@dataclass(frozen=True)
class _Line:
    """One target's part of a `Correction`, with its fields in the same order."""

    slope: float
    intercept: float
    stretch: float
    middle: float
    doubt: float
    doubt_per_unit: float


def correct(
    model: Model | str | Path,
    data: Data | None = None,
    *,
    fit: Literal["bias", "slope"] = "bias",
    bias: Mapping[str, float] | None = None,
    slope: Mapping[str, float] | None = None,
    intercept: Mapping[str, float] | None = None,
    references: Table | None = None,
    targets: Mapping[str, str] | None = None,
    group: str | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> Model:
    """Make a new model whose values are a straight line of the old one's. The old model is not changed.

    Give samples with lab values, or give the numbers. Intervals never get narrower, and the guards stay as they
    are: for another instrument, see `transfer`.

    Parameters
    ----------
    model : Model or path
        The model to correct.
    data : path, list of paths, DataFrame, Spectra or Captures, optional
        Five or more samples with lab values, and better 20, that did not train the model. The intervals gain the
        doubt about the line, and widen if these samples scatter more than they allow.
    fit : {"bias", "slope"}, default "bias"
        What to take from `data`: an offset, or a slope and an offset.
    bias : mapping of str to float, optional
        A target's bias as `validate` gives it, predicted minus lab value. It is subtracted.
    slope, intercept : mapping of str to float, optional
        The new value is slope times the old value, plus the intercept. Given numbers are taken as exact.
    references, targets, group : optional
        A lab sheet, its column for a target, and the column of physical samples: see `validate`.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    Model
        With its own identity, and the old model as its parent.

    Raises
    ------
    InputError
        If the samples are too few, are mostly refused, or span too little to give a slope.
    """
    old = as_model(model)
    if not old.panel.targets:
        raise InputError(
            "This model gives labels, and no value to correct. Train it again with such samples."
        )
    if fit not in ("bias", "slope"):
        raise InputError(f"{option('fit')} is 'bias' or 'slope', not '{fit}'.")
    if (data is None) != bool(bias or slope or intercept) or (data is None and references is not None):
        raise InputError(
            f"Give either scans with lab values, or numbers such as {option('bias', {'fat_pct': 0.3})}, and not both."
        )
    earlier = old.trust.correction or Correction.neutral(len(old.panel.targets))
    lines = [_Line(*map(float, column)) for column in zip(*astuple(earlier), strict=True)]
    samples = None
    if data is None:
        changes = _given(old, lines, bias or {}, slope or {}, intercept or {})
        note(f"Given numbers are taken as exact. Test the intervals with {command('validate')}.")
    else:
        samples = read(data, signal=signal, x_unit=x_unit, wavelengths=wavelengths, references=references)
        changes = _fitted(old, samples, targets, group, fit == "slope")
    provenance = Provenance.of(samples, data, references, action="corrected", parent=old)
    return replace(_corrected(old, lines, changes), provenance=provenance)


_Changes = dict[int, tuple[_Line, Scores]]  # by the target's position


def _given(
    old: Model,
    lines: list[_Line],
    bias: Mapping[str, float],
    slope: Mapping[str, float],
    intercept: Mapping[str, float],
) -> _Changes:
    """The numbers apply to the old model's values, so on top of any correction that it has."""
    biases, slopes, intercepts = (
        {find_target(old.panel, name).name: float(number) for name, number in given.items()}
        for given in (bias, slope, intercept)
    )
    if both := biases.keys() & {*slopes, *intercepts}:
        raise InputError(f"For {listing(both)}, give {option('bias')} alone, or a slope and an intercept.")
    changes = {}
    for name in {*biases, *slopes, *intercepts}:
        factor = slopes.get(name, 1.0)
        offset = intercepts.get(name, -biases.get(name, 0.0))
        if not (_SLOPES[0] <= factor <= _SLOPES[1] and math.isfinite(offset)):
            raise InputError(
                f"{name} has the slope {factor:g} and the offset {offset:g}. Give finite numbers, and a slope from "
                f"{_SLOPES[0]:g} to {_SLOPES[1]:g}."
            )
        line = lines[i := old.panel.names.index(name)]
        wider = max(factor, 1.0)
        line = _Line(
            factor * line.slope,
            factor * line.intercept + offset,
            wider * line.stretch,
            line.middle,
            wider * line.doubt,
            wider * line.doubt_per_unit,
        )
        changes[i] = line, _expected(old, name, wider * expected_sep(old, name))
    return changes


def _fitted(
    old: Model, samples: Samples, targets: Mapping[str, str] | None, group: str | None, with_slope: bool
) -> _Changes:
    """Each line is fitted to the uncorrected values, and takes the place of an earlier one."""
    truth, columns = find_lab_values(old.panel, samples, targets)
    if not np.isfinite(truth).any():
        raise no_lab_values(samples, old.panel.names)
    groups, grouping = find_groups(samples, group, columns)
    # Without the widening of a file as a whole, which a lone scan would not get.
    found = replace(old, trust=replace(old.trust, correction=None)).judge(samples, each_alone=True)[0]
    accepted = found.verdict == 0
    if accepted.mean() < _LEAST_ACCEPTED:
        raise InputError(
            f"The model refuses {(~accepted).sum()} of these {len(samples)} scans, and a correction would not "
            f"change that. Use {command('transfer')}, or train again."
        )
    values = np.where(accepted[:, None] & found.given, found.value, np.nan)
    refuse_other_unit(old.panel, truth, values)
    if (slips := mixed_up(old, values - truth)).any():
        note(f"Left out, as its scan is far from its lab value: {listing(samples.ids[slips])}.")
    if remark := training_remark(found):
        note(remark)
    changes = {}
    for i, target in enumerate(old.panel.targets):
        rows = np.isfinite(values[:, i] + truth[:, i]) & ~slips
        if target.computed or group_count(groups[rows]) < FEWEST_SAMPLES:
            continue
        half = np.maximum(found.high - found.value, found.value - found.low)[rows, i]
        changes[i] = _fit_line(
            old, target.name, values[rows, i], truth[rows, i], half, groups[rows], with_slope
        )
    if not changes:
        raise InputError(
            f"{samples.source}: no target has {FEWEST_SAMPLES} accepted samples (by {grouping}) with a lab value. "
            "Give 20 or more."
        )
    if left := [one.name for i, one in enumerate(old.panel.targets) if i not in changes and not one.computed]:
        note(f"Under {FEWEST_SAMPLES} accepted samples have a lab value, so left as it is: {listing(left)}.")
    return changes


def _fit_line(
    old: Model,
    name: str,
    value: np.ndarray,
    lab: np.ndarray,
    half: np.ndarray,
    groups: np.ndarray,
    with_slope: bool,
) -> tuple[_Line, Scores]:
    """Least squares of lab value on prediction, as in ISO 12099. A sample counts once, but errors are a scan's."""
    x, y = group_means(np.column_stack([value, lab]), groups).T
    count = len(x)
    freedom = count - 1 - with_slope
    squares = np.sum((x - x.mean()) ** 2) + 1e-300
    slope = float((x - x.mean()) @ y / squares) if with_slope else 1.0
    intercept = float(y.mean() - slope * x.mean())
    residuals = slope * value + intercept - lab
    error, relative = np.sqrt(
        group_means(np.column_stack([residuals, residuals / half]) ** 2, groups).sum(0) / freedom
    )
    t = stdtrit(freedom, (1 + old.trust.intervals.coverage) / 2)
    doubt_per_unit = t * error / np.sqrt(squares) if with_slope else 0.0
    if doubt_per_unit > _WIDEST_SLOPE or not _SLOPES[0] <= slope <= _SLOPES[1]:
        raise InputError(
            f"The slope of {name} is {slope:.2f} ± {doubt_per_unit:.2f}, which is too unsure or too far from 1. "
            f"Use more samples that span its range, or {option('fit', 'bias')}."
        )
    line = _Line(
        slope, intercept, max(1.0, slope, t * relative), x.mean(), t * error / np.sqrt(count), doubt_per_unit
    )
    if line.stretch > _NOTED_STRETCH:
        note(
            f"{name} scatters more than a line can mend, so its intervals are {line.stretch:.1f} times as wide."
        )
    if not with_slope and abs(intercept) < line.doubt:
        note(f"The bias of {name} is within chance, so correcting it may gain nothing.")
    sep = max(error, expected_sep(old, name)) * np.sqrt(1 + (1 + with_slope) / count)
    before = np.sqrt(group_means((value - lab) ** 2, groups).mean())
    return line, replace(_expected(old, name, sep), before_rmse=float(before), transfer_rmse=float(error))


def _expected(old: Model, name: str, sep: float) -> Scores:
    """The figures to expect of the new model. The old one's others no longer hold."""
    own = old.validation.scores(name)
    sep = float(sep)
    return Scores(
        name, own.n, own.computed, rmse=sep, sep=sep, rpd=own.rpd * own.sep / sep, old_rmse=own.rmse
    )


def _corrected(old: Model, lines: list[_Line], changes: _Changes) -> Model:
    panel = old.panel
    lines = [changes[i][0] if i in changes else line for i, line in enumerate(lines)]
    scores = {new.target: new for _, new in changes.values()}
    useful = old.trust.useful.copy()
    for i, (_, new) in changes.items():
        useful[i] &= not (new.rpd < 1 / _USEFUL and new.rmse > new.old_rmse)
    if panel.energy is not None and panel.targets[energy := panel.energy.column].computed:
        parts = np.flatnonzero(panel.energy.factors)
        lines[energy] = replace(lines[energy], stretch=max(lines[i].stretch for i in parts))
        useful[energy] &= (useful == old.trust.useful)[parts].all()
        if growth := [
            new.rmse / expected_sep(old, new.target) for i, (_, new) in changes.items() if i in parts
        ]:
            name = panel.names[energy]
            scores[name] = _expected(old, name, max(growth) * expected_sep(old, name))
    if lost := np.array(panel.names)[useful != old.trust.useful].tolist():
        if not useful.any():
            raise InputError(
                f"Even corrected, {listing(lost)} would be no better than the mean. Train again."
            )
        note(f"Withheld, as no better than the mean after the correction: {listing(lost)}.")
    correction = Correction(*np.array([astuple(line) for line in lines]).T.copy())
    held_out = tuple(scores.get(own.target, own) for own in old.validation.held_out)
    return replace(
        old,
        trust=replace(old.trust, correction=correction, useful=useful),
        validation=replace(old.validation, held_out=held_out),
        record=None,
    )
