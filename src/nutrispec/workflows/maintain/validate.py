"""A saved model against new lab values: is it fine, only biased, or in need of recalibration?"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from nutrispec.errors import listing
from nutrispec.model import Model, Outcome, Scores, as_model, read
from nutrispec.numerics import regression_metrics, share
from nutrispec.outputs import notebook_html
from nutrispec.progress import note
from nutrispec.readers import Wavelengths
from nutrispec.samples import References, Samples, find_groups, with_subsets
from nutrispec.trust import NEIGHBOUR, Assessment
from nutrispec.wording import command
from nutrispec.workflows.maintain.control_chart import alarm_starts, control_chart, expected_sep
from nutrispec.workflows.maintain.lab_columns import (
    find_lab_values,
    find_label_column,
    no_lab_values,
    refuse_other_unit,
)

if TYPE_CHECKING:
    from nutrispec.model import Data, Table

FINE = "fine"
BIAS = "correct the bias"
RECALIBRATE = "recalibrate"
TOO_FEW = "too few samples"
_WORST_FIRST = (RECALIBRATE, BIAS, TOO_FEW, FINE)

LEVEL = 0.01  # of each of the five tests, so that a sound target is faulted under one time in twenty
LIMITS_LEVEL = 0.05  # the one that ISO 12099 uses for its limits
_FEWEST_SAMPLES = 5  # below this a standard deviation says next to nothing
_ADVISED_SAMPLES = 20  # from here a bias of one SEP is nearly always found
_USUAL_REJECTION = 0.15  # sound scans of another day are rejected up to about this often
_TOLERATED = 1.15  # a fault counts only if it raises the error by this factor
_SHORTFALL = 0.05  # of coverage or accuracy; less is within the doubt about the promise itself
_SAME_SCAN = (
    1e-4  # of the limit on the distance to a training scan: rounding, far below any instrument's noise
)


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """A model's test against new lab values.

    Attributes
    ----------
    scores : DataFrame
        One row a target: its figures, its `verdict`, and every reason for that in `why`.
    predictions : DataFrame
        The rows of `Model.predict`, with rejected values shown, beside the lab values.
    charts : dict of str to DataFrame
        By target: each sample's mean error in input order, and any `alarm`.
    model : Model
        The model that was tested.
    scores_by : DataFrame
        The figures of each food, instrument or batch: `by` names the column, and `subset` its value.
    coverage : float
        The share of lab values that the intervals promise to hold.
    remarks : tuple of str
        What weakens this test, such as scans that trained the model.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    charts: dict[str, pd.DataFrame]
    coverage: float
    model: Model
    samples: Samples
    outcome: Outcome
    remarks: tuple[str, ...] = ()

    @property
    def scores_by(self) -> pd.DataFrame:
        """One row for each subset and target. It is empty where no column divides the rows."""
        table = self.outcome.scores_by
        return table[table.target.isin(self.scores.target)] if len(table) else table

    @property
    def verdict(self) -> str:
        """The worst of the targets' verdicts."""
        return min(self.scores.verdict, key=_WORST_FIRST.index)

    @property
    def advice(self) -> str:
        """What to do about the verdict."""
        return {
            RECALIBRATE: f"Do not rely on this model here. Train with such samples, or try {command('transfer')}.",
            BIAS: f"The errors share an offset. {command('correct')} on these same samples removes it.",
            TOO_FEW: f"Nothing is known yet. Send more samples to the lab; {command('suggest')} picks them.",
            FINE: "These samples show no fault that matters.",
        }[self.verdict]

    def __repr__(self) -> str:
        return (
            f"<Validation of {listing(self.scores.target)} on {len(self.predictions)} rows: {self.verdict}>"
        )

    def _repr_html_(self) -> str:
        main = ["target", "samples", "acceptance", "bias", "sep", "expected_sep", "coverage", "accuracy"]
        table = self.scores.filter([*main, "verdict", "why"])
        return notebook_html(" ".join([f"Verdict: {self.verdict}.", self.advice, *self.remarks]), table)


def validate(
    model: Model | str | Path,
    data: Data,
    *,
    references: Table | None = None,
    targets: Mapping[str, str] | None = None,
    group: str | None = None,
    by: str | Sequence[str] = (),
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> Validation:
    """Test a model against lab values of samples that did not train it.

    Parameters
    ----------
    model : Model or path
        The model to test.
    data : path, list of paths, DataFrame or Spectra
        Scans, or a manifest of images, of 20 or more samples.
    references : path or DataFrame, optional
        A lab sheet, joined to `data` by id.
    targets : mapping of str to str, optional
        The lab column for a target, such as ``{"fat_pct": "Fett (g/kg)"}``. Units are converted. Other targets
        take the column of their own name, or else the only one of their nutrient. ``{"label": COLUMN}`` names
        the true labels, if their column is not that of training.
    group : str, optional
        The column of physical samples. The scans of one sample count once in the tests.
    by : str or sequence of str, optional
        Columns whose values are each scored on their own: see `train`.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    Validation
        The figures, which are of the rows that the model accepts, and a verdict for each target.
    """
    model = as_model(model)
    samples = read(data, signal=signal, x_unit=x_unit, wavelengths=wavelengths, references=references)
    label, targets = find_label_column(model, samples, targets)
    truth, columns = find_lab_values(model.panel, samples, targets)
    tested = [name for i, name in enumerate(model.panel.names) if np.isfinite(truth[:, i]).any()]
    if not tested and label is None:
        raise no_lab_values(samples, [*model.panel.names, *[model.label_column] * bool(model.classes)])
    if untested := [name for name in model.panel.names if name not in tested]:
        note(f"No lab values, so not tested: {listing(untested)}.")
    groups, grouping = find_groups(samples, group, columns, label)
    note(f"{len(samples)} rows in {groups.max() + 1} samples, by {grouping}.")
    lab = References(model.panel, truth, groups, grouping)
    lab = with_subsets(lab if label is None else _with_labels(lab, model, samples.column(label)), samples, by)

    assessment, reasons = model.judge(samples)
    predictions = model.table(samples.ids, assessment, reasons, show_rejected=True)
    given = model.table(samples.ids, assessment, reasons, show_rejected=False)[model.panel.names]
    refuse_other_unit(model.panel, truth, given.to_numpy(float))
    untaught = np.zeros(len(samples), dtype=bool) if lab.labels is None else lab.labels >= len(model.classes)
    counted = predictions.accepted | ~untaught  # to refuse a class that was never taught is no fault
    rows = []
    charts = {}
    for name in tested:
        predictions[f"{name}_reference"] = truth[:, model.panel.names.index(name)]
        known = predictions[["id", "reason", name, f"{name}_low", f"{name}_high", f"{name}_reference"]]
        known = known.set_axis(["id", "reason", "value", "low", "high", "reference"], axis=1)
        known = known.assign(accepted=given[name].notna(), group=groups)[counted].dropna(subset="reference")
        scores, charts[name] = _target(model, name, known)
        rows.append({"target": name} | scores | {"alarms": int(alarm_starts(charts[name].alarm).sum())})
    if label is not None:
        predictions["label_reference"] = samples.column(label)
        known = predictions.assign(group=groups)[counted & (predictions.label_reference != "")]
        rows.append({"target": "label"} | _label(known, model.validation.scores("label")))
        if untaught.any():
            rows[-1] |= {"untaught": int(untaught.sum()), "untaught_refused": int((~counted).sum())}
    table = pd.DataFrame(rows)
    last = ["verdict", "why"]
    remarks = _remarks(assessment, groups.max() + 1)
    for remark in remarks:
        note(remark)
    return Validation(
        table[[*table.columns.drop(last), *last]],
        predictions,
        charts,
        model.trust.intervals.coverage,
        model,
        samples,
        Outcome(samples.ids, lab, assessment, model.trust.reach, scores_rejected=False),
        remarks,
    )


def _with_labels(lab: References, model: Model, labels: np.ndarray) -> References:
    """The model's classes, then any that it was not taught. A blank label is -1."""
    cells = [*model.classes, *labels]
    codes, _ = pd.factorize(np.array([cell.casefold() or None for cell in cells], dtype=object))
    classes = tuple(cells[np.argmax(codes == code)] for code in range(codes.max() + 1))
    return replace(lab, labels=codes[len(model.classes) :], classes=classes)


def _remarks(assessment: Assessment, samples: int) -> tuple[str, ...]:
    few = f"With under {_ADVISED_SAMPLES} samples, the tests find only large faults."
    return tuple(filter(None, [few * (int(samples) < _ADVISED_SAMPLES), training_remark(assessment)]))


def training_remark(assessment: Assessment) -> str:
    """Small errors do not show that a scan trained the model. Lying exactly on a training scan does."""
    seen = assessment.novelty[:, NEIGHBOUR] < _SAME_SCAN
    if seen.sum() < max(_FEWEST_SAMPLES, 0.1 * len(seen)):
        return ""
    return f"{seen.sum()} of these {len(seen)} rows trained the model. They flatter the figures, so leave them out."


def _independent(rows: pd.DataFrame) -> float:
    """How many independent samples the rows are worth, if the scans of one sample share their error."""
    sizes = rows.group.value_counts().to_numpy()
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if len(rows) else 0.0


def _as_few(rate: float, promised: float, count: float) -> float:
    """The chance of so low a share of successes: the binomial tail, for a count that need not be whole."""
    return 1.0 if rate == 1 else float(stats.beta.sf(promised, rate * count + 1, (1 - rate) * count))


def _counts(known: pd.DataFrame) -> dict[str, Any]:
    accepted = known[known.accepted]
    return {
        "n": len(accepted),
        "samples": accepted.group.nunique(),
        "acceptance": share(known.accepted.to_numpy()),
    }


def _count_faults(known: pd.DataFrame, counts: dict[str, Any]) -> list[tuple[str, str]]:
    """Too many rejected rows, with each reason that the model gave; and too few accepted samples."""
    faults = []
    if len(known) and _as_few(counts["acceptance"], 1 - _USUAL_REJECTION, _independent(known)) < LEVEL:
        causes = known.reason[~known.accepted].value_counts()
        why = listing((f"{count} x '{cause}'" for cause, count in causes.items()), 5)
        faults.append((RECALIBRATE, f"{causes.sum()} of {len(known)} rows are rejected ({why})"))
    if counts["samples"] < _FEWEST_SAMPLES:
        faults.append(
            (
                TOO_FEW,
                f"{counts['samples']} accepted samples have a lab value, and the tests need {_FEWEST_SAMPLES}",
            )
        )
    return faults


def _verdict(faults: list[tuple[str, str]]) -> dict[str, str]:
    """The worst verdict of the faults, and the reasons of them all."""
    verdict = min((verdict for verdict, _ in faults), key=_WORST_FIRST.index, default=FINE)
    return {"verdict": verdict, "why": "; ".join(why for _, why in faults)}


def _target(model: Model, name: str, known: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    expected = model.validation.scores(name)
    scores = _counts(known)
    rows = known[known.accepted]
    metrics = regression_metrics(rows.reference.to_numpy(), rows.value.to_numpy())
    scores |= {
        figure: metrics.get(figure, np.nan) for figure in ("rmse", "bias", "sep", "slope", "rpd", "r2")
    }
    usual = expected_sep(model, name)
    scores |= {"expected_sep": usual, "coverage": _coverage(rows, 0)}
    scores |= dict.fromkeys(("bias_limit", "sep_limit", "bias_p", "sep_p", "slope_p", "coverage_p"), np.nan)
    if name in model.withheld:
        faults = [(RECALIBRATE, "the model withholds this target, as not shown to beat the mean")]
    else:
        faults = _count_faults(known, scores)
    if scores["samples"] >= _FEWEST_SAMPLES:
        count = _independent(rows)
        promised = model.trust.intervals.coverage
        scores |= _tests(rows, scores, count, min(expected.n, model.validation.groups), promised)
        faults += _error_faults(rows, scores, count, promised)
    return scores | _verdict(faults), control_chart(rows, usual)


def _coverage(rows: pd.DataFrame, bias: float) -> float:
    return share((rows.reference + bias).between(rows.low, rows.high).to_numpy())


def _tests(
    rows: pd.DataFrame, scores: dict[str, Any], count: float, trained: int, promised: float
) -> dict[str, Any]:
    """Student's t for the bias and the slope, Fisher's F for SEP, and the binomial tail for coverage.

    The limits are the bias and unexplained error confidence limits of ISO 12099.
    """
    sep = np.float64(scores["sep"])
    freedom = max(count - 2, 1)
    with np.errstate(all="ignore"):
        slope_t = (
            abs(scores["slope"] - 1) * rows.value.std() * np.sqrt(freedom) / _scatter(rows, scores["slope"])
        )
        return {
            "bias_limit": stats.t.isf(LIMITS_LEVEL / 2, count - 1) * sep / np.sqrt(count),
            "sep_limit": scores["expected_sep"] * np.sqrt(stats.f.isf(LIMITS_LEVEL, count - 1, trained - 1)),
            "bias_p": 2 * stats.t.sf(abs(scores["bias"]) * np.sqrt(count) / sep, count - 1),
            "sep_p": stats.f.sf((sep / scores["expected_sep"]) ** 2, count - 1, trained - 1),
            "slope_p": 2 * stats.t.sf(slope_t, freedom),
            "coverage_p": _as_few(scores["coverage"], promised, count),
        }


def _scatter(rows: pd.DataFrame, slope: float) -> float:
    """SEP once the slope is corrected."""
    return float((rows.reference - slope * rows.value).std())


def _error_faults(
    rows: pd.DataFrame, scores: dict[str, Any], count: float, promised: float
) -> list[tuple[str, str]]:
    """Each fault that is both beyond chance and large enough to matter, after the verdict that it calls for."""
    bias, sep, usual, slope = (scores[name] for name in ("bias", "sep", "expected_sep", "slope"))
    faults = []
    if scores["sep_p"] < LEVEL and sep > _TOLERATED * usual:
        faults.append((RECALIBRATE, f"SEP is {sep / usual:.2f} times that expected"))
    if scores["slope_p"] < LEVEL and sep > max(usual, _TOLERATED * _scatter(rows, slope)):
        faults.append((RECALIBRATE, f"the slope is {slope:.2f}, not 1"))
    if scores["coverage_p"] < LEVEL and scores["coverage"] < promised - _SHORTFALL:
        corrected = _coverage(rows, bias)
        stays = corrected < promised - _SHORTFALL and _as_few(corrected, promised, count) < LEVEL
        why = f"the intervals hold {scores['coverage']:.0%} of lab values, not {promised:.0%}"
        faults.append((RECALIBRATE if stays else BIAS, why))
    if scores["bias_p"] < LEVEL and (faults or np.hypot(bias, usual) > _TOLERATED * usual):
        faults.append((BIAS, f"predictions are {abs(bias):.3g} too {'high' if bias > 0 else 'low'}"))
    return faults


def _label(known: pd.DataFrame, expected: Scores) -> dict[str, Any]:
    counts = _counts(known)
    faults = _count_faults(known, counts)
    rows = known[known.accepted]
    right = share(
        np.array(
            [a.casefold() == b.casefold() for a, b in zip(rows.label, rows.label_reference, strict=True)]
        )
    )
    usual = expected.accuracy if np.isnan(expected.accuracy_accepted) else expected.accuracy_accepted
    if right < usual - _SHORTFALL and _as_few(right, usual - _SHORTFALL, _independent(rows)) < LEVEL:
        faults.append((RECALIBRATE, f"{right:.0%} of labels are right, where {usual:.0%} were expected"))
    return counts | {"accuracy": right, "expected_accuracy": usual} | _verdict(faults)
