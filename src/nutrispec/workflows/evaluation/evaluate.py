"""Cross-validation of one or more methods on the same folds."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.model.model import Model
from nutrispec.model.plan import Plan, kind_of, read_training_data
from nutrispec.model.record import Outcome
from nutrispec.model.registry import check_options, find_method, method_names
from nutrispec.model.training import fit_model
from nutrispec.numerics.folds import group_folds
from nutrispec.numerics.records import join_rows
from nutrispec.parallel import parallel_map
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References
from nutrispec.samples.targets import energy_lacks
from nutrispec.trust.verdict import Assessment
from nutrispec.wording import option
from nutrispec.workflows.evaluation.comparison import compare, confused_pairs
from nutrispec.workflows.fold_column import Split, column_splits

# One thing to compare: given a fold's training rows, it gives a model. It must be picklable.
Arm = Callable[[Samples, References], Model]


@dataclass(frozen=True, eq=False)
class Evaluation:
    samples: Samples  # the tested rows, in input order
    folds: np.ndarray  # each tested row's fold name
    outcomes: dict[str, Outcome]  # by arm, for the tested rows
    predictions: pd.DataFrame  # `predict`'s rows with rejected values shown, beside the references
    seconds: dict[str, float]  # processor time of each arm
    remarks: tuple[str, ...]  # how the rows were split
    plan: Plan
    study: dict[str, pd.DataFrame] = field(default_factory=dict)  # the NIR paper's tables

    @property
    def references(self) -> References:
        return next(iter(self.outcomes.values())).references

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each arm and target, pooled over the folds."""
        tables = {name: outcome.scores() for name, outcome in self.outcomes.items()}
        return pd.concat(tables, names=["method", None]).reset_index(level=0).reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result, by the name of its file."""
        found = {
            "scores": self.scores,
            "comparison": compare(self.outcomes, self.plan.seed),
            "confused": confused_pairs(self.outcomes),
        }
        return {name: table for name, table in (found | self.study).items() if len(table)}


def evaluate(
    data: Any,
    *,
    methods: Sequence[str] | str = (),
    fold_column: str | None = None,
    folds: int | None = None,
    **choices: Any,
) -> Evaluation:
    """Test methods on held-out groups. `methods=["paper"]` is the NIR paper's whole line-up.

    The other keywords are those of `train`. All tuning and calibration stay inside each training fold.
    """
    plan = Plan(**choices)
    samples, references = read_training_data(data, plan)
    kind, asked = kind_of(samples), [methods] if isinstance(methods, str) else list(methods) or [plan.method]
    paper = kind == "spectra" and "paper" in asked
    if paper and references.panel.energy is None:
        lacking = energy_lacks(references.panel)
        raise InputError(f"{option('methods', ['paper'])} needs energy and all three macronutrients. {lacking}")
    names = method_names(kind) if paper else list(dict.fromkeys(asked))
    check_options([find_method(kind, name) for name in names], plan.options)

    arms: dict[str, Arm] = {}
    for name in names:
        chosen = replace(plan, method=name)
        if (
            isinstance(samples, Captures)
            and (samples.bands or plan.translator is not None)
            and plan.bands != ()
        ):
            from nutrispec.workflows.evaluation.band_study import band_arms

            prefix = f"{name}: " if len(names) > 1 else ""
            arms |= {prefix + label: arm for label, arm in band_arms(samples, chosen).items()}
        else:
            arms[name] = partial(fit_model, plan=chosen)
    splits, remarks = make_splits(
        samples, references, fold_column, (10 if paper else 5) if folds is None else folds, plan.seed
    )
    evaluation = run_arms(samples, references, arms, splits, plan, remarks)
    if kind == "spectra" and len(names) > 1:
        from nutrispec.workflows.evaluation.paper_study import paper_study

        return replace(evaluation, study=paper_study(evaluation))
    return evaluation


def make_splits(
    samples: Samples, references: References, fold_column: str | None, count: int, seed: int
) -> tuple[list[Split], tuple[str, ...]]:
    """The splits, and sentences on how they were made. A fold column wins over the groups."""
    if fold_column is None:
        if count < 2:
            raise InputError(f"{option('folds')} must be 2 or more; found {count}.")
        numbers = group_folds(references.groups, count, seed, references.labels)
        splits = [Split(str(k + 1), numbers != k, numbers == k) for k in np.unique(numbers)]
        remarks = [f"{len(splits)} folds of whole groups, by {references.grouping}."]
    else:
        splits = column_splits(samples, fold_column)
        remarks = [f"Test folds from column '{fold_column}': {len(splits)}."]
    if shared := _on_both_sides(references.groups, splits):
        remarks.append(f"{shared} groups sit on both sides of a split, so these figures are optimistic.")
    elif isinstance(samples, Captures) and "group" in map(str.casefold, samples.table.columns):
        objects = samples.column("group")
        if shared := _on_both_sides(np.where(objects == "", samples.ids, objects), splits):
            remarks.append(
                f"Views of {shared} objects sit on both sides of a split, so these figures are optimistic."
            )
    for remark in remarks:
        note(remark)
    return splits, tuple(remarks)


def _on_both_sides(groups: np.ndarray, splits: list[Split]) -> int:
    return len(set().union(*(set(groups[split.train]) & set(groups[split.test]) for split in splits)))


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
    results = list(parallel_map(_run_fold, jobs, "Evaluating", len(arms) * len(splits)))
    positions = np.concatenate([np.flatnonzero(split.test) for split in splits])
    order = np.argsort(positions)
    rows = positions[order]
    folds = np.concatenate([np.full(split.test.sum(), split.name, dtype=object) for split in splits])[order]
    tested = references[rows]
    truth = {f"{name}_reference": tested.values[:, i] for i, name in enumerate(tested.panel.names)}
    if tested.labels is not None:
        truth["label_reference"] = np.array(tested.classes, dtype=object)[tested.labels]
    outcomes, tables, seconds = {}, [], {}
    for i, name in enumerate(arms):
        assessments, parts, times = zip(*results[i * len(splits) : (i + 1) * len(splits)], strict=True)
        outcomes[name] = Outcome(samples.ids[rows], tested, join_rows(list(assessments), order))
        table = pd.concat(parts, ignore_index=True).iloc[order]
        tables.append(table.assign(method=name, fold=folds, group=tested.groups, **truth))
        seconds[name] = float(sum(times))
    return Evaluation(
        samples[rows], folds, outcomes, pd.concat(tables, ignore_index=True), seconds, remarks, plan
    )


def _run_fold(job: tuple[Arm, Samples, References, Samples, str]) -> tuple[Assessment, pd.DataFrame, float]:
    arm, training, references, test, name = job
    start = time.process_time()
    try:
        model = arm(training, references)
    except InputError as error:
        raise InputError(f"While fitting without fold {name}: {error}") from error
    assessment, reasons = model.judge(test)
    return (
        assessment,
        model.table(test.ids, assessment, reasons, show_rejected=True),
        time.process_time() - start,
    )
