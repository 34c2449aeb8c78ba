"""Moving a model to another instrument or season."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from nutrispec.errors import InputError, listing
from nutrispec.method import Estimate, Predictor, Task, held_out_estimate
from nutrispec.model import Model, Performance, Provenance, Scores, SpectralInput, as_model
from nutrispec.numerics import group_count, group_means
from nutrispec.outputs import records
from nutrispec.progress import note
from nutrispec.readers import ReadOptions, Wavelengths
from nutrispec.spectral.transfer import (
    Standardisation,
    Transferred,
    centred,
    correction_views,
    fit_correction,
    paired,
    resampling,
)
from nutrispec.trust import DISTANCES, reported, transferred_trust
from nutrispec.wording import command, option
from nutrispec.workflows.maintain.standards import FEWEST_SAMPLES, TransferSamples, read_transfer_samples

if TYPE_CHECKING:
    from nutrispec.model import Data, Table

_MOST_LEFT_OUT = 40  # with more samples than this, ten folds do as well as leaving out one at a time
_USEFUL = 0.9  # a target is withheld unless its error is under this share of its standard deviation


def transfer(
    model: Model | str | Path,
    data: Data,
    *,
    source: Data | None = None,
    unseen: bool = False,
    references: Table | None = None,
    targets: Mapping[str, str] | None = None,
    group: str | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> Model:
    """Make a new model for another instrument or season. The old model is not changed.

    Parameters
    ----------
    model : Model or path
        The model to move.
    data : path, list of paths, DataFrame or Spectra
        The new instrument's scans of 5 to 1,000 samples. They need lab values, or `source`, or both.
    source : path, list of paths, DataFrame or Spectra, optional
        The same samples on the old instrument, paired by id or by `group`.
    unseen : bool, default False
        Declares that none of these samples trained the model. A model does too well on those that did, so
        otherwise its own error is added to the leave-one-out error of the transfer.
    references : path or DataFrame, optional
        A lab sheet, joined to `data` by id.
    targets : mapping of str to str, optional
        The lab column for a target, such as ``{"fat_pct": "Fett (g/kg)"}``. Units are converted.
    group : str, optional
        The column of physical samples.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    Model
        It withholds each target that had no values, or that is no better than its mean afterwards.

    Raises
    ------
    InputError
        If the samples cannot be used, or every target would be withheld.
    """
    old = as_model(model)
    if not isinstance(old.inputs, SpectralInput):
        raise InputError(
            f"{command('transfer')} is for models of spectra. For another camera, train on its photos."
        )
    if old.classes:
        raise InputError(
            f"{command('transfer')} corrects quantities, and this model gives a label. Train it again, with "
            "scans of each class from the new instrument."
        )
    options = ReadOptions(signal, x_unit, wavelengths)
    samples = read_transfer_samples(old, data, source, references, targets, group, options)
    if unseen and samples.borrowed:
        raise InputError(
            f"{option('unseen', True)} needs a lab value for every sample. Without them the model's own error counts."
        )
    if isinstance(old.predictor, Transferred):
        note(
            "This model was itself transferred, and errors add up. Transfer from the original if you have it."
        )
    x, axis = samples.x, samples.inputs.axis
    task = Task(np.arange(len(x)), samples.y, old.panel.targets, samples.groups, axis=axis)
    fitter = _Fitter(old, samples, resampling(axis, old.inputs.axis), correction_views(axis))
    count = group_count(samples.groups)
    folds = count if count <= _MOST_LEFT_OUT else 10
    held_out = held_out_estimate(task, fitter.fit, folds)
    whole = fitter.fit(task)

    scores = _scores(old, samples, old.predictor.estimate(fitter.plain(x)), held_out, unseen)
    useful = old.trust.useful & (scores.transfer_rmse < _USEFUL * scores.rpd * scores.sep).to_numpy()
    trust = transferred_trust(
        old.trust, old.panel, replace(task, x=x), whole.guard, held_out, scores.factor.to_numpy(), useful
    )
    if not trust.useful.any():
        raise _nothing_left(old, scores)
    if lost := [
        name for name, useful in zip(scores.target, old.trust.useful & ~trust.useful, strict=True) if useful
    ]:
        note(
            f"Withheld, for want of values or as no better than the mean after the transfer: {listing(lost)}."
        )
    validation = Performance(
        rows=len(x),
        groups=count,
        grouping=samples.grouping,
        held_out=Scores.of(records(scores.drop(columns="factor"))),
        transferred="by " + ("lab values" if samples.old_scans is None else "paired scans"),
    )
    return replace(
        old,
        inputs=samples.inputs,
        predictor=whole.predictor,
        trust=trust,
        validation=validation,
        record=None,
        provenance=Provenance.of(None, data, source, references, action="transferred", parent=old),
    )


@dataclass(frozen=True, eq=False)
class _Fitted:
    """Takes row numbers, and gives the scans that the old guard would see as the estimate's features."""

    predictor: Predictor
    guard: Standardisation
    x: np.ndarray

    def estimate(self, rows: Any) -> Estimate:
        x = self.x[rows]
        return replace(self.predictor.estimate(x), features=self.guard(x))


@dataclass(frozen=True, eq=False)
class _Fitter:
    old: Model
    samples: TransferSamples
    plain: Standardisation
    views: list[tuple[slice, np.ndarray]]

    def fit(self, task: Task) -> _Fitted:
        """`task.x` holds row numbers. Every choice is made from those rows alone."""
        x, novelty, old_scans = self.samples.x[task.x], self.old.trust.novelty, self.samples.old_scans
        if old_scans is not None:
            pairs = np.isfinite(old_scans[task.x, 0])
            maps = [guard := paired(self.plain, x[pairs], old_scans[task.x][pairs])]
        else:
            # Centring also moves the samples' own mean composition, so it is kept only where it is needed.
            maps = [self.plain, centred(self.plain, x, novelty.centre)]
            guard = maps[int(np.median(novelty.scores(self.plain(x))[:, :DISTANCES].max(axis=1)) > 1)]
        return _Fitted(
            fit_correction(self.old.predictor, maps, self.views, replace(task, x=x)),
            guard,
            self.samples.x,
        )


def _nothing_left(old: Model, scores: pd.DataFrame) -> InputError:
    causes = []
    for row in scores.itertuples():
        if row.target in old.withheld:
            causes.append(f"the old model withholds {row.target}")
        elif row.n < FEWEST_SAMPLES:
            causes.append(f"{row.target} has values for {row.n} samples, and needs {FEWEST_SAMPLES}")
        else:
            causes.append(
                f"{row.target} is no better than its mean, with an error of {row.transfer_rmse:.3g}"
            )
    return InputError(
        f"The transfer gives no usable target, so there is no new model: {'; '.join(causes)}. Check that lab values "
        "and scans belong together, use more samples, or train a model on this instrument."
    )


def _scores(
    old: Model, samples: TransferSamples, untransferred: Estimate, held_out: Estimate, unseen: bool
) -> pd.DataFrame:
    """For each target: the errors on these samples before and after, and the half-width per unit of spread."""
    before, after = (
        reported(one.value, old.panel, old.trust.own_energy) for one in (untransferred, held_out)
    )
    if old.trust.correction is not None:
        before = old.trust.correction.values(before, old.panel)
    before = old.panel.clip(before) - samples.y
    errors = old.panel.clip(after) - samples.y
    intervals = old.trust.intervals
    rows = []
    own_factors = intervals.half_width(intervals.typical) / np.median(held_out.spread, axis=0)
    for i, target in enumerate(old.panel.targets):
        known = np.isfinite(errors[:, i])
        own = old.validation.scores(target.name)
        groups = samples.groups[known]
        row = {
            "target": target.name,
            "computed": target.computed,
            "n": group_count(groups),
            "factor": own_factors[i],
        }
        row |= dict.fromkeys(("before_rmse", "transfer_rmse", "rmse", "sep", "rpd"), np.nan)
        if row["n"] >= FEWEST_SAMPLES:
            row["before_rmse"], error, scaled = (
                np.sqrt(group_means(part[known] ** 2, groups).mean())
                for part in (before[:, i], errors[:, i], errors[:, i] / held_out.spread[:, i])
            )
            # Student's t: a rank among so few samples would be a very noisy limit, and none at all under nine.
            factor = scaled * stdtrit(row["n"] - 1, (1 + intervals.coverage) / 2)
            rmse = error if unseen else np.hypot(error, own.rmse)
            deviation = np.fmax(own.rpd * own.sep, samples.y[known, i].std())
            row |= {"factor": factor if unseen else np.hypot(factor, own_factors[i]), "transfer_rmse": error}
            row |= {"old_rmse": own.rmse, "rmse": rmse, "sep": rmse, "rpd": deviation / rmse}
        rows.append(row)
    return pd.DataFrame(rows)
