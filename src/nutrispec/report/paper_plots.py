"""The plots of the NIR paper: its Figures 2 to 7."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd

from nutrispec.model import Outcome
from nutrispec.numerics import SIGNIFICANCE, WORST_SHARE
from nutrispec.report.charts import (
    GREY,
    ORANGE,
    SERIES,
    Axis,
    Bars,
    Chart,
    Diagonal,
    Line,
    Mark,
    Points,
    Rule,
)
from nutrispec.workflows.evaluation import ALL, OWN_RULE, errors_of, selections

_BOX_PITCH = 30  # pixels from one box to the next
_BINS = 20
_BIN_WIDTH = 11  # pixels: so many bins then fit across a phone


def worst_errors(outcome: Outcome) -> list[Chart]:
    """U for the best and worst scans, U against error, and the worst scans in the calorie distribution."""
    rule = outcome.references.panel.energy
    error = errors_of(outcome).row_error
    assert rule is not None
    known = np.isfinite(error)
    error = error[known]
    u = np.asarray(outcome.assessment.energy_mismatch)[known]
    energy = rule.stated(outcome.references.values[known])
    best = error <= np.quantile(error, WORST_SHARE)
    worst = error >= np.quantile(error, 1 - WORST_SHARE)
    measured = np.isfinite(energy)
    edges = np.histogram_bin_edges(energy[measured], _BINS)
    centres = (edges[1:] + edges[:-1]) / 2
    histograms = [
        Bars(centres, 0, np.histogram(energy[rows], edges)[0], _BIN_WIDTH, colour=colour, name=name)
        for name, rows, colour in (("all scans", measured, GREY), ("worst 30%", measured & worst, ORANGE))
    ]
    u_axis = Axis("U", scale="log")
    points = Points(u, error, outcome.ids[known])
    return [
        _boxes("U of the best and worst scans", u_axis, {"best 30%": u[best], "worst 30%": u[worst]}),
        Chart("Error against U", u_axis, Axis("a scan's error, z", scale="log"), [points]),
        Chart(
            "Where the worst lie", Axis("reference energy, kcal"), Axis("scans", 0, whole=True), histograms
        ),
    ]


def sweep(table: pd.DataFrame, thresholds: pd.DataFrame | None) -> list[Chart]:
    chosen = [] if thresholds is None else [Rule(x=at) for at in thresholds.threshold.dropna()]
    axis = Axis("threshold of U", scale="log")
    acceptance = Line(table.threshold, 100 * table.acceptance)
    p_value = Line(table.threshold, table.p_value.clip(lower=1e-6))
    level = Rule(y=SIGNIFICANCE, colour=ORANGE, name=f"p = {SIGNIFICANCE}")
    return [
        Chart("Acceptance", axis, Axis("accepted, %", 0, 102), [*chosen, acceptance]),
        Chart("Agreement with 4/4/9", axis, Axis("p-value", scale="log"), [*chosen, level, p_value]),
    ]


def predicted_against_true(outcomes: Mapping[str, Outcome]) -> list[Chart]:
    """One chart a method, all on the same axes."""
    points: dict[str, list[Mark]] = {}
    for name, outcome in outcomes.items():
        errors = errors_of(outcome)
        kept = selections(name, outcome)
        accepted = kept.get(OWN_RULE, kept[ALL])
        true = errors.z_scores(errors.reference).T
        predicted = errors.z_scores(errors.predicted).T
        points[name] = []
        for target, x, y, colour in zip(outcome.references.panel.names, true, predicted, cycle(SERIES)):
            points[name] += [
                Points(x[accepted], y[accepted], outcome.ids[accepted], 2, colour=colour, name=target),
                Points(x[~accepted], y[~accepted], outcome.ids[~accepted], hollow=True, colour=colour),
            ]
    heights = np.concatenate([mark.extent()[1] for marks in points.values() for mark in marks])
    shared = Axis("").fit(heights)
    axis = Axis("predicted", shared.start, shared.end)
    return [Chart(name, Axis("true"), axis, [Diagonal(), *marks]) for name, marks in points.items()]


def percentage_errors(outcomes: Mapping[str, Outcome]) -> Chart:
    boxes = {}
    for name, outcome in outcomes.items():
        percentages = errors_of(outcome).percentages
        kept = selections(name, outcome)
        for label, selection in ((name, ALL), (f"{name}*", OWN_RULE)):
            if selection in kept:
                boxes[label] = percentages[kept[selection]]
    return _boxes("By method", Axis("percentage error", scale="signed log"), boxes, wide=True)


def _boxes(title: str, axis: Axis, sets: Mapping[str, np.ndarray], wide: bool = False) -> Chart:
    """Box plots, one under another, with whiskers to the 5th and 95th percentiles."""
    marks: list[Mark] = [Rule(x=0)]
    for row, values in enumerate(sets.values()):
        values = values[np.isfinite(values)]
        if values.size:
            least, low, median, high, most = np.quantile(values, [0.05, 0.25, 0.5, 0.75, 0.95])
            marks += [
                Points(values[(values < least) | (values > most)], -row, radius=1.5, colour=GREY),
                Bars(-row, least, most, horizontal=True),
                Bars(-row, low, high, _BOX_PITCH / 2, 0.4, horizontal=True),
                Bars(median, -row - 0.25, -row + 0.25, 2, colour=ORANGE),
            ]
    names = Axis("", 0.5 - len(sets), 0.5, ticks={-row: name for row, name in enumerate(sets)})
    return Chart(title, axis, names, marks, wide, height=_BOX_PITCH * len(sets))
