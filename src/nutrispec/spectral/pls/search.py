"""Choosing a preprocessing and a number of components by grouped cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from nutrispec.errors import InputError
from nutrispec.method import Estimate, Task
from nutrispec.numerics import row_products
from nutrispec.parallel import thread_map
from nutrispec.progress import track
from nutrispec.spectral.pls.components import Components, FoldFits, fit_folds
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


class _Trial(NamedTuple):
    """One model on one view, with 1, 2, ... components."""

    view: View
    terms: np.ndarray  # (rows, terms), which the fits without each fold take
    fits: FoldFits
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

    centre = base.mean(axis=0)
    base -= centre

    def try_family(family: list[View]) -> list[tuple[int, _Trial]]:
        models = [j for j in range(len(y)) if not views or views[j] in family]
        shared = factors(base[:, family[0].half(len(axis))], family, axis)
        trials = []
        for fits in fit_folds(shared, y[models], folds, count):
            view, j = family[fits.view], models[fits.model]
            if not views or views[j] == view:
                squares = [
                    _squared_errors(fitted, shared.rows[test], y[j, test])
                    for fitted, test in zip(fits.without, folds, strict=True)
                ]
                trials.append((j, _Trial(view, shared.rows, fits, np.stack(squares))))
        return trials

    def choose(j: int) -> Choice:
        choice = _best([trial for model, trial in trials if model == j], folds, np.argsort(order))
        whole = choice.components
        weights = choice.view.matrix(axis) @ whole.weights
        score_means = whole.score_means + centre[choice.view.half(len(axis))] @ weights
        return replace(choice, components=whole._replace(weights=weights, score_means=score_means))

    tried = families(list(dict.fromkeys(views or VIEWS)), *task.x.shape)
    found = track(thread_map(try_family, tried), "Searching preprocessings", len(tried))
    trials = [trial for family in found for trial in family]
    return list(thread_map(choose, range(len(y))))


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


def _scores(fitted: Components, x: np.ndarray) -> np.ndarray:
    return x @ fitted.weights - fitted.score_means


def _path(fitted: Components, scores: np.ndarray) -> np.ndarray:
    """(rows, counts, outputs): the values with 1, 2, ... components. A product is quicker than a running sum."""
    count = len(fitted.loadings)
    sums = np.tri(count).T[:, :, None] * fitted.loadings[:, None]
    return (scores @ sums.reshape(count, -1)).reshape(len(scores), count, -1) + fitted.intercept


def _squared_errors(fitted: Components, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    errors = (_path(fitted, _scores(fitted, x)) - y[:, None])[np.isfinite(y[:, 0])]
    return np.einsum("rco,rco->c", errors, errors)


def _best(trials: list[_Trial], folds: list[slice], places: np.ndarray) -> Choice:
    """Each fold's held-out values are those of the other folds' choice. `places` restore the order of the rows."""
    squares = np.stack([trial.squares for trial in trials], axis=1)
    total = squares.sum(axis=0)
    v, a = _choose(total)
    best = trials[v]
    whole = best.fits.whole.first(a + 1)
    values, leverages, paths = [], [], []
    for fold, test in enumerate(folds):
        v, a = _choose(total - squares[fold])
        fitted = trials[v].fits.without[fold].first(a + 1)
        scores = _scores(fitted, trials[v].terms[test])
        values.append(scores @ fitted.loadings + fitted.intercept)
        leverages.append(row_products(scores, scores))
        fitted = best.fits.without[fold]
        paths.append(_path(fitted, _scores(fitted, best.terms[test])))
    return Choice(best.view, whole, *(np.concatenate(parts)[places] for parts in (values, leverages, paths)))


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """The best view, and the fewest components on it that do about as well as its best."""
    view = int(np.argmin(errors.min(axis=1)))
    return view, int(np.argmax(errors[view] <= _RUNNERS_UP * errors[view].min()))
