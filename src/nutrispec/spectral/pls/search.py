"""Choosing a preprocessing and a number of components by grouped cross-validation.

The fits are Improved Kernel PLS (Dayal and MacGregor, 1997), by ikpls.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from ikpls.numpy import PLS
from scipy.linalg import block_diag

from nutrispec.errors import InputError
from nutrispec.method import Estimate, Task
from nutrispec.progress import track
from nutrispec.spectral.pls.predictor import LatentModel, leverage_spread
from nutrispec.spectral.preprocessing import VIEWS, View, with_snv

_SURVIVORS = (6, 3, 2, 2, 2)  # the views that go on after each fold
_RUNNERS_UP = 1.05  # the fewest components whose squared error is within this factor of the best are taken
_LEVERAGE_WEIGHT = 3.0  # least squares has 1, but PLS also learns its components from the targets


class Components(NamedTuple):
    weights: np.ndarray  # (inputs, components), which give scores of unit length
    score_means: np.ndarray
    loadings: np.ndarray  # (components, outputs)
    intercept: np.ndarray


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


def choose_models(task: Task, y: np.ndarray, max_components: int, views: Sequence[View] = ()) -> list[Choice]:
    """`y` is (models, rows, outputs). A row has all the outputs of a model, or none.

    With `views`, one for each model, only the number of components is chosen.
    """
    if max_components < 1:
        raise InputError("Option 'max_components' must be 1 or more.")
    assert task.axis is not None
    base = with_snv(task.x)
    folds = task.folds()
    known = np.isfinite(y[:, :, 0])
    smallest = min(known[:, folds != fold].sum(axis=1).min() for fold in np.unique(folds))
    count = max(1, min(max_components, smallest - 2, len(task.axis)))
    filters = [view.matrix(task.axis) for view in VIEWS]
    entered = [[one == view for one in VIEWS] for view in views] or [_distinct(filters)] * len(y)
    predictions, leverages = _search(base, y, folds, filters, count, np.array(entered))

    choices = []
    for j, own in enumerate(y):
        squares = _squares(predictions[j], own)
        squares[:, np.isnan(predictions[j, :, :, 0, 0]).any(axis=0)] = 1e100  # the views that dropped out
        total = squares.sum(axis=0)
        value = np.empty_like(own)
        leverage = np.empty(len(own))
        for fold in np.unique(folds):  # among the survivors, a fold is scored on the other folds' choice
            test = folds == fold
            v, a = _choose(total - squares[test].sum(axis=0))
            value[test] = predictions[j, test, v, a]
            leverage[test] = leverages[j, test, v, a]
        v, a = _choose(total)
        x = base[known[j], VIEWS[v].half(len(task.axis))] @ filters[v]
        components = _components(x, own[known[j]], a + 1)
        components = components._replace(weights=filters[v] @ components.weights)
        choices.append(Choice(VIEWS[v], components, value, leverage, predictions[j, :, v].astype(float)))
    return choices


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


def _distinct(filters: list[np.ndarray]) -> list[bool]:
    """False for a view that equals an earlier one, as narrow windows on few bands do."""
    return [
        not any(view.snv == VIEWS[u].snv and np.array_equal(filters[u], filters[v]) for u in range(v))
        for v, view in enumerate(VIEWS)
    ]


def _search(
    base: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    filters: list[np.ndarray],
    count: int,
    racing: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out predictions, (models, rows, views, counts, outputs), and leverages. NaN once a view drops out.

    `racing` is (models, views): those that start.
    """
    known = np.isfinite(y[:, :, 0])
    leverages = np.zeros((*known.shape, len(VIEWS), count), dtype=np.float32)
    predictions = np.full((*leverages.shape, y.shape[2]), np.nan, dtype=np.float32)
    errors = np.zeros((len(y), len(VIEWS), count))
    for fold in track(np.unique(folds).tolist(), "Searching preprocessings"):
        test = folds == fold
        for v in np.flatnonzero(racing.any(axis=0)):
            x = base[:, VIEWS[v].half(len(filters[v]))] @ filters[v]
            for j in np.flatnonzero(racing[:, v]).tolist():
                rows = ~test & known[j]
                fitted = _components(x[rows], y[j, rows], count)
                scores = x[test] @ fitted.weights - fitted.score_means
                terms = scores[:, :, None] * fitted.loadings
                predictions[j, test, v] = fitted.intercept + np.cumsum(terms, axis=1)
                leverages[j, test, v] = np.cumsum(scores**2, axis=1)
        for j, running in enumerate(racing):
            errors[j] += _squares(predictions[j, test], y[j, test]).sum(axis=0)
            best = np.where(running, errors[j].min(axis=1), np.inf)
            running[np.argsort(best, kind="stable")[_SURVIVORS[fold] :]] = False
    return predictions, leverages


def _squares(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(rows, views, counts), summed over the outputs."""
    squares = np.zeros(predictions.shape[:3])
    for k, output in enumerate(y.T):  # one at a time, since classes can be many
        squares += np.nan_to_num(predictions[..., k] - output[:, None, None]) ** 2
    return squares


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """The best view, and the fewest components on it that do about as well as its best."""
    view = int(np.argmin(errors.min(axis=1)))
    return view, int(np.argmax(errors[view] <= _RUNNERS_UP * errors[view].min()))


def _components(x: np.ndarray, y: np.ndarray, count: int) -> Components:
    centre = x.mean(axis=0)
    intercept = y.mean(axis=0)
    plain = {"center_X": False, "center_Y": False, "scale_X": False, "scale_Y": False, "copy": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # components past the rank of x, which get zero weights
        model = PLS(algorithm=1, **plain).fit(x - centre, y - intercept, count)
    lengths = np.linalg.norm(model.T, axis=0)
    weights = np.divide(model.R, lengths, out=np.zeros_like(model.R), where=lengths > 0)
    return Components(weights, centre @ weights, (model.Q * lengths).T, intercept)
