"""Whether the results in a log can still be relied on, and what to do if not."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.outputs import notebook_html
from nutrispec.progress import note
from nutrispec.wording import option
from nutrispec.workflows.routine import findings
from nutrispec.workflows.routine.findings import ACT, FINE, LAB, LABELS, REPLACED, TOO_FEW, WATCH, Finding
from nutrispec.workflows.routine.lab_join import lab_values_of, reused_ids, target_named
from nutrispec.workflows.routine.log_reading import Log, read_log

Limits = Mapping[str, tuple[float | None, float | None]]

_CHECK_NAME = re.compile(r"(?<![a-z])(check|qc|control)(?![a-z])|checksample", re.IGNORECASE)
_WORST_FIRST = (ACT, WATCH, TOO_FEW, FINE, REPLACED)


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    """The state of a log.

    Attributes
    ----------
    verdict : str
        "act", "watch" or "fine": the worst status of a model that is still in use.
    findings : DataFrame
        One row a chart, worst first: `model`, `chart`, `subject`, `status`, `finding`, `action` and figures.
    results : DataFrame
        One row for each scan and target, in time order, with the lab's `reference`, the `error`, the `alarm`
        that stood, and `specification`: "within", "uncertain", "outside" or "no result".
    scans : DataFrame
        One row a scan, with `accepted`, `reason` and `widened`.
    charts : dict of str to list of Finding
        By model: each chart with its points.
    remarks : tuple of str
        What weakens the verdict.
    """

    findings: pd.DataFrame
    results: pd.DataFrame
    scans: pd.DataFrame
    charts: dict[str, list[Finding]]
    remarks: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        return next((status for status in (ACT, WATCH) if (self.findings.status == status).any()), FINE)

    @property
    def advice(self) -> list[str]:
        """A sentence for each chart that calls for something."""
        return [
            f"{row.chart.capitalize()}{f' ({row.subject})' * bool(row.subject)}: {row.finding}. {row.action}"
            for row in self.findings[self.findings.action != ""].itertuples()
        ]

    def __repr__(self) -> str:
        return f"<Monitoring of {len(self.scans)} scans by {listing(self.charts, 3)}: {self.verdict}>"

    def _repr_html_(self) -> str:
        table = self.findings[["model", "chart", "subject", "status", "finding", "action"]]
        return notebook_html(" ".join([f"Verdict: {self.verdict}.", *self.remarks]), table)


def monitor(
    log: str | Path | pd.DataFrame,
    *,
    references: str | Path | pd.DataFrame | None = None,
    targets: Mapping[str, str] | None = None,
    limits: Limits | None = None,
    check: str | Sequence[str] = (),
    since: str | datetime.date | None = None,
) -> Monitoring:
    """Chart a log of predictions, and say when to act. Each model in it has its own charts.

    Parameters
    ----------
    log : path or DataFrame
        A log that `log_predictions`, ``predict --log`` or ``serve --log`` wrote.
    references : path or DataFrame, optional
        The lab values that have arrived so far, joined by id.
    targets : mapping of str to str, optional
        The lab column for a target, or for "label", as for `validate`.
    limits : mapping of str to (float or None, float or None), optional
        A target's specification, in its own unit, such as ``{"fat_pct": (3.2, None)}``.
    check : str or sequence of str, optional
        The ids of check samples. By default, recurring ids with the word "check", "control" or "QC".
    since : str or date, optional
        Leave out the rows before this day, such as "2026-03-01".

    Returns
    -------
    Monitoring

    Raises
    ------
    InputError
        If the log or the lab values cannot be read, or a name is not in the log.
    """
    read = read_log(log, _first_day(since))
    checks = _check_ids(read.scans, [check] if isinstance(check, str) else check)
    bounds = {target_named(name, read): _bounds(name, *pair) for name, pair in (limits or {}).items()}
    scans = read.scans.assign(reference="")
    results = read.results.assign(reference=np.nan, specification="")
    is_routine = ~results.id.isin(checks)
    remarks = []
    if references is not None:
        results["reference"], scans["reference"] = lab_values_of(read, references, targets or {})
        reused, remark = reused_ids(results[is_routine & results.reference.notna()])
        results.loc[results.id.isin(reused), "reference"] = np.nan
        remarks += [remark] * bool(reused)
    for name, pair in bounds.items():
        rows = is_routine & (results.target == name)
        results.loc[rows, "specification"] = findings.conformity(results[rows], *pair)

    charts = {}
    replaced = _replaced(read)
    for model, own in scans.groupby("model", sort=False):
        part = Log(own, results[results.model == model])
        charts[model] = [
            _closed(found, scans.time.max()) if model in replaced else found
            for found in _charts(part, checks, bounds)
        ]
    table = pd.DataFrame([{"model": model} | found.row() for model in charts for found in charts[model]])
    table = table.sort_values("status", key=lambda column: column.map(_WORST_FIRST.index), kind="stable")
    if not (table.chart.isin([LAB, LABELS]) & ~table.status.isin([TOO_FEW, REPLACED])).any():
        remarks.append(
            f"Accuracy is untested: give the lab values of 5 or more samples with {option('references')}."
        )
    for remark in remarks:
        note(remark)
    return Monitoring(
        table.reset_index(drop=True),
        _with_alarms(results, charts),
        scans[["time", "model", "id", "accepted", "reason", "widened"]].reset_index(drop=True),
        charts,
        tuple(remarks),
    )


def _charts(log: Log, checks: list[str], bounds: dict[str, tuple[float, float]]) -> Iterator[Finding]:
    """For the rows of one model."""
    for target, rows in log.results.groupby("target", sort=False):
        routine = rows[~rows.id.isin(checks)]
        if routine.reference.notna().any():
            yield findings.against_lab(target, routine)
        if target in bounds and len(routine):
            yield findings.specification(target, routine, *bounds[target])
        for name, runs in rows[rows.id.isin(checks)].groupby("id", sort=False):
            if rows.value.notna().any():  # or else the model withholds this target
                yield findings.check_sample(name, target, runs)
    accepted = log.scans[log.scans.accepted]
    if len(known := accepted[(accepted.label != "") & (accepted.reference != "")]):
        yield findings.labels(known)
    yield findings.refusals(log.scans)
    if len(accepted) and len(log.results):
        yield findings.shift(accepted)


def _replaced(log: Log) -> set[str]:
    """The models after whose last scan another, with all of their targets, had its first."""
    runs = log.scans.groupby("model").run
    targets = log.results.groupby("model").target.agg(frozenset)
    gives = {model: targets.get(model, frozenset({"label"})) for model in runs.groups}
    return {
        old
        for old, last in runs.max().items()
        for new, first in runs.min().items()
        if first > last and gives[old] <= gives[new]
    }


def _closed(found: Finding, end: pd.Timestamp) -> Finding:
    """A replaced model calls for nothing, but a lot that it found outside the limits today still does."""
    if found.chart == findings.SPECIFICATION and found.action and found.points.time.max() >= end.normalize():
        return found
    return replace(found, status=REPLACED, action="")


def _with_alarms(results: pd.DataFrame, charts: dict[str, list[Finding]]) -> pd.DataFrame:
    alarms = {
        (model, found.subject, name): alarm
        for model in charts
        for found in charts[model]
        if found.chart == LAB
        for name, alarm in zip(found.points.id, found.points.alarm, strict=True)
    }
    keys = zip(results.model, results.target, results.id, strict=True)
    table = results.assign(
        error=results.value - results.reference, alarm=[alarms.get(key, "") for key in keys]
    )
    first = ["time", "model", "id", "target", "value", "low", "high"]
    return table[[*first, "specification", "reference", "error", "alarm"]]


def _check_ids(scans: pd.DataFrame, given: Sequence[str]) -> list[str]:
    runs = scans.groupby("id", sort=False).run.nunique()
    if not given:
        found = [name for name in runs.index[runs > 1] if _CHECK_NAME.search(name)]
        if found:
            note(f"Followed as check samples: {listing(found)}. Name others with {option('check')}.")
        return found
    folded = runs.index.str.casefold()
    for name in given:
        if name.casefold() not in folded:
            raise InputError(f"The log has no sample '{name}'. {suggestion(name, runs.index[runs > 1])}")
    return runs.index[folded.isin([name.casefold() for name in given])].tolist()


def _bounds(name: str, lowest: float | None, highest: float | None) -> tuple[float, float]:
    low = -math.inf if lowest is None else float(lowest)
    high = math.inf if highest is None else float(highest)
    if not low < high or (lowest is None and highest is None):
        raise InputError(
            f"The limits of {name} are {lowest} and {highest}. Give one or both, the lower first."
        )
    return low, high


def _first_day(since: str | datetime.date | None) -> pd.Timestamp | None:
    try:
        return (
            None
            if since is None
            else pd.Timestamp(datetime.datetime.fromisoformat(str(since))).tz_localize(None)
        )
    except ValueError as error:
        raise InputError(f"{option('since')} takes a day such as 2026-03-01; found '{since}'.") from error
