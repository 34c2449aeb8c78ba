"""Fitting each thing to be compared on every split, and pooling the test rows."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.model import NETWORKS, Model, Outcome, Plan
from nutrispec.numerics import join_rows, rmse
from nutrispec.parallel import parallel_map
from nutrispec.samples import References, Samples
from nutrispec.trust import Assessment
from nutrispec.workflows.evaluation.result import Evaluation
from nutrispec.workflows.fold_column import Split

# One thing to compare: given a fold's training rows, it gives a model. It must be picklable.
Arm = Callable[[Samples, References], Model]


class FoldResult(NamedTuple):
    assessment: Assessment
    table: pd.DataFrame
    seconds: float
    reach: np.ndarray
    batch_rmse: list[float]  # of its model, for each target
    has_network: bool  # as its method, or as its translator


def run_arms(
    samples: Samples,
    references: References,
    arms: Mapping[str, Arm],
    splits: list[Split],
    plan: Plan,
    remarks: tuple[str, ...] = (),
) -> Evaluation:
    """Fit every arm on every split, and pool the test rows."""
    jobs = (
        (arm, samples[split.train], references[split.train], samples[split.test], split.name)
        for arm in arms.values()
        for split in splits
    )
    results = list(parallel_map(run_fold, jobs, "Evaluating", len(arms) * len(splits)))
    by_arm = {name: results[i * len(splits) : (i + 1) * len(splits)] for i, name in enumerate(arms)}
    return pooled_folds(samples, references, by_arm, splits, plan, remarks)


def pooled_folds(
    samples: Samples,
    references: References,
    results: Mapping[str, list[FoldResult]],
    splits: list[Split],
    plan: Plan,
    remarks: tuple[str, ...],
) -> Evaluation:
    """From each arm's result on every split."""
    positions = np.concatenate([np.flatnonzero(split.test) for split in splits])
    order = np.argsort(positions)
    rows = positions[order]
    folds = np.concatenate([np.full(split.test.sum(), split.name, dtype=object) for split in splits])[order]
    tested = references[rows]
    truth = {f"{name}_reference": tested.values[:, i] for i, name in enumerate(tested.panel.names)}
    if tested.labels is not None:
        truth["label_reference"] = np.array(tested.classes, dtype=object)[tested.labels]
    outcomes, tables, seconds = {}, [], {}
    for name, own in results.items():
        assessments, parts, times, reaches, batch_errors, _ = zip(*own, strict=True)
        outcomes[name] = Outcome(
            samples.ids[rows], tested, join_rows(list(assessments), order), reaches[0], _pooled(batch_errors)
        )
        table = pd.concat(parts, ignore_index=True).iloc[order]
        tables.append(table.assign(method=name, fold=folds, group=tested.groups, **truth))
        seconds[name] = float(sum(times))
    predictions = pd.concat(tables, ignore_index=True)
    networks = frozenset(name for name, own in results.items() if own[0].has_network)
    return Evaluation(samples[rows], folds, outcomes, predictions, seconds, remarks, plan, networks)


def _pooled(errors: Sequence[list[float]]) -> list[float] | None:
    """Each target's root mean square over the folds that have one."""
    pooled = [rmse(column[np.isfinite(column)]) for column in np.transpose(errors)]
    return pooled if np.isfinite(pooled).any() else None


def run_fold(job: tuple[Arm, Samples, References, Samples, str]) -> FoldResult:
    arm, training, references, test, name = job
    start = time.process_time()
    try:
        model = arm(training, references)
    except InputError as error:
        raise InputError(f"While fitting without fold {name}: {error}") from error
    assessment, reasons = model.judge(test)
    poolable = replace(assessment, untaught=None)  # only folds that lack some lab values have it
    return FoldResult(
        poolable,
        model.table(test.ids, assessment, reasons, show_rejected=True),
        time.process_time() - start,
        model.trust.reach,
        [model.validation.scores(target).batch_rmse for target in model.panel.names],
        model.method in NETWORKS or getattr(model.inputs, "translator", None) is not None,
    )
