"""`forest`: a random forest (Breiman, 2001)."""

from dataclasses import dataclass
from typing import Any

from sklearn.ensemble import RandomForestRegressor

from nutrispec.method import Fit, Task
from nutrispec.spectral.baselines.selection import fit_best

_TREES = 100  # scikit-learn's default


@dataclass(frozen=True)
class Settings:
    """There are no options: inner folds choose the set-up."""


def fit(task: Task, settings: Settings) -> Fit:
    def forest(rows: int) -> Any:
        return RandomForestRegressor(_TREES, max_features=0.5, random_state=task.seed)

    return fit_best(task, {f"{_TREES} trees": forest})
