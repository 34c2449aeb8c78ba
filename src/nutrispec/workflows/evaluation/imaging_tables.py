"""Tables 2 to 6 of the imaging paper, from the runs of its study."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.model import Outcome
from nutrispec.workflows.evaluation.imaging_study import (
    LABEL,
    PREDICTED,
    PROPOSED,
    REAL,
    BandArm,
    FoldFindings,
    goals,
)
from nutrispec.workflows.evaluation.result import Evaluation
from nutrispec.workflows.evaluation.splits import OPTIMISTIC
from nutrispec.workflows.selection import correlations

TITLES = {
    "paper_table_2": "Table 2. Predicted bands against real ones",
    "paper_table_3": "Table 3. Accuracy in %, with real bands",
    "paper_table_4": "Table 4. Accuracy in %, with predicted bands",
    "paper_table_5": "Table 5. MAPE of energy in %, with real bands",
    "paper_table_6": "Table 6. MAPE of energy in %, with predicted bands",
    "paper_correlations": "Correlations with the scores",
}
_NUMBERS = {("accuracy", REAL): 3, ("accuracy", PREDICTED): 4, ("mape", REAL): 5, ("mape", PREDICTED): 6}
_QUALITY = ["psnr", "ssim"]


def imaging_tables(evaluation: Evaluation, findings: list[list[FoldFindings]]) -> dict[str, pd.DataFrame]:
    """Those that the data allow, by the keys of TITLES. `findings` are of each seed and fold."""
    folds = [fold for run in findings for fold in run]
    comparison = evaluation.comparison
    tables = {} if folds[0].quality is None else {"paper_table_2": _quality_table(findings)}
    related = []
    for goal in goals(evaluation.references):
        measure = "accuracy" if goal == LABEL else "mape"
        for source in (REAL, PREDICTED):
            arms = [arm for arm in folds[0].bands if (arm.source, arm.goal) == (source, goal)]
            if not arms and source == PREDICTED:
                continue
            number = _NUMBERS[measure, source]
            table = _score_table(evaluation, comparison, folds, arms, goal, measure, source)
            tables[f"paper_table_{number}"] = table
            series = table[table["method"] == PROPOSED].assign(count=range(len(arms) + 1))
            found = correlations(series, (measure,), with_rgb=True)
            related.append(found.rename(columns={measure: "r"}).assign(table=number, measure=measure))
    tables["paper_correlations"] = pd.concat(related, ignore_index=True).filter(
        ["table", "measure", "correlation_with", "over", "r"]
    )
    optimistic = any(OPTIMISTIC in remark for remark in evaluation.remarks)
    split = OPTIMISTIC if optimistic else "by object"
    return {name: table.assign(split=split) for name, table in tables.items() if len(table)}


def _quality_table(findings: list[list[FoldFindings]]) -> pd.DataFrame:
    """Each band, and then the mean and the standard deviation over the bands, as the paper has them."""
    by_seed = pd.concat(map(_pooled_quality, findings)).groupby("band")
    bands = by_seed.mean().rename(index="{:g}".format)
    table = pd.concat([bands, bands.agg(["mean", "std"])])
    if len(findings) > 1:
        table = table.join(by_seed.std().rename(index="{:g}".format).add_suffix("_seed_sd"))
    return table.rename_axis("band").reset_index()


def _pooled_quality(folds: list[FoldFindings]) -> pd.DataFrame:
    tested = sum(fold.rows for fold in folds)
    parts = [_quality(fold) * fold.rows / tested for fold in folds]
    return pd.concat(parts).groupby("band").sum()


def _quality(fold: FoldFindings) -> pd.DataFrame:
    assert fold.quality is not None
    return fold.quality.set_index("band")[_QUALITY]


def _score_table(
    evaluation: Evaluation,
    comparison: pd.DataFrame,
    folds: list[FoldFindings],
    arms: list[BandArm],
    goal: str,
    measure: str,
    source: str,
) -> pd.DataFrame:
    """The comparators where the paper has them, `cnn` on RGB, and then `cnn` with each number of bands."""
    banded = {arm.name for arm in folds[0].bands}
    others = [name for name in evaluation.outcomes if name not in banded and name != PROPOSED]
    described: dict[str, dict[str, Any]] = {
        name: {"images": 1, "method": name, "bands": "RGB"}
        for name in [*(others if source == REAL else []), PROPOSED]
    }
    described |= {arm.name: _band_cells(arm, folds) for arm in arms}
    rows = [
        cells | _score_cells(evaluation, name, goal, measure) | _difference(comparison, name, goal, measure)
        for name, cells in described.items()
    ]
    order = ["images", "method", "bands", measure, "fold_sd", "seed_sd", "difference"]
    order += ["difference_low", "difference_high", "verdict", "chosen_in", *_QUALITY]
    return pd.DataFrame(rows).filter(order).dropna(axis=1, how="all")


def _band_cells(arm: BandArm, folds: list[FoldFindings]) -> dict[str, Any]:
    """Each fold is scored on its own choice. The commonest is shown."""
    ((bands, times),) = Counter(fold.bands[arm] for fold in folds).most_common(1)
    cells = {
        "images": 1 + arm.size,
        "method": PROPOSED,
        "bands": " ".join(["RGB", *(f"{band:g}" for band in bands)]),
        "chosen_in": f"{times} of {len(folds)}",
    }
    if arm.source == REAL or folds[0].quality is None:
        return cells
    means = [_quality(fold).loc[list(fold.bands[arm])].mean() for fold in folds]
    pooled = np.average(means, axis=0, weights=[fold.rows for fold in folds])
    return cells | dict(zip(_QUALITY, pooled, strict=True))


def _score_cells(evaluation: Evaluation, name: str, goal: str, measure: str) -> dict[str, float]:
    def score(outcome: Outcome) -> float:
        found = outcome.scores().set_index("target").reindex(columns=[measure])
        return _percent(measure) * float(found[measure][goal])

    by_seed = pd.Series([score(run.outcomes[name]) for run in evaluation.runs])
    variances = pd.Series(
        pd.Series([score(run.outcomes[name][run.folds == fold]) for fold in np.unique(run.folds)]).var()
        for run in evaluation.runs
    )
    return {measure: by_seed.mean(), "fold_sd": np.sqrt(variances.mean()), "seed_sd": by_seed.std()}


def _difference(comparison: pd.DataFrame, name: str, goal: str, measure: str) -> dict[str, Any]:
    """From `cnn` on RGB."""
    if name == PROPOSED:
        return {}
    row = comparison.set_index(["method", "target", "measure"]).loc[name, goal, measure]
    columns = {"difference": "difference", "difference_low": "low", "difference_high": "high"}
    cells = {new: _percent(measure) * row.get(old, np.nan) for new, old in columns.items()}
    return cells | {"verdict": row["verdict"]}


def _percent(measure: str) -> float:
    return 100 if measure == "accuracy" else 1
