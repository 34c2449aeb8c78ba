"""The NIR paper's study, as tables, for any evaluation of several methods on spectra."""

from __future__ import annotations

from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.model import Outcome, SpectralInput
from nutrispec.numerics import (
    Errors,
    is_zero,
    rank_correlation,
    resampled,
    rmse,
    share,
    top_share,
    weighted_mean,
    with_interval,
)
from nutrispec.numerics.threshold_sweep import threshold_sweep
from nutrispec.samples import Spectra

if TYPE_CHECKING:
    from nutrispec.workflows.evaluation.result import Evaluation

PROPOSED, RECONSTRUCTING = "uncertainty-mlp", "multimodal"
EQUAL_ACCEPTANCE = 0.72  # what the paper's own threshold accepted
ALL, OWN_RULE, GUARDS, EQUAL = "all", "own rule", "all guards", "equal acceptance"
POOLED = "all targets"
_ROUNDING = 1e-6  # a U that never passes this comes from a method that obeys 4/4/9 by construction


def paper_study(evaluation: Evaluation) -> dict[str, pd.DataFrame]:
    """The summary first, then every figure, paired differences, the ranking of errors and the sweep."""
    metrics = _metrics(evaluation)
    tables = {
        "paper_summary": _summary(metrics),
        "paper_metrics": metrics,
        "paper_differences": _differences(evaluation),
        "paper_ranking": _ranking(evaluation),
    }
    outcome, rule = evaluation.outcomes[subject(evaluation)], evaluation.references.panel.energy
    if rule is not None and (u := uncertainty_u(outcome)) is not None:
        values = outcome.assessment.value
        gap = rule.stated(values) - rule.implied(values)
        known = np.isfinite(u + gap)
        tables["paper_sweep"] = pd.DataFrame(asdict(threshold_sweep(u[known], gap[known])))
        if subject(evaluation) == PROPOSED:
            tables["paper_thresholds"] = _thresholds(outcome, u, evaluation.folds)
    return tables


def subject(evaluation: Evaluation) -> str:
    """The method that the others are set against: the paper's network, or else the first."""
    return PROPOSED if PROPOSED in evaluation.outcomes else next(iter(evaluation.outcomes))


def errors_of(outcome: Outcome, columns: Any = slice(None)) -> Errors:
    return Errors(outcome.references.values[:, columns], outcome.assessment.value[:, columns])


def uncertainty_u(outcome: Outcome) -> np.ndarray | None:
    u = outcome.assessment.energy_mismatch
    return u if u is not None and (u > _ROUNDING).any() else None


def selections(name: str, outcome: Outcome) -> dict[str, np.ndarray]:
    """The rows that each way of rejecting keeps. The networks' doubt is a multiple of their threshold."""
    assessment = outcome.assessment
    kept, score = {ALL: np.ones(len(outcome.ids), dtype=bool)}, assessment.uncertainty
    if name in (PROPOSED, RECONSTRUCTING):
        kept[OWN_RULE] = np.asarray(assessment.doubt) <= 1
        score = assessment.energy_mismatch if name == PROPOSED else assessment.doubt
    ranks = np.argsort(np.argsort(np.asarray(score), kind="stable"))
    return kept | {GUARDS: outcome.accepted, EQUAL: ranks < round(EQUAL_ACCEPTANCE * len(ranks))}


def predictor_count(evaluation: Evaluation) -> int:
    """The k of adjusted R2: the bands that the methods read."""
    assert isinstance(evaluation.samples, Spectra)
    return len(SpectralInput.of(evaluation.samples, evaluation.plan.ranges).axis)


def _metrics(evaluation: Evaluation) -> pd.DataFrame:
    bands, rows = predictor_count(evaluation), []
    targets = [(POOLED, slice(None)), *((n, [i]) for i, n in enumerate(evaluation.references.panel.names))]
    for name, outcome in evaluation.outcomes.items():
        for selection, kept in selections(name, outcome).items():
            for target, columns in targets:
                errors = errors_of(outcome, columns)
                scored = errors.known & kept[:, None]
                row: dict[str, Any] = {"method": name, "selection": selection, "target": target}
                row |= {"n": int(scored.any(axis=1).sum()), "acceptance": share(kept)}
                row |= {
                    key: float(value[0]) for key, value in errors.metrics(1.0 * kept[None], bands).items()
                }
                row["zero_references"] = int((scored & is_zero(errors.reference)).sum())
                if target != POOLED:  # in the target's own unit
                    physical = (errors.predicted - errors.reference)[scored]
                    row |= {"rmse": rmse(physical), "mae": share(np.abs(physical))}
                rows.append(row)
    return pd.DataFrame(rows)


def starred(metrics: pd.DataFrame) -> pd.DataFrame:
    """The paper's line-up: each method on all rows, and with a star on those that its own rule accepts."""
    rows = metrics[metrics.selection.isin([ALL, OWN_RULE])]
    return rows.assign(method=rows.method.where(rows.selection == ALL, rows.method + "*"))


def _summary(metrics: pd.DataFrame) -> pd.DataFrame:
    pooled = metrics[metrics.target == POOLED]
    equal = pooled[pooled.selection == EQUAL].set_index("method").rmse_z
    table = starred(pooled)
    columns = [
        "method",
        "acceptance",
        "r2",
        "adjusted_r2",
        "rmse_z",
        "mean_error",
        "z_score",
        "z_score_worst",
    ]
    at_equal = {f"rmse_z_at_{100 * EQUAL_ACCEPTANCE:.0f}": table.method.map(equal)}
    return table[columns].assign(**at_equal).reset_index(drop=True)


def _differences(evaluation: Evaluation) -> pd.DataFrame:
    """Each pooled figure with its interval, and its paired difference from the subject's."""
    bands, against = predictor_count(evaluation), subject(evaluation)

    def figures(errors: Errors, kept: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
        return errors.metrics(weights * kept, bands)

    draws = {
        (name, selection): resampled(
            partial(figures, errors_of(outcome), kept), outcome.references.groups, evaluation.plan.seed
        )
        for name, outcome in evaluation.outcomes.items()
        for selection, kept in selections(name, outcome).items()
    }
    return pd.DataFrame(
        {"method": name, "selection": selection, "metric": metric, "against": against}
        | with_interval("value", values)
        | with_interval("difference", values - draws.get((against, selection), draws[against, ALL])[metric])
        for (name, selection), found in draws.items()
        for metric, values in found.items()
    )


def _ranking(evaluation: Evaluation) -> pd.DataFrame:
    """How well each signal ranks each method's errors. Chance gives a Spearman of 0 and a ratio of 1."""
    reconstructing, rows = evaluation.outcomes.get(RECONSTRUCTING), []
    for name, outcome in evaluation.outcomes.items():
        signals = {
            "U": uncertainty_u(outcome),
            "reconstruction error": None if reconstructing is None else reconstructing.assessment.doubt,
            "uncertainty": outcome.assessment.uncertainty,
        }
        error, groups = errors_of(outcome).row_error, outcome.references.groups
        draws = {
            signal: resampled(partial(ranking_skill, error, score), groups, evaluation.plan.seed)
            for signal, score in signals.items()
            if score is not None
        }
        for signal, found in draws.items():
            row: dict[str, Any] = {"method": name, "signal": signal}
            row |= with_interval("spearman", found["spearman"]) | with_interval(
                "rmse_ratio", found["rmse_ratio"]
            )
            if "U" in draws and signal != "U":
                row |= with_interval("spearman_minus_u", found["spearman"] - draws["U"]["spearman"])
            rows.append(row)
    return pd.DataFrame(rows)


def ranking_skill(error: np.ndarray, score: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    """The rank correlation of score and error, and the RMSE at equal acceptance over that of all rows."""
    kept = top_share(weights, -score, EQUAL_ACCEPTANCE)
    return {
        "spearman": rank_correlation(weights, score, error),
        "rmse_ratio": np.sqrt(weighted_mean(kept, error**2) / weighted_mean(weights, error**2)),
    }


def _thresholds(outcome: Outcome, u: np.ndarray, folds: np.ndarray) -> pd.DataFrame:
    """The threshold that each training fold chose, and the share of its test fold that it accepted."""
    rows = pd.DataFrame({"fold": folds, "u": u, "doubt": outcome.assessment.doubt})
    rows = rows.assign(threshold=rows.u / rows.doubt, acceptance=rows.doubt <= 1)
    return rows.groupby("fold", as_index=False).agg({"threshold": "median", "acceptance": "mean"})
