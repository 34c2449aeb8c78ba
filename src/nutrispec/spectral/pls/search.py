"""Choosing a preprocessing and a number of components by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from nutrispec.errors import InputError
from nutrispec.method import Estimate, Task
from nutrispec.parallel import thread_map
from nutrispec.progress import track
from nutrispec.spectral.pls.components import Components, fit_folds
from nutrispec.spectral.pls.predictor import LatentModel, leverage_spread
from nutrispec.spectral.preprocessing import VIEWS, View, with_snv

_RUNNERS_UP = 1.05  # the fewest components whose squared error is within this factor of the best are taken
_LEVERAGE_WEIGHT = 3.0  # least squares has 1, but PLS also learns its components from the targets


@dataclass(frozen=True, eq=False)
class Choice:
    """One PLS model. Its outputs share their preprocessing and components."""

    view: View
    components: Components  # of the bands, with the view's filter folded in
    value: np.ndarray  # (rows, outputs), held out
    leverage: np.ndarray  # (rows,), held out
    path: np.ndarray  # (rows, counts, outputs): held-out values on this view, with 1, 2, ... components

    @property
    def count(self) -> int:
        return len(self.components.loadings)

    def __str__(self) -> str:
        return f"{self.count} components on {self.view}"


class _Trial(NamedTuple):
    """One model on one view, with 1, 2, ... components."""

    view: View
    components: Components  # of the bands, from all rows
    path: np.ndarray  # (rows, counts, outputs), held out
    leverages: np.ndarray  # (rows, counts), held out
    squares: np.ndarray  # (folds, counts): the sums of squared errors


def choose_models(task: Task, y: np.ndarray, max_components: int, views: Sequence[View] = ()) -> list[Choice]:
    """`y` is (models, rows, outputs). A row has all the outputs of a model, or none.

    With `views`, one for each model, only the number of components is chosen.
    """
    if max_components < 1:
        raise InputError("Option 'max_components' must be 1 or more.")
    axis = task.axis
    assert axis is not None
    numbers = task.folds()
    order = np.argsort(numbers, kind="stable")  # so that a fold's rows need no copy
    ends = np.cumsum(np.unique(numbers, return_counts=True)[1]).tolist()
    folds = [slice(start, end) for start, end in pairwise([0, *ends])]
    base = with_snv(task.x[order])
    y = y[:, order]
    known = np.isfinite(y[:, :, 0])
    smallest = min((known.sum(axis=1) - known[:, rows].sum(axis=1)).min() for rows in folds)
    count = max(1, min(max_components, smallest - 2, len(axis)))

    def try_view(view: View) -> dict[int, _Trial]:
        models = [j for j in range(len(y)) if not views or views[j] == view]
        matrix = view.matrix(axis)
        x = base[:, view.half(len(axis))] @ matrix
        trials = {}
        for place, (*without, whole) in fit_folds(x, y[models], folds, count).items():
            components = whole._replace(weights=matrix @ whole.weights)
            trials[models[place]] = _Trial(view, components, *_held_out(without, x, y[models[place]], folds))
        return trials

    tried = list(dict.fromkeys(views or VIEWS))
    by_view = list(track(thread_map(try_view, tried), "Searching preprocessings", len(tried)))
    places = np.argsort(order)
    return [_best([trials[j] for trials in by_view if j in trials], folds, places) for j in range(len(y))]


def joined(choices: Sequence[Choice]) -> tuple[LatentModel, Estimate]:
    """One predictor of all their outputs, and its held-out estimates."""
    model = LatentModel(
        np.hstack([one.view.lift(one.components.weights) for one in choices]),
        np.concatenate([one.components.score_means for one in choices]),
        block_diag(*(one.components.loadings for one in choices)),
        np.concatenate([one.components.intercept for one in choices]),
        _LEVERAGE_WEIGHT,
    )
    value = np.hstack([one.value for one in choices])
    leverage = np.hstack([one.leverage[:, None] * np.ones_like(one.value) for one in choices])
    return model, Estimate(value, leverage_spread(leverage, _LEVERAGE_WEIGHT))


def _held_out(
    fits: list[Components], x: np.ndarray, y: np.ndarray, folds: list[slice]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The last fields of a `_Trial`, from the fit without each fold."""
    count = len(fits[0].loadings)
    path = np.empty((len(x), count, y.shape[1]), np.float32)
    leverages = np.empty((len(x), count), np.float32)
    squares = np.empty((len(fits), count))
    for fold, (fitted, test) in enumerate(zip(fits, folds, strict=True)):
        scores = x[test] @ fitted.weights - fitted.score_means
        path[test] = values = fitted.intercept + np.cumsum(scores[:, :, None] * fitted.loadings, axis=1)
        leverages[test] = np.cumsum(scores**2, axis=1)
        squares[fold] = np.nansum((values - y[test, None]) ** 2, axis=(0, 2))
    return path, leverages, squares


def _best(trials: list[_Trial], folds: list[slice], places: np.ndarray) -> Choice:
    """Each fold's held-out values are those of the other folds' choice. `places` restore the order of the rows."""
    squares = np.stack([trial.squares for trial in trials], axis=1)
    total = squares.sum(axis=0)
    value = np.empty(trials[0].path[:, 0].shape)
    leverage = np.empty(len(places))
    for own, test in zip(squares, folds, strict=True):
        v, a = _choose(total - own)
        value[test] = trials[v].path[test, a]
        leverage[test] = trials[v].leverages[test, a]
    v, a = _choose(total)
    best = trials[v]
    return Choice(
        best.view,
        best.components.first(a + 1),
        value[places],
        leverage[places],
        best.path[places].astype(float),
    )


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """The best view, and the fewest components on it that do about as well as its best."""
    view = int(np.argmin(errors.min(axis=1)))
    return view, int(np.argmax(errors[view] <= _RUNNERS_UP * errors[view].min()))
