"""`knn`: the distance-weighted mean of the nearest training scans (Dudani, 1976)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.neighbors import KNeighborsRegressor

from nutrispec.method import Fit, Task
from nutrispec.spectral.baselines.selection import DERIVATIVE, PLS_SCORES, WHITENED, fit_best


@dataclass(frozen=True)
class Settings:
    """There are no options: inner folds choose the set-up."""


def fit(task: Task, settings: Settings) -> Fit:
    def neighbours(count: int, rows: int) -> Any:
        return KNeighborsRegressor(min(count, rows), weights="distance")

    candidates = {f"{count} neighbours": partial(neighbours, count) for count in (2, 4, 8, 16)}
    return fit_best(task, candidates, (WHITENED, PLS_SCORES, DERIVATIVE))
