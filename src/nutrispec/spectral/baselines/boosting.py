"""`xgboost`: gradient-boosted trees (Friedman, 2001; Chen and Guestrin, 2016)."""

from dataclasses import dataclass
from typing import Any

from nutrispec.errors import require
from nutrispec.method import Fit, Task
from nutrispec.spectral.baselines.selection import fit_best

_ROUNDS = 150  # at a learning rate of 0.1, enough for the error to level off


@dataclass(frozen=True)
class Settings:
    """There are no options: inner folds choose the set-up."""


def fit(task: Task, settings: Settings) -> Fit:
    xgboost = require("xgboost", "deep")

    def boosted(rows: int) -> Any:
        return xgboost.XGBRegressor(
            n_estimators=_ROUNDS,
            learning_rate=0.1,
            max_depth=4,
            min_child_weight=3,
            subsample=0.6,
            max_bin=64,
            n_jobs=1,  # the result then does not depend on the count of cores
            random_state=task.seed,
        )

    return fit_best(task, {f"{_ROUNDS} rounds of boosting": boosted})
