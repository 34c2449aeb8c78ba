"""Whether one method is really better than another on the same rows."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.model import Outcome
from nutrispec.numerics import is_zero, mape_floor, resampled, with_interval

FEWEST_SEEDS = 3  # for a verdict on a network; two accuracies tie too often to show the spread between seeds
NEEDS_REPEATS = "needs repeats"


def compare(
    runs: Sequence[Mapping[str, Outcome]], seed: int, networks: Collection[str], mape: bool
) -> pd.DataFrame:
    """Each arm against the first: the difference in each measure, with a paired 95% interval.

    `runs` are the outcomes of each seed, on the same rows. `networks` are the arms that train one.
    With `mape`, energy and mass are also compared by that.
    """
    baseline, *others = runs[0]
    groups = runs[0][baseline].references.groups
    first = [_row_scores(run[baseline], mape) for run in runs]
    rows = []
    for name in others:
        own = [_row_scores(run[name], mape) for run in runs]
        undecided = len(runs) < FEWEST_SEEDS and (name in networks or baseline in networks)
        for target, measure in first[0]:
            pair = np.array([[scores[target, measure] for scores in arm] for arm in (own, first)])
            found = paired_difference(measure, pair[0], pair[1], groups, seed)
            if undecided and found["verdict"] in ("better", "worse"):
                found["verdict"] = NEEDS_REPEATS
            rows.append({"method": name, "against": baseline, "target": target, "measure": measure} | found)
    return pd.DataFrame(rows)


def _row_scores(outcome: Outcome, mape: bool) -> dict[tuple[str, str], np.ndarray]:
    """For each target and measure: each row's squared error, percentage error or hit."""
    references = outcome.references
    scores = {}
    for target, errors, truth in zip(
        references.panel.targets, outcome.errors.T, references.values.T, strict=True
    ):
        scores[target.name, "rmse"] = errors**2
        if mape and target.nutrient in ("energy", "mass"):
            size = np.maximum(np.abs(truth), mape_floor(target.nutrient, target.scale))
            scores[target.name, "mape"] = 100 * np.abs(errors) / np.where(is_zero(size), np.nan, size)
    if references.labels is not None:
        scores["label", "accuracy"] = 1.0 * (outcome.predicted_labels == references.labels)
    return scores


def paired_difference(
    measure: str, own: np.ndarray, other: np.ndarray, groups: np.ndarray, seed: int
) -> dict[str, Any]:
    """Own minus other, with its 95% interval, from each row's squared error ("rmse"), or else its score.

    With (seeds, rows) it is the mean over the seeds. Student's interval for that mean is then added in squares
    to each side of the bootstrap's, as in the recovery of variance estimates of Zou and Donner (2008).
    """
    pair = np.stack([np.atleast_2d(own), np.atleast_2d(other)])
    known = np.isfinite(pair).all(axis=(0, 1))
    if not known.any():
        return {"verdict": "no lab values"}
    pair = pair[..., known]
    power = 0.5 if measure == "rmse" else 1.0

    def by_seed(counts: np.ndarray) -> np.ndarray:
        return np.asarray(np.subtract(*(pair @ counts.T / counts.sum(axis=1)) ** power))

    draws = resampled(lambda counts: {measure: by_seed(counts).mean(axis=0)}, groups[known], seed)[measure]
    difference, low, high = with_interval(measure, draws).values()
    if luck := _half_width_of_mean(by_seed(np.ones((1, known.sum())))[:, 0]):
        low = difference - float(np.hypot(difference - low, luck))
        high = difference + float(np.hypot(high - difference, luck))
    better = (difference > 0) == (measure == "accuracy")
    verdict = "within noise" if low <= 0 <= high else "better" if better else "worse"
    return {"difference": difference, "low": low, "high": high, "verdict": verdict}


def _half_width_of_mean(values: np.ndarray) -> float:
    if len(values) < 2:
        return 0.0
    from scipy.special import stdtrit

    return float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))


def confusion_matrices(outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    """For each arm and true class, how many rows were taken for each class."""
    tables = []
    for name, outcome in outcomes.items():
        classes = outcome.references.classes
        if outcome.references.labels is not None and len(classes) > 1:
            counts = np.zeros((len(classes), len(classes)), dtype=int)
            np.add.at(counts, (outcome.references.labels, outcome.predicted_labels), 1)
            columns = {f"predicted_{label}": column for label, column in zip(classes, counts.T, strict=True)}
            tables.append(pd.DataFrame({"method": name, "true": classes} | columns))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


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
