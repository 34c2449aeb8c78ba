"""`linear`: linear regression, with a ridge penalty because a spectrum has more bands than most tables rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.linear_model import Ridge

from nutrispec.method import Fit, Task
from nutrispec.spectral.baselines.selection import WHITENED, fit_best


@dataclass(frozen=True)
class Settings:
    """There are no options: inner folds choose the set-up."""


def fit(task: Task, settings: Settings) -> Fit:
    def ridge(penalty: float, rows: int) -> Any:
        return Ridge(penalty * rows)

    candidates = {f"Ridge penalty 1e{power}": partial(ridge, 10.0**power) for power in range(-7, 2)}
    return fit_best(task, candidates, (WHITENED,))
