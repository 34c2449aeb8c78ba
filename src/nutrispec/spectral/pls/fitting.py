"""Method `pls`: partial least squares, with preprocessing and components chosen by grouped CV.

The fits are Improved Kernel PLS (Dayal and MacGregor, 1997), by ikpls.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from ikpls.numpy import PLS
from scipy.linalg import block_diag

from nutrispec.errors import InputError
from nutrispec.method.contract import ComponentSearch, Estimate, Fit, Task
from nutrispec.progress import track
from nutrispec.spectral.pls.predictor import LatentModel, leverage_spread
from nutrispec.spectral.preprocessing import VIEWS, with_snv

_SURVIVORS = (6, 3, 2, 2, 2)  # the views that go on after each fold
_RUNNERS_UP = 1.05  # the fewest components whose squared error is within this factor of the best are taken
_LEVERAGE_WEIGHT = 3.0  # least squares has 1, but PLS also learns its components from the targets


@dataclass(frozen=True)
class Settings:
    max_components: int = 30


def fit(task: Task, settings: Settings) -> Fit:
    if settings.max_components < 1:
        raise InputError("Option 'max_components' must be 1 or more.")
    assert task.axis is not None
    base, folds, known = with_snv(task.x), task.folds(), np.isfinite(task.y)
    smallest = min(known[folds != fold].sum(axis=0).min() for fold in np.unique(folds))
    count = max(1, min(settings.max_components, smallest - 2, len(task.axis)))
    filters = [view.matrix(task.axis) for view in VIEWS]
    predictions, leverages = _search(task, base, folds, filters, count)

    value, leverage, chosen, details = np.empty_like(task.y), np.empty_like(task.y), [], []
    searches = []
    for j, target in enumerate(task.targets):
        squares = _squares(predictions[j], task.y[:, j])
        squares[..., np.isnan(predictions[j]).any(axis=(0, 2)), :] = 1e100  # the views that dropped out
        by_fold = {fold: squares[folds == fold].sum(axis=0) for fold in np.unique(folds)}
        total = squares.sum(axis=0)
        for fold, own in by_fold.items():  # among the survivors, a fold is scored on the other folds' choice
            v, a = _choose(total - own)
            test = folds == fold
            value[test, j], leverage[test, j] = predictions[j, test, v, a], leverages[j, test, v, a]
        v, a = _choose(total)
        x = base[known[:, j], VIEWS[v].half(len(task.axis))] @ filters[v]
        weights, centre, loadings, intercept = _components(x, task.y[known[:, j], j], a + 1)
        chosen.append((VIEWS[v].lift(filters[v] @ weights), centre, loadings, intercept))
        errors = np.sqrt(total[v] / known[:, j].sum())
        searches.append(
            ComponentSearch(target.name, errors, a + 1, filters[v] @ weights @ loadings, VIEWS[v].snv)
        )
        details.append(f"{target.name}: {a + 1} components on {VIEWS[v]}.")
    all_weights, centres, all_loadings, intercepts = zip(*chosen, strict=True)
    model = LatentModel(
        np.hstack(all_weights),
        np.concatenate(centres),
        block_diag(*all_loadings).T,
        np.array(intercepts),
        _LEVERAGE_WEIGHT,
    )
    return Fit(
        model,
        Estimate(value, leverage_spread(leverage, _LEVERAGE_WEIGHT)),
        details=tuple(details),
        searches=tuple(searches),
        selective=True,
    )


def _search(
    task: Task, base: np.ndarray, folds: np.ndarray, filters: list[np.ndarray], count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Held-out predictions and leverages, (targets, rows, views, components); NaN once a view has dropped out."""
    known = np.isfinite(task.y)
    predictions = np.full((len(task.targets), len(task.x), len(VIEWS), count), np.nan, dtype=np.float32)
    leverages = np.zeros_like(predictions)
    distinct = [
        not any(view.snv == VIEWS[u].snv and np.array_equal(filters[u], filters[v]) for u in range(v))
        for v, view in enumerate(VIEWS)
    ]
    racing = np.tile(distinct, (len(task.targets), 1))
    for fold in track(np.unique(folds).tolist(), "Searching preprocessings"):
        test = folds == fold
        for v in np.flatnonzero(racing.any(axis=0)):
            x = base[:, VIEWS[v].half(task.x.shape[1])] @ filters[v]
            for j in np.flatnonzero(racing[:, v]).tolist():
                rows = ~test & known[:, j]
                weights, centre, loadings, intercept = _components(x[rows], task.y[rows, j], count)
                scores = x[test] @ weights - centre
                predictions[j, test, v] = intercept + np.cumsum(scores * loadings, axis=1)
                leverages[j, test, v] = np.cumsum(scores**2, axis=1)
        for j, running in enumerate(racing):
            errors = _squares(predictions[j, folds <= fold], task.y[folds <= fold, j]).sum(axis=0).min(axis=1)
            running[np.argsort(np.where(running, errors, np.inf), kind="stable")[_SURVIVORS[fold] :]] = False
    return predictions, leverages


def _squares(predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.nan_to_num(predictions - y[:, None, None]) ** 2


def _choose(errors: np.ndarray) -> tuple[int, int]:
    """The best view, and the fewest components on it that do about as well as its best."""
    view = int(np.argmin(errors.min(axis=1)))
    return view, int(np.argmax(errors[view] <= _RUNNERS_UP * errors[view].min()))


def _components(x: np.ndarray, y: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Weights that give unit-length scores, those scores' means, their loadings, and the intercept."""
    centre, intercept = x.mean(axis=0), float(y.mean())
    centred = x - centre
    plain = {"center_X": False, "center_Y": False, "scale_X": False, "scale_Y": False, "copy": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # components past the rank of x, which get zero weights
        model = PLS(algorithm=1, **plain).fit(centred, y - intercept, count)
    lengths = np.linalg.norm(model.T, axis=0)
    weights = np.divide(model.R, lengths, out=np.zeros_like(model.R), where=lengths > 0)
    return weights, centre @ weights, model.Q[0] * lengths, intercept
