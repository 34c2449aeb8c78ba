"""The charts of one model's part of a log, and what each calls for."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import listing
from nutrispec.wording import command
from nutrispec.workflows.maintain import HIGH, SCATTER, alarm_starts, chart_errors, cumulative_sum

ACT = "act"
WATCH = "watch"
FINE = "fine"
TOO_FEW = "too few samples"
REPLACED = "model replaced"

LAB = "lab values"
CHECK = "check sample"
SPECIFICATION = "specification"
REFUSALS = "refusals"
SHIFT = "shift"
LABELS = "labels"

OUTSIDE = "outside"
UNCERTAIN = "uncertain"
WITHIN = "within"
NO_RESULT = "no result"

RECENT = 20  # samples: enough to find a bias of one SEP
_FEWEST = 5  # lab values; no alarm can start much sooner
_ONLY_BIAS = 1.5  # times the expected SEP; with more scatter, a correction would mend little
_GROSS = 4.0  # SEP: one error this large is more likely a slip than chance
# The allowance and the limit of a sum of flags (Reynolds and Stoumbos, J. Qual. Technol. 31, 1999).
_REFUSALS = (0.3, 4.0)  # midway from the 15% of a sound day to 50%; six refusals in a row pass the limit
_SHIFT = (0.5, 5.0)  # most samples must have moved
_LABELS = (0.15, 3.0)  # beyond the stated chance of a wrong label; four wrong in a row pass the limit
_BASELINE = 5  # runs of a check sample that set its level
_LEAST_UNIT = 0.5  # SEP: a check sample repeats so well that it would show drifts too small to matter
_UNIT_PER_DEVIATION = 1.5  # leaves room for the error of a level from so few runs
_MEDIAN_STEP = 0.954  # between two normal values, in standard deviations
CHECK_LIMIT = 3.0  # units, for one run: Shewhart's


@dataclass(frozen=True, eq=False)
class Finding:
    chart: str
    subject: str
    status: str
    finding: str
    points: pd.DataFrame  # in time order, with `time`, `id` and `alarm`
    action: str = ""
    figures: dict[str, float] = field(default_factory=dict)

    def row(self) -> dict[str, Any]:
        starts = self.points.time[alarm_starts(self.points.alarm)]
        stands = len(starts) and self.points.alarm.iloc[-1] != ""
        return {
            "chart": self.chart,
            "subject": self.subject,
            "status": self.status,
            "finding": self.finding,
            "action": self.action,
            "samples": len(self.points),
            "alarms": len(starts),
            "since": f"{starts.iloc[-1]:%Y-%m-%d %H:%M}" if stands else "",
        } | self.figures


def against_lab(target: str, results: pd.DataFrame) -> Finding:
    """A sample counts once, at its first scan, however often it was scanned."""
    means = {"time": "first", "value": "mean", "reference": "mean"}
    points = results.dropna(subset=["value", "reference"]).groupby("id", sort=False).agg(means).reset_index()
    points["error"] = points.value - points.reference
    sep = float(results.sep.iloc[0])
    points = points.join(chart_errors(points.error.to_numpy(float), sep))
    recent = points.tail(RECENT)
    bias = recent.error.mean()
    figures = {"bias": bias, "sep": recent.error.std(), "expected_sep": sep}
    if len(points) < _FEWEST and not (points.alarm != "").any():
        advice = f"Send samples to the lab; {command('suggest')} picks them."
        return Finding(
            LAB, target, TOO_FEW, f"{len(points)} results have a lab value", points, advice, figures
        )
    found = (
        f"the last {len(recent)} samples have a bias of {bias:+.3g} and an SEP of {figures['sep']:.3g}, "
        f"where {sep:.3g} is expected"
    )
    if alarm := points.alarm.iloc[-1]:
        is_offset = alarm != SCATTER and figures["sep"] < _ONLY_BIAS * sep
        cure = f"run {command('correct')} on recent samples" if is_offset else "train again with such samples"
        advice = f"Check the instrument and the lab. If both are sound, {cure}."
        return Finding(LAB, target, ACT, f"it {alarm}{_extent(points)}; {found}", points, advice, figures)
    if len(gross := recent.id[recent.error.abs() > _GROSS * sep]):
        found = f"over {_GROSS:g} SEP from the lab value: {listing(gross)}"
        return Finding(LAB, target, WATCH, found, points, "Scan and analyse those samples again.", figures)
    return Finding(LAB, target, FINE, found + _earlier(points), points, "", figures)


def _extent(points: pd.DataFrame) -> str:
    """The size of a bias that stands, over the samples since its sum left 0."""
    if (alarm := points.alarm.iloc[-1]) == SCATTER:
        return ""
    sums = points.sum_high if alarm == HIGH else points.sum_low
    since = points[(sums > 0)[::-1].cummin()[::-1]]
    return f", by {abs(since.error.mean()):.3g} over the {len(since)} samples from {since.id.iloc[0]} on"


def check_sample(name: str, target: str, results: pd.DataFrame) -> Finding:
    """Each run against the mean of the first ones. The scatter comes from steps, which a drift does not swell."""
    runs = results.groupby("run").agg({"time": "first", "id": "first", "value": "mean"})
    points = runs.dropna(subset="value").reset_index(drop=True)
    subject = f"{name}: {target}"
    advice = "Scan it again. If that agrees, check the instrument, and whether the sample has aged."
    if np.isnan(runs.value.iloc[-1]):
        return Finding(CHECK, subject, ACT, "its last scan gave no result", points.assign(alarm=""), advice)
    if len(points) < 3:
        return Finding(CHECK, subject, TOO_FEW, "it has under 3 runs", points.assign(alarm=""))
    level = points.value.head(min(_BASELINE, len(points) - 1)).mean()
    deviation = points.value[:-1].diff().abs().median() / _MEDIAN_STEP
    unit = max(_LEAST_UNIT * results.sep.iloc[0], _UNIT_PER_DEVIATION * deviation)
    moves = (points.value - level).to_numpy()
    points = points.join(chart_errors(moves, unit))
    points.loc[(points.alarm == "") & (np.abs(moves) > CHECK_LIMIT * unit), "alarm"] = "is past its limit"
    figures = {"bias": moves[-1], "level": level, "limit": CHECK_LIMIT * unit}
    found = f"its last run is {moves[-1]:+.3g} from its first level of {level:.4g}"
    if alarm := points.alarm.iloc[-1]:
        return Finding(CHECK, subject, ACT, f"it {alarm}: {found}", points, advice, figures)
    return Finding(CHECK, subject, FINE, found + _earlier(points), points, "", figures)


def conformity(results: pd.DataFrame, lowest: float, highest: float) -> np.ndarray:
    """Only a whole interval decides: guarded acceptance and guarded rejection, as in JCGM 106:2012."""
    outside = (results.high < lowest) | (results.low > highest)
    within = (results.low >= lowest) & (results.high <= highest)
    return np.select([results.value.isna(), outside, within], [NO_RESULT, OUTSIDE, WITHIN], UNCERTAIN)


def specification(target: str, results: pd.DataFrame, lowest: float, highest: float) -> Finding:
    """The status is that of the last day, or one bad lot would stand for ever."""
    counts = results.specification.value_counts()
    found = ", ".join(f"{counts.get(kind, 0)} {kind}" for kind in (OUTSIDE, UNCERTAIN, WITHIN))
    found += f", {counts[NO_RESULT]} with no result" if NO_RESULT in counts else ""
    points = results.assign(alarm="")
    figures = {"lowest": lowest, "highest": highest}
    last = results[results.time >= results.time.max().normalize()]
    for kinds, status, advice in (
        ([OUTSIDE], ACT, "Hold these lots: their whole interval is outside the limits."),
        ([UNCERTAIN, NO_RESULT], WATCH, "Have the lab decide these: the scan cannot."),
    ):
        if len(ids := last.id[last.specification.isin(kinds)].unique()):
            found += f"; {kinds[0]} on the last day: {listing(ids)}"
            return Finding(SPECIFICATION, target, status, found, points, advice, figures)
    return Finding(SPECIFICATION, target, FINE, found, points, "", figures)


def refusals(scans: pd.DataFrame) -> Finding:
    points = _flag_chart(scans, ~scans.accepted, *_REFUSALS, "many refusals")
    found = _counted(points, "were refused")
    status = ACT if points.alarm.iloc[-1] else WATCH if points.share.iloc[-1] > 0.5 else FINE
    if status == FINE:
        return Finding(REFUSALS, "", FINE, found + _earlier(points), points)
    reason = scans.reason[~scans.accepted].tail(RECENT).mode()[0]
    advice = "Check the instrument and the product. If both are sound, train again with such samples."
    return Finding(REFUSALS, "", status, f"{found}, most as: {reason}", points, advice)


def shift(accepted: pd.DataFrame) -> Finding:
    """Wider intervals already allow for a shift, so it calls for lab values and stops nothing."""
    points = _flag_chart(accepted, accepted.widened != "", *_SHIFT, "shifted")
    found = _counted(points, "had wider intervals")
    if not points.alarm.iloc[-1]:
        return Finding(SHIFT, "", FINE, found + _earlier(points), points)
    cause = accepted.widened[accepted.widened != ""].tail(RECENT).mode()[0]
    advice = f"Send more samples to the lab. To narrow the intervals, run {command('transfer')}."
    return Finding(SHIFT, "", WATCH, f"{found}, most as: {cause}", points, advice)


def labels(known: pd.DataFrame) -> Finding:
    """For accepted scans that have the lab's label in `reference`."""
    wrong = known.label.str.casefold() != known.reference.str.casefold()
    allowance, limit = _LABELS
    doubt = (1 - known.confidence.fillna(1)).groupby(known.run).mean().to_numpy()
    if known.label.nunique() == 1:  # for a conformity model, the confidence is a p-value
        doubt = np.zeros_like(doubt)
    points = _flag_chart(known, wrong, allowance + doubt, limit, "many wrong labels")
    found = _counted(points, "had a wrong label")
    if not points.alarm.iloc[-1]:
        return Finding(LABELS, "", FINE, found + _earlier(points), points)
    return Finding(
        LABELS, "", ACT, found, points, "Do not rely on the labels. Train again with such samples."
    )


def _flag_chart(
    scans: pd.DataFrame, flags: pd.Series, allowance: float | np.ndarray, limit: float, name: str
) -> pd.DataFrame:
    means = {"time": "first", "id": "first", "flag": "mean"}
    points = scans.assign(flag=flags).groupby("run").agg(means).reset_index(drop=True)
    alarms = cumulative_sum(points.flag.to_numpy() - allowance, limit)[1]
    share = points.flag.rolling(RECENT, min_periods=1).mean()
    return points.assign(share=share, alarm=np.where(alarms, name, ""))


def _counted(points: pd.DataFrame, what: str) -> str:
    recent = points.flag.tail(RECENT)
    return f"{recent.sum():.0f} of the last {len(recent)} samples {what}"


def _earlier(points: pd.DataFrame) -> str:
    alarmed = points.time[points.alarm != ""]
    return f"; an alarm ended on {alarmed.iloc[-1]:%Y-%m-%d}" if len(alarmed) else ""
