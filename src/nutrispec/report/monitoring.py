"""The report and result files of `monitor`."""

from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.outputs import Kind
from nutrispec.report.charts import BLUE, GOLD, ORANGE, Axis, Bars, Chart, Line, Mark, Points, Rule
from nutrispec.report.folder import write_results
from nutrispec.report.outcome import counted, shown
from nutrispec.report.page import Bullets, Item, Section
from nutrispec.workflows.maintain import LIMIT, RULES
from nutrispec.workflows.routine import (
    CHECK,
    LAB,
    LABELS,
    OUTSIDE,
    RECENT,
    REFUSALS,
    REPLACED,
    SHIFT,
    SPECIFICATION,
    UNCERTAIN,
    Finding,
    Monitoring,
)

_TICKS = 3  # dates that fit under a chart on a phone
_SHARES = {REFUSALS: "Refused", SHIFT: "With wider intervals", LABELS: "Wrong label"}
_RESULTS = (
    "Each result with its interval. With limits, a result is within or outside them only if its whole interval is. "
    "Otherwise it is uncertain, and the lab must decide."
)
_LAB = f"Error is result minus lab value, in the order of scanning. {RULES}"
_CHECK = "Each run against the mean of the first five. One run past a limit, or a lasting drift, is an alarm."
_FLAGS = (
    f"The share of the last {RECENT} samples. Intervals are wider where scans differ from the training scans."
)


def write_monitoring(monitoring: Monitoring, folder: str | Path) -> None:
    """Write report.html, findings.csv and results.csv.

    Parameters
    ----------
    monitoring : Monitoring
        The result of `monitor`.
    folder : path
        Made if absent. Only the files of an earlier monitoring are replaced.
    """
    models = list(monitoring.charts)[::-1]
    replaced = set(monitoring.findings.model[monitoring.findings.status == REPLACED])
    current = [model for model in models if model not in replaced]
    sections = [_opening(monitoring)]
    for model in current:
        suffix = f", model {model}" * (len(current) > 1)
        sections += [Section(part.title + suffix, part.items) for part in _sections(monitoring, model)]
    earlier = [
        Section(f"Model {model}", [item for part in _sections(monitoring, model) for item in part.items])
        for model in models
        if model in replaced
    ]
    sections.append(Section("Replaced models", earlier))
    times = monitoring.scans.time
    byline = (
        f"{counted(len(times), 'scan')} from {times.min():%Y-%m-%d} to {times.max():%Y-%m-%d}. "
        f"In use: model {', '.join(current)}."
    )
    files = {"findings.csv": monitoring.findings, "results.csv": monitoring.results}
    write_results(folder, files, Kind.MONITORING, "Monitoring report", sections, byline)


def _opening(monitoring: Monitoring) -> Section:
    calls = monitoring.findings.status[monitoring.findings.action != ""]
    lines = [(f"{status.capitalize()}.", text) for status, text in zip(calls, monitoring.advice, strict=True)]
    table = shown(monitoring.findings, ["chart", "subject", "status", "finding", "since", "samples", "model"])
    items: list[Item] = [Bullets(lines) if lines else "No chart calls for anything.", *monitoring.remarks]
    return Section(f"Verdict: {monitoring.verdict}", [*items, Section("Every chart's state", [table])])


def _sections(monitoring: Monitoring, model: str) -> list[Section]:
    charts = [found for found in monitoring.charts[model] if len(found.points)]
    results = monitoring.results[monitoring.results.model == model]
    checks = [found for found in charts if found.chart == CHECK]
    results = results[~results.id.isin([name for found in checks for name in found.points.id])]
    limits = {found.subject: found.figures for found in charts if found.chart == SPECIFICATION}
    plots: list[Item] = [
        _results_chart(target, rows, limits.get(target, {}))
        for target, rows in results.groupby("target", sort=False)
        if rows.value.notna().any()
    ]
    flagged = results[results.specification.isin([OUTSIDE, UNCERTAIN])][::-1]
    if len(flagged):
        table = _dated(flagged[["id", "target", "specification", "value", "low", "high", "time"]])
        plots.append(
            Section(f"{counted(len(flagged), 'result')} outside or uncertain, newest first", [table])
        )
    shares: list[Item] = [_share_chart(found) for found in charts if found.chart in _SHARES]
    scans = monitoring.scans
    if len(refused := scans[(scans.model == model) & ~scans.accepted][::-1]):
        table = _dated(refused[["id", "reason", "time"]])
        shares.append(Section(f"{counted(len(refused), 'refused scan')}, newest first", [table]))
    lab = [chart for found in charts if found.chart == LAB for chart in _lab_charts(found)]
    parts = (
        ("Against the lab", _LAB, lab),
        ("Check sample", _CHECK, [_check_chart(found) for found in checks]),
        ("Results", _RESULTS, plots),
        ("Refusals and shift", _FLAGS, shares),
    )
    return [Section(title, [text, *items]) for title, text, items in parts if items]


def _dated(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(time=table.time.dt.strftime("%Y-%m-%d %H:%M"))


def _over_time(title: str, label: str, points: pd.DataFrame, marks: list[Mark], share: bool = False) -> Chart:
    """Samples stand evenly spaced, in order, since a day's samples often share one time."""
    times = points.time
    form = "%H:%M" if times.min().date() == times.max().date() else "%Y-%m-%d"
    places = (np.arange(_TICKS) + 0.5) / _TICKS * (len(points) - 1)
    ticks = {place + 1: times.iloc[round(place)].strftime(form) for place in places.tolist()}
    across = Axis(f"{len(points):,} in time order", ticks=ticks)
    return Chart(title, across, Axis(label, low=0, high=100) if share else Axis(label), marks, height=170)


def _marked(points: pd.DataFrame, values: pd.Series, kinds: dict[str, tuple[pd.Series, str]]) -> list[Mark]:
    """Points in blue, but for each kind's, which get its colour and its name."""
    order = np.arange(1, len(points) + 1)
    plain = ~np.any([rows for rows, _ in kinds.values()], axis=0)
    radius = 3 if len(points) < 100 else 2
    return [
        Points(order[rows], values[rows], points.id[rows].to_numpy(), radius, colour=colour, name=name)
        for name, (rows, colour) in ({"": (plain, BLUE)} | kinds).items()
        if rows.any()
    ]


def _alarms(points: pd.DataFrame, values: pd.Series) -> list[Mark]:
    return _marked(points, values, {"alarm": (points.alarm != "", ORANGE)})


def _lab_charts(found: Finding) -> list[Chart]:
    points = found.points
    order = np.arange(1, len(points) + 1)
    sep = found.figures["expected_sep"]
    errors: list[Mark] = [Rule(y=0), *(Rule(y=side * sep, dashed=True, name="2 SEP") for side in (-2, 2))]
    sums: list[Mark] = [
        *(Rule(y=side * LIMIT, dashed=True, colour=ORANGE, name="limit") for side in (-1, 1)),
        Line(order, points.sum_high, name="too high"),
        Line(order, -points.sum_low, colour=GOLD, name="too low"),
    ]
    return [
        _over_time(f"{found.subject}: errors", "error", points, errors + _alarms(points, points.error)),
        _over_time(f"{found.subject}: summed errors", "SEP", points, sums),
    ]


def _check_chart(found: Finding) -> Chart:
    marks: list[Mark] = [Line(np.arange(1, len(found.points) + 1), found.points.value, 0.6)]
    if found.figures:
        level = found.figures["level"]
        marks.append(Rule(y=level))
        marks += [
            Rule(y=level + side * found.figures["limit"], dashed=True, name="limit") for side in (-1, 1)
        ]
    return _over_time(
        found.subject, "result", found.points, marks + _alarms(found.points, found.points.value)
    )


def _results_chart(target: str, rows: pd.DataFrame, limits: dict[str, float]) -> Chart:
    marks: list[Mark] = [Bars(np.arange(1, len(rows) + 1), rows.low, rows.high, opacity=0.3)]
    marks += [
        Rule(y=end, dashed=True, colour=ORANGE, name="limit") for end in limits.values() if np.isfinite(end)
    ]
    kinds = {
        kind: (rows.specification == kind, colour) for kind, colour in ((UNCERTAIN, GOLD), (OUTSIDE, ORANGE))
    }
    return _over_time(target, "result", rows, marks + _marked(rows, rows.value, kinds))


def _share_chart(found: Finding) -> Chart:
    points = found.points
    order = np.arange(1, len(points) + 1)
    marks: list[Mark] = [Line(order, 100 * points.share)]
    if (alarm := points.alarm != "").any():
        marks.append(Line(order, 100 * points.share.where(alarm), 2.5, colour=ORANGE, name="alarm"))
    return _over_time(_SHARES[found.chart], "%", points, marks, share=True)
