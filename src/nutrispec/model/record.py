"""Held-out predictions beside the truth: what reports and scores are made from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.method import ComponentSearch
from nutrispec.numerics import group_count, mape_floor, regression_metrics, rmse, share
from nutrispec.samples import References
from nutrispec.trust import Assessment


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's answers for rows that it did not learn from. A negative label is an unknown one."""

    ids: np.ndarray
    references: References
    assessment: Assessment
    reach: np.ndarray | float = 1.0  # the model's `Trust.reach`
    batch_rmse: Sequence[float] | None = None  # for each target, with whole batches left out
    scores_rejected: bool = True  # or else the scores are only of what a user would be given

    def __getitem__(self, rows: np.ndarray) -> Outcome:
        taken = {name: field[rows] for name, field in vars(self.assessment).items() if field is not None}
        assessment = replace(self.assessment, **taken)
        return replace(
            self, ids=self.ids[rows], references=self.references[rows], assessment=assessment, batch_rmse=None
        )

    @property
    def accepted(self) -> np.ndarray:
        return self.assessment.verdict == 0

    @cached_property
    def given(self) -> np.ndarray:
        """(rows, targets): True where the row is accepted and the target is not withheld."""
        kept = self.assessment.given
        return self.accepted[:, None] & (np.ones(self.errors.shape, dtype=bool) if kept is None else kept)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.assessment.value - self.references.values

    @cached_property
    def scored(self) -> np.ndarray:
        """(rows, targets): True where an error counts in the scores."""
        return np.isfinite(self.errors) & (self.given | self.scores_rejected)

    @property
    def scored_labels(self) -> np.ndarray:
        """(rows,): True where the label counts in the scores."""
        return (np.asarray(self.references.labels) >= 0) & (self.accepted | self.scores_rejected)

    @property
    def predicted_labels(self) -> np.ndarray:
        return np.argmax(np.asarray(self.assessment.probabilities), axis=1)

    @property
    def taught(self) -> tuple[str, ...]:
        """The model's classes. Those of the references may go on to others."""
        probabilities = self.assessment.probabilities
        return () if probabilities is None else self.references.classes[: probabilities.shape[1]]

    @property
    def confidence(self) -> np.ndarray:
        return np.max(np.asarray(self.assessment.probabilities), axis=1)

    def scores(self) -> pd.DataFrame:
        """One row a target, then one for the label."""
        return pd.DataFrame(self._scores())

    @cached_property
    def scores_by(self) -> pd.DataFrame:
        """`scores` for each value (`subset`) of each column (`by`) that divides the rows."""
        rows = []
        subsets = self.references.subsets
        for column in () if subsets is None else subsets:
            for name, positions in subsets.groupby(column, observed=True).indices.items():  # type: ignore[union-attr]
                part = self[positions]
                about = zip(part._scores(), part.extents(), strict=True)
                rows += [{"by": column, "subset": name} | scores | extent for scores, extent in about]
        return pd.DataFrame(rows)

    def extents(self) -> list[dict[str, Any]]:
        """For each row of `scores`: how many samples it rests on, and the range of their lab values."""
        groups = self.references.groups
        found: list[dict[str, Any]] = []
        for values, scored in zip(self.references.values.T, self.scored.T, strict=True):
            lowest, highest = (
                (values[scored].min(), values[scored].max()) if scored.any() else (np.nan, np.nan)
            )
            found.append({"samples": group_count(groups[scored]), "lowest": lowest, "highest": highest})
        if self.references.labels is not None:
            found.append({"samples": group_count(groups[self.scored_labels])})
        return found

    def _scores(self) -> list[dict[str, Any]]:
        rows = [self._target_scores(i) for i in range(len(self.references.panel.targets))]
        return rows if self.references.labels is None else [*rows, self._label_scores()]

    def _label_scores(self) -> dict[str, Any]:
        scored = self.scored_labels
        right = self.predicted_labels == self.references.labels
        choice = {"accuracy": share(right[scored]), "mean_confidence": share(self.confidence[scored])}
        return {
            "target": "label",
            "n": int(scored.sum()),
            **(choice if len(self.taught) > 1 else {}),  # one class is only accepted or rejected
            "acceptance": share(self.accepted),
            "accuracy_accepted": share(right[scored & self.accepted]),
        }

    def _target_scores(self, i: int) -> dict[str, Any]:
        target = self.references.panel.targets[i]
        scored = self.scored[:, i]
        truth = self.references.values[scored, i]
        accepted = self.accepted[scored]
        value, low, high = (getattr(self.assessment, name)[scored, i] for name in ("value", "low", "high"))
        covered = (low <= truth) & (truth <= high)
        thirds = np.array_split(covered[np.argsort(truth, kind="stable")], 3)
        return {
            "target": target.name,
            "computed": target.computed,
            **regression_metrics(truth, value, mape_floor(target.nutrient, target.scale)),
            "coverage": share(covered),
            "mean_width": share(high - low),
            "acceptance": share(self.accepted[np.isfinite(self.errors[:, i])]),
            "rmse_accepted": rmse((value - truth)[accepted]),
            "coverage_accepted": share(covered[accepted]),
            **{
                f"coverage_{name}_third": share(third)
                for name, third in zip(("low", "middle", "high"), thirds, strict=True)
            },
            **({} if self.batch_rmse is None else {"batch_rmse": self.batch_rmse[i]}),
        }


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """What the report shows of one training. It names samples, so the model file leaves it out."""

    outcome: Outcome
    findings: pd.DataFrame  # doubtful scans and lab values: id, place, finding, action
    details: tuple[str, ...]
    x: Any  # the prepared input of those rows
    searches: tuple[ComponentSearch, ...] = ()
