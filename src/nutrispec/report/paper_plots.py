"""The plots of the NIR paper: its Figures 2 to 7."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from nutrispec.model.record import Outcome
from nutrispec.numerics.paper_metrics import WORST_SHARE
from nutrispec.numerics.rows import even_sample
from nutrispec.numerics.threshold_sweep import SIGNIFICANCE
from nutrispec.report.page import BLUE, GREY, ORANGE, new_figure
from nutrispec.workflows.evaluation.paper_study import ALL, OWN_RULE, errors_of, selections

_MOST_POINTS = 1500
_BOXES = {
    "whis": (5, 95),
    "medianprops": {"color": BLUE},
    "flierprops": {"marker": "+", "markersize": 4, "markeredgecolor": GREY},
}


def worst_errors(outcome: Outcome) -> Figure:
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
    figure, ((boxes, scatter, histogram),) = new_figure(1, 3)
    boxes.boxplot([u[best], u[worst]], tick_labels=["best 30%", "worst 30%"], widths=0.5, **_BOXES)
    boxes.set(ylabel="U", yscale="log")
    some = even_sample(len(u), _MOST_POINTS)
    scatter.loglog(u[some], error[some], ".", color=BLUE, markersize=4)
    scatter.set(xlabel="U", ylabel="a scan's error, z")
    measured = np.isfinite(energy)
    bins = np.histogram_bin_edges(energy[measured], 20)
    histogram.hist(energy[measured], bins, color=GREY, alpha=0.5, label="all scans")
    histogram.hist(energy[measured & worst], bins, color=ORANGE, label="worst 30%")
    histogram.set(xlabel="reference energy, kcal", ylabel="scans")
    histogram.legend(frameon=False, fontsize=8)
    _plain_numbers(boxes.yaxis, scatter.xaxis, scatter.yaxis)
    return figure


def sweep(table: pd.DataFrame, thresholds: pd.DataFrame | None) -> Figure:
    figure, ((acceptance, p_value),) = new_figure(1, 2, width=5.4)
    acceptance.plot(table.threshold, 100 * table.acceptance, color=BLUE)
    acceptance.set(ylabel="accepted, %", ylim=(0, 102))
    p_value.plot(table.threshold, table.p_value.clip(lower=1e-6), color=BLUE)
    p_value.axhline(SIGNIFICANCE, color=ORANGE, linewidth=1, label=f"p = {SIGNIFICANCE}")
    p_value.set(ylabel="p-value", yscale="log")
    p_value.legend(frameon=False, fontsize=8)
    for panel in (acceptance, p_value):
        panel.set(xlabel="threshold of U", xscale="log")
        for threshold in () if thresholds is None else thresholds.threshold.dropna():
            panel.axvline(threshold, color=GREY, linewidth=0.6, zorder=0)
    _plain_numbers(acceptance.xaxis, p_value.xaxis, p_value.yaxis)
    return figure


def predicted_against_true(outcomes: Mapping[str, Outcome]) -> Figure:
    columns = min(len(outcomes), 4)
    figure, axes = new_figure(math.ceil(len(outcomes) / columns), columns, width=2.7, height=2.6)
    for panel, (name, outcome) in zip(axes.flat, outcomes.items(), strict=False):
        errors = errors_of(outcome)
        kept = selections(name, outcome)
        reference = errors.z_scores(errors.reference)
        predicted = errors.z_scores(errors.predicted)
        drawn = np.arange(len(reference)) % math.ceil(len(reference) / _MOST_POINTS) == 0
        accepted = kept.get(OWN_RULE, kept[ALL])
        for i, target in enumerate(outcome.references.panel.names):
            for rows, marker, label in ((accepted, ".", target), (~accepted, "x", None)):
                points = reference[rows & drawn, i], predicted[rows & drawn, i]
                panel.plot(*points, marker, color=f"C{i}", markersize=3, alpha=0.7, label=label)
        panel.axline((0, 0), slope=1, color=GREY, linewidth=1)
        panel.set(title=name, xlabel="true", ylabel="predicted")
    for panel in axes.flat[1 : len(outcomes)]:
        panel.sharex(axes[0, 0])
        panel.sharey(axes[0, 0])
    axes[0, 0].autoscale()
    for panel in axes.flat[len(outcomes) :]:
        panel.set_axis_off()
    figure.legend(
        *axes[0, 0].get_legend_handles_labels(),
        loc="outside upper center",
        ncols=4,
        frameon=False,
        markerscale=3,
    )
    return figure


def percentage_errors(outcomes: Mapping[str, Outcome]) -> Figure:
    boxes = {}
    for name, outcome in outcomes.items():
        percentages = errors_of(outcome).percentages
        kept = selections(name, outcome)
        for label, selection in ((name, ALL), (f"{name}*", OWN_RULE)):
            if selection in kept:
                values = percentages[kept[selection]]
                boxes[label] = values[np.isfinite(values)]
    figure, ((panel,),) = new_figure(width=10.8, height=4)
    panel.axhline(0, color=GREY, linewidth=0.6)
    panel.boxplot(list(boxes.values()), **_BOXES)
    panel.set_xticks(range(1, len(boxes) + 1), list(boxes), rotation=25, ha="right")
    panel.set_yscale("symlog", linthresh=10)
    panel.set(ylabel="percentage error")
    _plain_numbers(panel.yaxis)
    return figure


def _plain_numbers(*logarithmic: Axis) -> None:
    for axis in logarithmic:
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
