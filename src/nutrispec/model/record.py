"""Held-out predictions beside the truth: what reports and scores are made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.numerics.metrics import mape_floor, regression_metrics, rmse, share
from nutrispec.samples.references import References
from nutrispec.trust.verdict import Assessment


@dataclass(frozen=True, eq=False)
class Outcome:
    """One method's answers for rows that it did not learn from."""

    ids: np.ndarray
    references: References
    assessment: Assessment

    @property
    def accepted(self) -> np.ndarray:
        return self.assessment.verdict == 0

    @property
    def errors(self) -> np.ndarray:
        return self.assessment.value - self.references.values

    @property
    def predicted_labels(self) -> np.ndarray:
        return np.argmax(np.asarray(self.assessment.probabilities), axis=1)

    def scores(self) -> pd.DataFrame:
        """One row a target, then one for the label. Rejected rows count unless a column says `accepted`."""
        rows = [self._target_scores(i) for i in range(len(self.references.panel.targets))]
        if self.references.labels is not None:
            right = self.predicted_labels == self.references.labels
            rows.append(
                {
                    "target": "label",
                    "n": len(right),
                    "accuracy": share(right),
                    "mean_confidence": share(np.max(np.asarray(self.assessment.probabilities), axis=1)),
                    "acceptance": share(self.accepted),
                    "accuracy_accepted": share(right[self.accepted]),
                }
            )
        return pd.DataFrame(rows)

    def _target_scores(self, i: int) -> dict[str, Any]:
        target, known = self.references.panel.targets[i], np.isfinite(self.errors[:, i])
        truth, accepted = self.references.values[known, i], self.accepted[known]
        value, low, high = (getattr(self.assessment, name)[known, i] for name in ("value", "low", "high"))
        covered = (low <= truth) & (truth <= high)
        thirds = np.array_split(covered[np.argsort(truth, kind="stable")], 3)
        return {
            "target": target.name,
            "computed": target.computed,
            **regression_metrics(truth, value, mape_floor(target.nutrient, target.scale)),
            "coverage": share(covered),
            "mean_width": share(high - low),
            "acceptance": share(accepted),
            "rmse_accepted": rmse((value - truth)[accepted]),
            "coverage_accepted": share(covered[accepted]),
            **{
                f"coverage_{n}_third": share(t)
                for n, t in zip(("low", "middle", "high"), thirds, strict=True)
            },
        }


@dataclass(frozen=True, eq=False)
class TrainingRecord:
    """What the report shows of one training. It names samples, so the model file leaves it out."""

    outcome: Outcome
    findings: pd.DataFrame  # doubtful scans and lab values: id, place, finding, action
    details: tuple[str, ...]
    x: Any  # the prepared input of those rows
