"""What a model is fit for, in plain words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import listing
from nutrispec.model import Outcome
from nutrispec.numerics import share
from nutrispec.report.outcome.text import counted, number, percent, span
from nutrispec.report.page import Bullets

# Rules of thumb, by the least ratio of the lab values' standard deviation to the RMSE: R2 of 0.96, 0.84 and 0.5.
_USES = {5.0: "measuring", 2.5: "screening", 2**0.5: "telling high from low"}
_LABEL_USES = {0.95: "naming", 0.8: "suggesting a name"}  # by the least accuracy of the accepted rows
_FEW_SAMPLES = 30  # an RMSE from fewer is uncertain by over a quarter
_SUBSET_SAMPLES = 10  # a subset with fewer is in the table, but too uncertain to be remarked on
_HIDDEN = 0.05  # of R2: a pooled figure that is further above those of the subsets hides them
_WORSE = 1.5  # times the pooled RMSE
_SHORTFALL = 0.05  # of coverage or accuracy; less is within the doubt about the promise itself
_STANDARD_ERRORS = 2.33  # one-sided, at 1%
_OFTEN_WITHHELD = 0.8  # the share of rows with a value, under which that is said
_EPSILON = np.finfo(float).eps

RULE_OF_THUMB = (
    "'Measuring' means an error under a fifth of the lab values' standard deviation, and 'screening' under two "
    "fifths. Those are rules of thumb: what counts is whether your decision can bear the interval."
)

Scores = Mapping[str, Any]


def fitness(
    outcome: Outcome, coverage: float, faults: Mapping[str, tuple[str, str]] | None = None
) -> Bullets:
    """One entry a target, then one for the label. A target's fault, as a verdict and why, takes the lead."""
    lines = []
    for i, scores in enumerate(_scores(outcome)):
        subsets = _subsets_of(outcome, scores["target"])
        if i < len(outcome.references.panel.targets):
            lead, text = _target(outcome, i, scores, subsets, coverage)
        else:
            lead, text = _label(outcome, scores, subsets)
        if 0 < scores["samples"] < _FEW_SAMPLES:
            text.append(f"This rests on only {counted(scores['samples'], 'sample')}.")
        if faults and (fault := faults.get(scores["target"])):
            if scores.get("lowest", np.nan) < scores.get("highest", np.nan):
                text.insert(0, f"The lab values run from {span(scores['lowest'], scores['highest'])}.")
            lead = f"{scores['target']}: {fault[0]}."
            text.insert(0, fault[1])
        lines.append((lead, " ".join(text)))
    return Bullets(lines)


def _subsets_of(outcome: Outcome, target: str) -> dict[str, pd.DataFrame]:
    """By column: this target's scores in the subsets that are large enough to judge."""
    table = outcome.scores_by
    if table.empty:
        return {}
    return dict(
        list(table[(table.target == target) & (table.samples >= _SUBSET_SAMPLES)].groupby("by", sort=False))
    )


def _scores(outcome: Outcome) -> list[Scores]:
    rows = outcome.scores().to_dict("records")
    return [scores | extent for scores, extent in zip(rows, outcome.extents(), strict=True)]


def _use(figure: float, uses: Mapping[float, str]) -> str:
    use = next((use for least, use in uses.items() if figure >= least), None)
    return "not fit for use" if use is None else f"fit for {use}"


def _target(
    outcome: Outcome, i: int, scores: Scores, subsets: dict[str, pd.DataFrame], coverage: float
) -> tuple[str, list[str]]:
    name = scores["target"] + " (computed)" * bool(scores["computed"])
    if scores["n"] < 2:
        return f"{name}: not tested.", ["Too few rows have both a value and a lab value."]
    rows = outcome.scored[:, i]
    lab_range = span(scores["lowest"], scores["highest"])
    given = share(outcome.given[:, i])
    if not given:
        return f"{name}: not fit for use.", [
            f"The model gives no value for it. Its lab values run from {lab_range}."
        ]
    deviation = outcome.references.values[rows, i].std()
    use = _use(deviation / (scores["rmse"] + _EPSILON), _USES)
    lead = f"{name}: {use}, from {lab_range}"
    half = np.median((outcome.assessment.high - outcome.assessment.low)[rows, i]) / 2
    text = [f"The typical error (RMSE) is {number(scores['rmse'])}, and a usual interval is ±{number(half)}."]
    if np.isfinite(batch_rmse := scores.get("batch_rmse", np.nan)):
        batch = outcome.references.batch_column
        new_use = _use(deviation / max(batch_rmse, scores["rmse"] + _EPSILON), _USES)
        if new_use != use:
            lead += f"; with a new {batch}, {new_use}"
        text.append(f"With a new {batch}, expect an error of {number(batch_rmse)}.")
    if given < _OFTEN_WITHHELD:
        text.append(f"Only {percent(given)} of the rows get a value.")
    if _falls_short(scores["coverage"], coverage, scores["samples"]):
        text.append(
            f"Do not rely on the intervals: they held {percent(scores['coverage'])}, not {percent(coverage)}."
        )
    if hidden := _hidden(scores, subsets, use):
        column, own_use, table = hidden
        if own_use != use:
            lead += f"; within one {column}, {own_use}"
        ends = [f"{row.r2:.2f} ({row.subset})" for row in table.iloc[[0, -1]].itertuples()]
        text.append(f"R2 is {number(scores['r2'])} pooled, but {ends[0]} to {ends[1]} within one {column}.")
    text += _weak_subsets(scores, subsets, coverage)
    return f"{lead}.", text


def _hidden(
    scores: Scores, subsets: dict[str, pd.DataFrame], use: str
) -> tuple[str, str, pd.DataFrame] | None:
    """A column whose subsets the pooled R2 hides: its name, the use within one, and their scores by R2.

    The first that lowers the use is taken, or else the first with a subset far under it (under 0, if small).
    """
    found = []
    for column, table in subsets.items():
        table = table[np.isfinite(table.r2)].sort_values("r2")
        if len(table) < 2:
            continue
        within = _pooled_within(table)
        own_use = _use((1 - within) ** -0.5, _USES)
        if own_use != use and within < scores["r2"] - _HIDDEN:
            return column, own_use, table
        least = np.where(table.samples < _FEW_SAMPLES, 0, scores["r2"] - 2 * _HIDDEN)
        if (table.r2 < least).any():
            found.append((column, use, table))
    return found[0] if found else None


def _pooled_within(table: pd.DataFrame) -> float:
    """R2 against each subset's own mean."""
    squares = table.n * table.rmse**2
    return float(1 - squares.sum() / ((squares / (1 - table.r2)).sum() + _EPSILON))


def _weak_subsets(scores: Scores, subsets: dict[str, pd.DataFrame], coverage: float) -> list[str]:
    worse = []
    missed = []
    for column, table in subsets.items():
        for row in table.sort_values("rmse", ascending=False).itertuples():
            chance = 1 + _STANDARD_ERRORS / np.sqrt(2 * row.samples)
            if row.rmse > max(_WORSE, chance) * scores["rmse"]:
                worse.append(f"{column} {row.subset} ({number(row.rmse)})")
            if _falls_short(row.coverage, coverage, row.samples):
                missed.append(f"{column} {row.subset} ({percent(row.coverage)})")
    openings = {"The error is larger for": worse, "The intervals held too few lab values for": missed}
    return [f"{opening} {listing(names, 3)}." for opening, names in openings.items() if names]


def _falls_short(found: float, promised: float, samples: int) -> bool:
    """By enough to matter, and by more than chance: the normal approximation to the binomial test."""
    chance = _STANDARD_ERRORS * np.sqrt(promised * (1 - promised) / samples)
    return bool(found < promised - max(_SHORTFALL, chance))


def _label(outcome: Outcome, scores: Scores, subsets: dict[str, pd.DataFrame]) -> tuple[str, list[str]]:
    classes = outcome.taught
    labels = np.asarray(outcome.references.labels)
    others = labels >= len(classes)
    text = []
    if not others.all():
        whose = "rows of its own classes" if others.any() else "rows"
        text.append(f"It accepts {percent(share(outcome.accepted[~others]))} of the {whose}.")
    if others.any():
        text.append(
            f"It wrongly accepts {outcome.accepted[others].sum()} of {others.sum()} rows of other classes."
        )
    if len(classes) == 1:
        if not others.any():
            text.append(
                "These rows cannot show how often it accepts something else: test it on likely substitutes."
            )
        return f"label: checks whether a sample is {classes[0]}.", text
    accuracy = scores["accuracy_accepted"]
    if np.isnan(accuracy):
        return "label: not fit for use.", text
    text.append(f"Of the labels that it gives, {percent(accuracy)} are right.")
    rows = outcome.scored_labels & ~others
    hits = pd.Series((outcome.predicted_labels == labels)[rows]).groupby(labels[rows]).mean().sort_values()
    if weak := [f"{classes[code]} ({percent(hit)})" for code, hit in hits[hits < min(_LABEL_USES)].items()]:
        text.append(f"Least often named rightly: {listing(weak, 3)}.")
    worse = [
        f"{column} {row.subset} ({percent(row.accuracy)})"
        for column, table in subsets.items()
        for row in table.sort_values("accuracy").itertuples()
        if _falls_short(row.accuracy, scores["accuracy"], row.samples)
    ]
    if worse:
        text.append(f"It is right less often for {listing(worse, 3)}.")
    text.append(f"The classes are {listing(classes, 5)}.")
    return f"label: {_use(accuracy, _LABEL_USES)}, among {len(classes)} classes.", text
