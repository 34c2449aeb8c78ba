"""The tables of scores: pooled, and for each food, instrument or batch."""

import pandas as pd

from nutrispec.model import Outcome
from nutrispec.report.outcome.text import has_choice, percent, shown, span
from nutrispec.report.page import Bullets, Item, Section

_ACCURACY = ["n", "rmse", "batch_rmse", "r2", "rpd", "bias", "sep", "slope", "mae", "mape"]
_THIRDS = ["coverage_low_third", "coverage_middle_third", "coverage_high_third"]
_TRUST = ["coverage", "coverage_accepted", *_THIRDS, "mean_width", "acceptance", "rmse_accepted"]
_CLASSES = ["n", "accuracy", "mean_confidence", "acceptance", "accuracy_accepted"]
_OF_SUBSETS = ["n", "rmse", "r2", "coverage", "bias", "accuracy", "acceptance", "lab values"]
_OPEN_SUBSETS = 10  # a longer table is folded
_ORDERED_SUBSETS = 30  # and a still longer one has the worst first
_FEWEST_FOR_R2 = 5  # samples; of fewer it is noise

_DEFINITIONS = (
    "Held-out rows, rejected ones included, in each target's unit. Bias is the mean of predicted minus "
    "reference, and SEP the standard deviation of that error. Slope is that of reference on predicted. "
    "RPD is the references' standard deviation over SEP."
)
_NEW_BATCH = (
    "The RMSE of a new batch comes from models that saw neither the sample nor its '{}', and is what to expect of "
    "the next one. The intervals are set to hold there too."
)


def score_sections(outcome: Outcome, scores: pd.DataFrame, coverage: float) -> list[Section]:
    """`scores` are those of the outcome, and of any other method on the same rows."""
    keys = ["method", "target"] if "method" in scores and scores.method.nunique() > 1 else ["target"]
    sections = []
    if outcome.taught:
        labels = scores[scores.target == "label"]
        if not has_choice(outcome):
            labels = labels.drop(columns="accuracy_accepted")
        sections.append(Section("Classes", [shown(labels, keys + _CLASSES)]))
    if "rmse" in scores:
        table = scores[scores.target != "label"].copy()
        table["target"] = table.target.where(~table.computed.astype(bool), table.target + " (computed)")
        batch = [_NEW_BATCH.format(outcome.references.batch_column)] * ("batch_rmse" in scores)
        trust = (
            f"The intervals aim to hold the reference for {percent(coverage)} of new samples. Coverage is the share "
            "that they held: of all rows, of the accepted ones, and in each third of the references' range."
        )
        sections += [
            Section("Accuracy", [shown(table, keys + _ACCURACY), _DEFINITIONS, *batch]),
            Section("Intervals", [shown(table, keys + _TRUST), trust]),
        ]
    return sections


def subset_sections(outcome: Outcome) -> list[Section]:
    """A section for each column, with a table for each target."""
    table = outcome.scores_by
    if table.empty:
        return []
    if "lowest" in table:
        table = table.assign(
            **{"lab values": [text or None for text in map(span, table.lowest, table.highest)]}
        )
    if "r2" in table:
        table = table.assign(r2=table.r2.where(table.samples >= _FEWEST_FOR_R2))
    sections = []
    for column, subsets in table.groupby("by", sort=False):
        items: list[Item] = []
        for target, rows in subsets[subsets.acceptance.notna()].groupby("target", sort=False):
            items += _subset_table(column, target, rows)
        sections.append(Section(f"By {column}", items))
    return sections


def _subset_table(column: str, target: str, rows: pd.DataFrame) -> list[Item]:
    ranked = len(rows) > _ORDERED_SUBSETS
    if ranked:
        order = {name: name != "rmse" for name in ("rmse", "accuracy", "acceptance") if name in rows}
        rows = rows.sort_values(list(order), ascending=list(order.values()))
    table = shown(rows, _OF_SUBSETS)
    table.insert(0, column, rows.subset, allow_duplicates=True)
    if len(rows) > _OPEN_SUBSETS:
        return [Section(f"{target}, for each of {len(rows)}{', the worst first' * ranked}", [table])]
    return [Bullets([(target, "")], plain=True), table]
