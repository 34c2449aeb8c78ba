"""What an evaluation gives."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nutrispec.errors import listing
from nutrispec.model import Outcome, Plan
from nutrispec.outputs import notebook_html
from nutrispec.samples import Captures, References, Samples
from nutrispec.workflows.evaluation.comparison import compare, confused_pairs, confusion_matrices

_REPEATED = ("rmse", "mape", "coverage", "accuracy", "acceptance")


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The test of one or more methods on held-out groups.

    Attributes
    ----------
    scores : DataFrame
        One row for each method and target, pooled over the folds.
    scores_by : DataFrame
        Those of each food, instrument or batch: `by` names the column, and `subset` its value.
    predictions : DataFrame
        The rows of `Model.predict` with rejected values shown, beside the method, fold and lab values.
    comparison : DataFrame
        Each method minus the first, with a paired 95% interval and a verdict. It rests on all seeds.
    repeats : DataFrame
        The `mean` and `sd` of the main scores over the seeds. `scores` and `predictions` are of the first seed.
    runs : tuple of Evaluation
        One for each seed.
    remarks : tuple of str
        How the rows were split.
    seconds : dict of str to float
        The processor time of each method.
    """

    samples: Samples  # the tested rows, in input order
    folds: np.ndarray  # each tested row's fold name
    outcomes: dict[str, Outcome]  # by arm, for the tested rows
    predictions: pd.DataFrame
    seconds: dict[str, float]
    remarks: tuple[str, ...]
    plan: Plan
    networks: frozenset[str] = frozenset()  # the arms that depend on the luck of a network's training
    study: dict[str, pd.DataFrame] = field(default_factory=dict)  # a paper's tables
    reruns: tuple[Evaluation, ...] = ()  # with each further seed

    def __repr__(self) -> str:
        folds = len(set(self.folds))
        return (
            f"<Evaluation of {listing(self.outcomes, 4)} on {len(self.samples)} rows in {folds} test folds>"
        )

    def _repr_html_(self) -> str:
        main = ["method", "target", "n", "rmse", "bias", "r2", "coverage", "accuracy", "acceptance"]
        return notebook_html(" ".join(self.remarks), self.scores.filter(main))

    @property
    def references(self) -> References:
        return next(iter(self.outcomes.values())).references

    @property
    def scores(self) -> pd.DataFrame:
        """One row for each method and target, pooled over the folds."""
        return self._of_each_method(Outcome.scores)

    @property
    def scores_by(self) -> pd.DataFrame:
        """One row for each method, subset and target. It is empty where no column divides the rows."""
        return self._of_each_method(lambda outcome: outcome.scores_by)

    @property
    def runs(self) -> tuple[Evaluation, ...]:
        """One for each seed, from the first."""
        return (self, *self.reruns)

    @property
    def scores_by_seed(self) -> pd.DataFrame:
        """`scores` for each seed."""
        tables = {run.plan.seed: run.scores for run in self.runs}
        return pd.concat(tables, names=["seed", None]).reset_index(level=0).reset_index(drop=True)

    @property
    def repeats(self) -> pd.DataFrame:
        """The main scores over the seeds: one row for each method, target and measure."""
        scores = self.scores_by_seed.filter(["method", "target", *_REPEATED])
        long = scores.melt(["method", "target"], var_name="measure", ignore_index=False).dropna()
        values = long.sort_index(kind="stable").groupby(["method", "target", "measure"], sort=False)["value"]
        return values.agg(seeds="count", mean="mean", sd="std", lowest="min", highest="max").reset_index()

    @property
    def comparison(self) -> pd.DataFrame:
        """Each method minus the first, over all seeds, with a paired 95% interval and a verdict."""
        outcomes = [run.outcomes for run in self.runs]
        return compare(outcomes, self.plan.seed, self.networks, mape=isinstance(self.samples, Captures))

    def _of_each_method(self, table: Callable[[Outcome], pd.DataFrame]) -> pd.DataFrame:
        tables = {name: table(outcome) for name, outcome in self.outcomes.items()}
        return pd.concat(tables, names=["method", None]).reset_index(level=0).reset_index(drop=True)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every result, by the name of its file.

        Returns
        -------
        dict of str to DataFrame
            `scores`, and where they apply `scores_by`, `repeats`, `scores_by_seed`, `comparison`,
            `confusion`, `confused` and the papers' tables.
        """
        found = {
            "scores": self.scores,
            "scores_by": self.scores_by,
            "repeats": self.repeats if self.reruns else pd.DataFrame(),
            "scores_by_seed": self.scores_by_seed if self.reruns else pd.DataFrame(),
            "comparison": self.comparison,
            "confusion": confusion_matrices(self.outcomes),
            "confused": confused_pairs(self.outcomes),
        }
        return {name: table for name, table in (found | self.study).items() if len(table)}
