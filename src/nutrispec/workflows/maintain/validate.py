"""A saved model against new lab values: is it fine, only biased, or in need of recalibration?"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from nutrispec.errors import listing
from nutrispec.model.data import read
from nutrispec.model.model import Model, load
from nutrispec.numerics.metrics import regression_metrics, share
from nutrispec.progress import note
from nutrispec.samples.groups import find_groups
from nutrispec.workflows.maintain.lab_columns import find_lab_values, no_lab_values

FINE, BIAS, RECALIBRATE, TOO_FEW = "fine", "correct the bias", "recalibrate", "too few samples"
ADVICE = {  # from the worst verdict to the best
    RECALIBRATE: "Do not rely on this model here. Train again with such samples, or try `nutrispec transfer`.",
    BIAS: "The errors share an offset. `nutrispec transfer` on these same samples removes it.",
    TOO_FEW: "Nothing is known yet. Send more samples to the lab; `nutrispec suggest` picks them.",
    FINE: "These samples show no fault that matters.",
}
LEVEL = 0.01  # of each of the five tests, so that a sound target is faulted under one time in twenty
FEWEST_SAMPLES = 5
ADVISED_SAMPLES = 20
_USUAL_REJECTION = 0.15
_TOLERATED = 1.15  # a fault counts only if it raises the error by this factor
_RUN = 9  # samples in a row on one side of zero


@dataclass(frozen=True, eq=False)
class Validation:
    scores: pd.DataFrame  # one row a target, with its `verdict` and `why`
    predictions: pd.DataFrame  # `predict`'s rows, rejected values shown, beside the lab values
    charts: dict[str, pd.DataFrame]  # by target: each sample's mean error in input order, and any `alarm`
    coverage: float  # that the intervals promise

    @property
    def verdict(self) -> str:
        """The worst of the targets' verdicts."""
        return next(verdict for verdict in ADVICE if verdict in set(self.scores.verdict))


def validate(
    model: Model | str | Path,
    data: Any,
    *,
    references: Any = None,
    group: str | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
) -> Validation:
    """Test a model on samples that it was not trained on. The figures are of the rows that it accepts."""
    model = model if isinstance(model, Model) else load(model)
    samples = read(data, signal=signal, x_unit=x_unit, references=references)
    truth, columns = find_lab_values(model, samples)
    labelled = bool(model.classes) and "label" in map(str.casefold, samples.table.columns)
    tested = [name for i, name in enumerate(model.panel.names) if np.isfinite(truth[:, i]).any()]
    if not tested and not labelled:
        raise no_lab_values(samples, [*model.panel.names, *["label"] * bool(model.classes)])
    if untested := [name for name in model.panel.names if name not in tested]:
        note(f"No lab values, so not tested: {listing(untested)}.")
    groups, grouping = find_groups(samples, group, columns)
    note(f"{len(samples)} rows in {groups.max() + 1} samples, by {grouping}.")
    if groups.max() + 1 < ADVISED_SAMPLES:
        note(f"With under {ADVISED_SAMPLES} samples, the tests find only large faults.")

    predictions = model.predict_samples(samples, show_rejected=True)
    expected = {row["target"]: row for row in model.validation["held_out"]}
    rows, charts = [], {}
    for name in tested:
        predictions[f"{name}_reference"] = truth[:, model.panel.names.index(name)]
        known = predictions[["id", "accepted", name, f"{name}_low", f"{name}_high", f"{name}_reference"]]
        known = known.set_axis(["id", "accepted", "value", "low", "high", "reference"], axis=1).assign(
            group=groups
        )
        scores, charts[name] = _target(known.dropna(subset="reference"), expected[name], model)
        rows.append({"target": name} | scores | {"alarms": int((charts[name].alarm != "").sum())})
        if scores["sep_p"] > 1 - LEVEL / 10 and "transferred" not in model.validation:
            note("The errors are far below those expected. Samples that trained the model are no test of it.")
    if labelled:
        predictions["label_reference"] = samples.column("label")
        known = predictions.assign(group=groups)[predictions.label_reference != ""]
        rows.append({"target": "label"} | _label(known, expected["label"]))
    table = pd.DataFrame(rows)
    last = ["verdict", "why"]
    return Validation(
        table[[*table.columns.drop(last), *last]], predictions, charts, model.trust.intervals.coverage
    )


def _independent(rows: pd.DataFrame) -> float:
    """How many independent samples the rows are worth, if the scans of one sample share their error."""
    sizes = rows.group.value_counts().to_numpy()
    return float(sizes.sum() ** 2 / (sizes**2).sum()) if len(rows) else 0.0


def _as_few(rate: float, promised: float, count: float) -> float:
    """The chance of so low a share of successes: the binomial tail, for a count that need not be whole."""
    return 1.0 if rate == 1 else float(stats.beta.sf(promised, rate * count + 1, (1 - rate) * count))


def _acceptance(rows: pd.DataFrame) -> tuple[dict[str, Any], pd.DataFrame]:
    """The counts, with a verdict where they settle it; and the rows to score."""
    accepted = rows[rows.accepted]
    rate = share(rows.accepted.to_numpy())
    scores: dict[str, Any] = {"n": len(accepted), "samples": accepted.group.nunique(), "acceptance": rate}
    if len(rows) and _as_few(rate, 1 - _USUAL_REJECTION, _independent(rows)) < LEVEL:
        why = f"{len(rows) - len(accepted)} of {len(rows)} rows are rejected"
        return scores | {"verdict": RECALIBRATE, "why": why}, accepted
    if scores["samples"] < FEWEST_SAMPLES:
        why = f"{scores['samples']} accepted samples have a lab value, and the tests need {FEWEST_SAMPLES}"
        return scores | {"verdict": TOO_FEW, "why": why}, accepted
    return scores, accepted


def _target(
    known: pd.DataFrame, expected: dict[str, Any], model: Model
) -> tuple[dict[str, Any], pd.DataFrame]:
    counts, rows = _acceptance(known)
    metrics = regression_metrics(rows.reference.to_numpy(), rows.value.to_numpy())
    scores: dict[str, Any] = {
        name: metrics.get(name, np.nan) for name in ("rmse", "bias", "sep", "slope", "rpd", "r2")
    }
    usual = min(expected["rmse"], expected.get("rmse_accepted") or np.inf)
    scores |= {"expected_sep": usual, "coverage": _coverage(rows, 0)}
    scores |= dict.fromkeys(("bias_p", "sep_p", "slope_p", "coverage_p"), np.nan)
    if counts["samples"] >= FEWEST_SAMPLES:
        count, promised = _independent(rows), model.trust.intervals.coverage
        scores |= _tests(rows, scores, count, min(expected["n"], model.validation["groups"]), promised)
        scores |= _verdict(rows, scores, count, promised)
    if expected["target"] in model.withheld:
        counts |= {
            "verdict": RECALIBRATE,
            "why": "the model withholds this target, as no better than the mean",
        }
    return counts | scores | counts, control_chart(rows, usual)


def _coverage(rows: pd.DataFrame, bias: float) -> float:
    return share((rows.reference + bias).between(rows.low, rows.high).to_numpy())


def _tests(
    rows: pd.DataFrame, scores: dict[str, Any], count: float, trained: int, promised: float
) -> dict[str, Any]:
    """Student's t for the bias and the slope, Fisher's F for SEP, and the binomial tail for coverage."""
    sep, slope = np.float64(scores["sep"]), scores["slope"]
    scatter, freedom = (rows.reference - slope * rows.value).std(), max(count - 2, 1)
    with np.errstate(all="ignore"):
        return {
            "bias_p": 2 * stats.t.sf(abs(scores["bias"]) * np.sqrt(count) / sep, count - 1),
            "sep_p": stats.f.sf((sep / scores["expected_sep"]) ** 2, count - 1, trained - 1),
            "slope_p": 2
            * stats.t.sf(abs(slope - 1) * rows.value.std() * np.sqrt(freedom) / scatter, freedom),
            "coverage_p": _as_few(scores["coverage"], promised, count),
        }


def _verdict(rows: pd.DataFrame, scores: dict[str, Any], count: float, promised: float) -> dict[str, str]:
    bias, sep, usual, slope = (scores[name] for name in ("bias", "sep", "expected_sep", "slope"))
    corrected, faults = _coverage(rows, bias), []
    if scores["sep_p"] < LEVEL and sep > _TOLERATED * usual:
        faults.append(f"SEP is {sep / usual:.2f} times that expected")
    if scores["slope_p"] < LEVEL and sep > max(
        usual, _TOLERATED * (rows.reference - slope * rows.value).std()
    ):
        faults.append(f"the slope is {slope:.2f}, not 1")
    short = scores["coverage_p"] < LEVEL and scores["coverage"] < promised - 0.05
    if short and corrected < promised - 0.05 and _as_few(corrected, promised, count) < LEVEL:
        faults.append(f"the intervals hold {scores['coverage']:.0%} of lab values, not {promised:.0%}")
    offset = f"predictions are {abs(bias):.3g} too {'high' if bias > 0 else 'low'}"
    biased = short or (scores["bias_p"] < LEVEL and np.hypot(bias, usual) > _TOLERATED * usual)
    if faults:
        return {
            "verdict": RECALIBRATE,
            "why": "; ".join([*faults, offset] if scores["bias_p"] < LEVEL else faults),
        }
    return {"verdict": BIAS, "why": offset} if biased else {"verdict": FINE, "why": ""}


def _label(known: pd.DataFrame, expected: dict[str, Any]) -> dict[str, Any]:
    counts, rows = _acceptance(known)
    right = share(
        np.array(
            [a.casefold() == b.casefold() for a, b in zip(rows.label, rows.label_reference, strict=True)]
        )
    )
    usual = expected["accuracy_accepted"] or expected["accuracy"]
    scores = {"accuracy": right, "expected_accuracy": usual, "verdict": FINE, "why": ""}
    if right < usual - 0.05 and _as_few(right, usual - 0.05, _independent(rows)) < LEVEL:
        scores |= {
            "verdict": RECALIBRATE,
            "why": f"{right:.0%} of labels are right, where {usual:.0%} were expected",
        }
    return counts | scores | counts


def control_chart(rows: pd.DataFrame, sep: float) -> pd.DataFrame:
    """Each sample's mean prediction and error, in input order, and the rule that it breaks, if any."""
    chart = rows.groupby("group", sort=False).agg({"id": "first", "reference": "mean", "value": "mean"})
    chart = chart.reset_index(drop=True).assign(error=lambda table: table.value - table.reference, alarm="")
    for errors in (chart.error, -chart.error):
        chart.loc[(errors > 0).rolling(_RUN).sum() == _RUN, "alarm"] = f"{_RUN} in a row on one side"
        warned = errors > 2 * sep
        chart.loc[warned & (warned.rolling(3, min_periods=1).sum() >= 2), "alarm"] = "2 of 3 past 2 SEP"
        chart.loc[errors > 3 * sep, "alarm"] = "past 3 SEP"
    return chart
