"""`tree`: one regression tree (Breiman, Friedman, Olshen and Stone, 1984)."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.tree import DecisionTreeRegressor

from nutrispec.method import Fit, Task
from nutrispec.spectral.baselines.selection import fit_best


@dataclass(frozen=True)
class Settings:
    """There are no options: inner folds choose the set-up."""


def fit(task: Task, settings: Settings) -> Fit:
    def tree(leaf: int, rows: int) -> Any:
        return DecisionTreeRegressor(min_samples_leaf=leaf, random_state=task.seed)

    return fit_best(task, {f"Leaves of {leaf} or more scans": partial(tree, leaf) for leaf in (1, 3, 8, 20)})
