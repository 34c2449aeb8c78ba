"""Whether one method is really better than another on the same rows."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.model.record import Outcome
from nutrispec.numerics.bootstrap import resampled, with_interval


def compare(outcomes: Mapping[str, Outcome], seed: int = 0) -> pd.DataFrame:
    """Each arm against the first: the difference in RMSE or accuracy, with a paired 95% interval over groups."""
    (baseline, first), *others = outcomes.items()
    rows = []
    for name, outcome in others:
        references = outcome.references
        losses = [
            (target, "rmse", outcome.errors[:, i] ** 2, first.errors[:, i] ** 2)
            for i, target in enumerate(references.panel.names)
        ]
        if references.labels is not None:
            own, other = (1.0 * (o.predicted_labels == references.labels) for o in (outcome, first))
            losses.append(("label", "accuracy", own, other))
        for target, measure, own, other in losses:
            difference = paired_difference(measure, own, other, references.groups, seed)
            rows.append(
                {"method": name, "against": baseline, "target": target, "measure": measure} | difference
            )
    return pd.DataFrame(rows)


def paired_difference(
    measure: str, own: np.ndarray, other: np.ndarray, groups: np.ndarray, seed: int
) -> dict[str, Any]:
    """From each row's squared errors ("rmse") or hits ("accuracy"): own minus other, with its 95% interval."""
    known = np.isfinite(own + other)
    if not known.any():
        return {"verdict": "no lab values"}
    pair, power = np.stack([own[known], other[known]]), 0.5 if measure == "rmse" else 1.0

    def differences(counts: np.ndarray) -> dict[str, np.ndarray]:
        return {measure: np.subtract(*(pair @ counts.T / counts.sum(axis=1)) ** power)}

    draws = resampled(differences, groups[known], seed)[measure]
    difference, low, high = with_interval(measure, draws).values()
    better = (difference < 0) == (measure == "rmse")
    verdict = "within noise" if low <= 0 <= high else "better" if better else "worse"
    return {"difference": difference, "low": low, "high": high, "verdict": verdict}


def confused_pairs(outcomes: Mapping[str, Outcome], most: int = 10) -> pd.DataFrame:
    """The commonest mistakes of each arm."""
    rows = []
    for name, outcome in outcomes.items():
        labels, classes = outcome.references.labels, outcome.references.classes
        if labels is not None:
            pairs = zip(labels.tolist(), outcome.predicted_labels.tolist(), strict=True)
            for (true, predicted), count in Counter(p for p in pairs if p[0] != p[1]).most_common(most):
                rows.append((name, classes[true], classes[predicted], count, count / np.sum(labels == true)))
    return pd.DataFrame(rows, columns=["method", "true", "predicted", "count", "share_of_class"])
