"""Choosing a preprocessing and a number of components by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from nutrispec.errors import InputError
from nutrispec.method import Estimate, Task
from nutrispec.numerics import row_products
from nutrispec.parallel import thread_map
from nutrispec.progress import track
from nutrispec.spectral.pls.components import Components, fit_folds
from nutrispec.spectral.pls.factors import factors, families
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


class _HeldOut(NamedTuple):
    """A fold's rows under the fit without them."""

    scores: np.ndarray  # (rows, components)
    loadings: np.ndarray
    intercept: np.ndarray

    @classmethod
    def of(cls, fitted: Components, x: np.ndarray) -> "_HeldOut":
        return cls(x @ fitted.weights - fitted.score_means, fitted.loadings, fitted.intercept)

    def path(self) -> np.ndarray:
        """(rows, counts, outputs): the values with 1, 2, ... components. A product is quicker than a running sum."""
        rows, count = self.scores.shape
        sums = np.tri(count).T[:, :, None] * self.loadings[:, None]
        return (self.scores @ sums.reshape(count, -1)).reshape(rows, count, -1) + self.intercept

    def squares(self, y: np.ndarray) -> np.ndarray:
        """(counts,): the sums of squared errors."""
        errors = (self.path() - y[:, None])[np.isfinite(y[:, 0])]
        return np.einsum("rco,rco->c", errors, errors)


class _Trial(NamedTuple):
    """One model on one view, with 1, 2, ... components."""

    model: int
    view: View
    components: Components  # of the view, from all rows
    folds: list[_HeldOut]
    squares: np.ndarray  # (folds, counts)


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
    centre = base.mean(axis=0)
    base -= centre
    y = y[:, order]
    known = np.isfinite(y[:, :, 0])
    smallest = min((known.sum(axis=1) - known[:, rows].sum(axis=1)).min() for rows in folds)
    count = max(1, min(max_components, smallest - 2, len(axis)))

    def try_family(family: list[View]) -> list[_Trial]:
        models = [j for j in range(len(y)) if not views or views[j] in family]
        shared = factors(base[:, family[0].half(len(axis))], family, axis)
        trials = []
        for v, place, without, whole in fit_folds(shared, y[models], folds, count):
            j = models[place]
            if not views or views[j] == family[v]:
                held_out = list(map(_HeldOut.of, without, (shared.rows[test] for test in folds)))
                squares = [one.squares(y[j, test]) for one, test in zip(held_out, folds, strict=True)]
                trials.append(_Trial(j, family[v], whole, held_out, np.stack(squares)))
        return trials

    tried = families(list(dict.fromkeys(views or VIEWS)), *task.x.shape)
    found = track(thread_map(try_family, tried), "Searching preprocessings", len(tried))
    trials = [trial for family in found for trial in family]
    places = np.argsort(order)
    return [_best([one for one in trials if one.model == j], places, axis, centre) for j in range(len(y))]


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


def _best(trials: list[_Trial], places: np.ndarray, axis: np.ndarray, centre: np.ndarray) -> Choice:
    """Each fold's held-out values are those of the other folds' choice.

    `places` restore the order of the rows, and `centre` is what was taken from `with_snv` of the scans.
    """
    squares = np.stack([trial.squares for trial in trials], axis=1)
    total = squares.sum(axis=0)
    values, leverages = [], []
    for fold, own in enumerate(squares):
        v, count = _choose(total - own)
        scores, loadings, intercept = trials[v].folds[fold]
        scores = scores[:, :count]
        values.append(scores @ loadings[:count] + intercept)
        leverages.append(row_products(scores, scores))
    v, count = _choose(total)
    view = trials[v].view
    weights, score_means, *rest = trials[v].components.first(count)
    weights = view.matrix(axis) @ weights
    components = Components(weights, score_means + centre[view.half(len(axis))] @ weights, *rest)
    paths = [fold.path() for fold in trials[v].folds]
    return Choice(view, components, *(np.concatenate(parts)[places] for parts in (values, leverages, paths)))


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """The best view, and the fewest components on it that do about as well as its best."""
    view = int(np.argmin(errors.min(axis=1)))
    return view, int(np.argmax(errors[view] <= _RUNNERS_UP * errors[view].min())) + 1
