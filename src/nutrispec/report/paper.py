"""The NIR paper's tables and plots, as sections of an evaluation report."""

from __future__ import annotations

import pandas as pd

from nutrispec.outputs import cell_text
from nutrispec.report import paper_plots
from nutrispec.report.page import Section
from nutrispec.workflows.evaluation import (
    ALL,
    EQUAL,
    EQUAL_ACCEPTANCE,
    GUARDS,
    POOLED,
    RECONSTRUCTING,
    Evaluation,
    predictor_count,
    starred,
    subject,
)
from nutrispec.workflows.evaluation.paper_study import PROPOSED

_HEADINGS = {
    "r2": "R2",
    "adjusted_r2": "adjusted R2",
    "rmse_z": "RMSE (z)",
    "mean_error": "mean error",
    "mean_error_worst": "mean error, worst 30%",
    "z_score": "Z-score",
    "z_score_worst": "Z-score, worst 30%",
    "percentage_error": "mean % error",
    "zero_references": "zeros",
    "spearman": "Spearman",
    "spearman_minus_u": "Spearman minus U's",
    "rmse_ratio": "RMSE ratio",
}
_TABLE_2 = [
    "mean_error",
    "mean_error_worst",
    "z_score",
    "z_score_worst",
    "percentage_error",
    "zero_references",
]


def paper_sections(evaluation: Evaluation, tables: dict[str, pd.DataFrame]) -> list[Section]:
    return [
        *_table_sections(evaluation, tables),
        _ranking_section(evaluation, tables["paper_ranking"]),
        *_plot_sections(evaluation, tables),
    ]


def _table_sections(evaluation: Evaluation, tables: dict[str, pd.DataFrame]) -> list[Section]:
    metrics = tables["paper_metrics"]
    name = subject(evaluation)
    pooled = metrics[metrics.target == POOLED]
    line_up = starred(pooled)
    physical = starred(metrics[metrics.target != POOLED])
    physical = physical.pivot_table("rmse", "method", "target", sort=False).add_prefix("RMSE, ")
    first = _shown(line_up, ["method", "acceptance", "r2", "adjusted_r2", "rmse_z"]).join(
        physical, on="method"
    )
    second = _shown(line_up, ["method", "acceptance", *_TABLE_2])
    accuracy = (
        "A star marks a method scored only on the scans that its own rule accepts, so read its acceptance too. "
        "RMSE (z) pools the targets in standard deviations of the tested references; the others are in each "
        f"target's unit. Adjusted R2 counts the {predictor_count(evaluation)} bands as predictors, and is not "
        "defined unless the scans outnumber them by two."
    )
    errors = (
        "Mean error is the mean absolute error in standard deviations. The paper's Z-score is how far the "
        "predictions lie from the mean reference: it measures their spread, not their error. The worst 30% are "
        "the scans with the largest error. Percentage error is reference minus predicted, over the reference; "
        "references of zero are left out, and counted as zeros."
    )
    differences = tables["paper_differences"].query("metric == 'rmse_z'")
    paired = []
    for selection, text in (
        (ALL, "On all scans:"),
        (EQUAL, f"On the {EQUAL_ACCEPTANCE:.0%} of scans that each method trusts most, by U for {PROPOSED}, by "
         f"reconstruction error for {RECONSTRUCTING} and by the uncertainty column for the others:"),
        (GUARDS, "On the scans that a prediction would accept, with every guard on:"),
    ):  # fmt: skip
        rows = differences[differences.selection == selection].merge(pooled, on=["method", "selection"])
        rows = _with_intervals(rows).rename(columns={"value": "RMSE (z)", "difference": f"minus {name}"})
        paired += [
            text,
            _shown(
                rows,
                ["method", "acceptance", "RMSE (z)", f"minus {name}", "mean_error_worst", "z_score_worst"],
            ),
        ]
    intervals = "Intervals are 95%, from a paired bootstrap over groups. paper_differences.csv has the rest."
    return [
        Section("The paper's Table 1: accuracy", [accuracy, first]),
        Section("The paper's Table 2: errors", [errors, second]),
        Section("With and without rejection", [intervals, *paired]),
    ]


def _ranking_section(evaluation: Evaluation, ranking: pd.DataFrame) -> Section:
    text = (
        "Spearman is the rank correlation of a signal with a scan's error: chance gives 0. The RMSE ratio is that "
        f"of the {EQUAL_ACCEPTANCE:.0%} most trusted scans to that of all: chance gives 1. U is left out for a "
        "method that obeys 4/4/9 by construction. paper_ranking.csv has every method."
    )
    chosen = ranking[ranking.method.isin([subject(evaluation), "mlp", RECONSTRUCTING, "auto"])]
    return Section(
        "Which signal finds the errors?", [text, _with_intervals(chosen).rename(columns=_HEADINGS)]
    )


def _plot_sections(evaluation: Evaluation, tables: dict[str, pd.DataFrame]) -> list[Section]:
    name = subject(evaluation)
    sections = []
    outcome = evaluation.outcomes[name]
    if "paper_sweep" in tables:
        text = (
            f"For {name}. The p-value is that of a paired t-test of predicted energy against 4/4/9 of the predicted "
            "macronutrients, over the accepted test scans. The thresholds in use, drawn in grey, were each chosen "
            "inside one training fold."
        )
        sweep = paper_plots.sweep(tables["paper_sweep"], tables.get("paper_thresholds"))
        sections += [
            Section("U and the worst errors", [f"For {name}.", *paper_plots.worst_errors(outcome)]),
            Section("Acceptance and p-value against threshold", [text, *sweep]),
        ]
    scatter = "All targets, in standard deviations. Rings are scans that the method's own rule rejects."
    boxes = "Whiskers reach the 5th and 95th percentiles. The axis is logarithmic beyond 10%."
    return [
        *sections,
        Section(
            "Predicted against true", [scatter, *paper_plots.predicted_against_true(evaluation.outcomes)]
        ),
        Section("Percentage errors", [boxes, paper_plots.percentage_errors(evaluation.outcomes)]),
    ]


def _shown(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    table = table[columns]
    if "adjusted_r2" in table:
        table = table.assign(adjusted_r2=table.adjusted_r2.astype(object).fillna("not defined"))
    return table.rename(columns=_HEADINGS)


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """Each `x`, `x_low` and `x_high` as one column of text."""
    table = table.copy()
    for name in [name for name in table if f"{name}_low" in table]:
        cells = zip(*(map(cell_text, table.pop(f"{name}_{end}")) for end in ("low", "high")), strict=True)
        table[name] = [
            f"{cell_text(value)} ({low} to {high})" if low and low != high else ""
            for value, (low, high) in zip(table[name], cells, strict=True)
        ]
    return table
