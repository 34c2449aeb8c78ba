"""The tables and plots of held-out predictions, which training and evaluation reports share."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nutrispec.model.record import Outcome
from nutrispec.numerics.metrics import error_against_acceptance
from nutrispec.report.page import BLUE, GREY, ORANGE, Section, new_figure

_MOST_POINTS = 4000
_ACCURACY = {"n": "n", "rmse": "RMSE", "mae": "MAE", "mape": "MAPE %", "bias": "bias", "sep": "SEP"}
_ACCURACY |= {"slope": "slope", "rpd": "RPD", "r2": "R2"}
_TRUST = [
    "coverage",
    "coverage_accepted",
    "coverage_low_third",
    "coverage_middle_third",
    "coverage_high_third",
]
_TRUST += ["mean_width", "acceptance", "rmse_accepted"]
_CLASSES = ["n", "accuracy", "mean_confidence", "acceptance", "accuracy_accepted"]


def score_sections(scores: pd.DataFrame, coverage: float) -> list[Section]:
    keys = [name for name in ("method", "target") if name in scores]
    sections = []
    if "accuracy" in scores:
        sections.append(Section("Classes", [scores.loc[scores.target == "label", keys + _CLASSES]]))
    if "rmse" in scores:
        table = scores[scores.target != "label"].copy()
        table["target"] = table.target.where(~table.computed.astype(bool), table.target + " (computed)")
        accuracy = (
            "Held-out rows, rejected ones included, in each target's unit. Bias is the mean of predicted minus "
            "reference, and SEP the standard deviation of that error. Slope is that of reference on predicted. "
            "RPD is the references' standard deviation over SEP."
        )
        trust = (
            f"The intervals aim to hold the reference for {coverage:.0%} of new samples. Coverage is the share "
            "that they held: of all rows, of the accepted ones, and in each third of the references' range."
        )
        figures = table.reindex(columns=[*keys, *_ACCURACY]).rename(columns=_ACCURACY)
        sections += [
            Section("Accuracy", [accuracy, figures]),
            Section("Intervals and rejections", [trust, table[keys + _TRUST]]),
        ]
    return sections


def outcome_plots(outcome: Outcome) -> list[Figure]:
    """For each target: predicted against reference, residuals, and error against acceptance."""
    targets, plots = outcome.references.panel.targets, []
    if targets:
        figure, axes = new_figure(len(targets), 3, height=2.8, layout=None)
        inches = figure.get_figheight()  # fixed margins, since fitting them takes a second drawing
        figure.subplots_adjust(0.07, 0.5 / inches, 0.99, 1 - 0.3 / inches, wspace=0.3, hspace=0.42)
        for i, row in enumerate(axes):
            _target_row(outcome, i, row)
        axes[0, 0].legend(frameon=False, fontsize=8)
        plots.append(figure)
    if outcome.references.labels is not None:
        figure, axes = new_figure()
        wrong = 1.0 * (outcome.predicted_labels != outcome.references.labels)
        kept, error = error_against_acceptance(wrong, outcome.assessment.uncertainty)
        axes[0, 0].plot(100 * kept, 100 * error**2, color=BLUE)
        axes[0, 0].set(xlabel="most trusted rows kept, %", ylabel="wrong labels, %")
        plots.append(figure)
    return plots


def _target_row(outcome: Outcome, i: int, axes: Any) -> None:
    name, truth = outcome.references.panel.names[i], outcome.references.values[:, i]
    value, errors = outcome.assessment.value[:, i], outcome.errors[:, i]
    drawn = np.isfinite(errors) & (np.arange(len(truth)) % (1 + len(truth) // _MOST_POINTS) == 0)
    half = (outcome.assessment.high - outcome.assessment.low)[drawn, i] / 2
    for panel in axes:
        panel.locator_params(nbins=5)
    axes[1].vlines(value[drawn], -half, half, color=GREY, alpha=0.25, linewidth=1)
    for label, rows, colour in (
        ("accepted", outcome.accepted, BLUE),
        ("rejected", ~outcome.accepted, ORANGE),
    ):
        axes[0].plot(truth[rows & drawn], value[rows & drawn], ".", color=colour, markersize=5, label=label)
        axes[1].plot(value[rows & drawn], errors[rows & drawn], ".", color=colour, markersize=5)
    if drawn.any():
        axes[0].axline((truth[drawn].mean(),) * 2, slope=1, color=GREY, linewidth=1)
    axes[0].set(xlabel="reference", ylabel="predicted", title=name)
    axes[1].axhline(0, color=GREY, linewidth=1)
    axes[1].set(xlabel="predicted (grey: its interval)", ylabel="predicted minus reference")
    kept, error = error_against_acceptance(errors, outcome.assessment.uncertainty)
    axes[2].plot(100 * kept[kept >= 0.1], error[kept >= 0.1], color=BLUE)
    axes[2].set(xlabel="most trusted rows kept, %", ylabel="RMSE", ylim=(0, None))
