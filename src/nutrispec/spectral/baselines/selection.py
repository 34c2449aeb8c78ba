"""A fair set-up for each classical comparator: its input and main setting are chosen by the common folds."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from nutrispec.method import Estimate, Fit, Task
from nutrispec.numerics import ErrorScale, even_sample, missing_patterns
from nutrispec.spectral.whitening import Whitening, fit_whitening, z_scores

WHITENED = "whitened components"
PLS_SCORES = "PLS scores"
DERIVATIVE = "the SNV first derivative"
_DERIVATIVE_POINTS = 24  # about one for each window of the filter; more only repeat their neighbours


@dataclass(frozen=True, eq=False)
class Inputs:
    """What a regressor may read. Each is a linear map of the whitened scores, which the networks read."""

    whitening: Whitening
    maps: dict[str, np.ndarray]

    @classmethod
    def fit(cls, x: np.ndarray, z: np.ndarray, axis: np.ndarray | None) -> Inputs:
        from sklearn.cross_decomposition import PLSRegression

        whitening, loadings = fit_whitening(x, z, axis)
        scores = whitening.scores(x)
        count = max(min(2 * z.shape[1] + 2, int(np.linalg.matrix_rank(scores)) - 1), 1)
        with warnings.catch_warnings(action="ignore"):  # of targets that are explained early
            pls = PLSRegression(count, scale=False).fit(scores, np.nan_to_num(z))
        derivative = loadings[:, -1, even_sample(loadings.shape[2], _DERIVATIVE_POINTS)]
        whole = np.eye(len(loadings))
        return cls(whitening, {WHITENED: whole, PLS_SCORES: pls.x_rotations_, DERIVATIVE: derivative})


class Regressors:
    """One multi-output regressor for each set of targets that are known in the same rows."""

    def __init__(self, make: Callable[[int], Any], features: np.ndarray, z: np.ndarray) -> None:
        self.targets = z.shape[1]
        self.fitted = []
        for known, columns in missing_patterns(z):
            if known.any():
                wanted = z[known][:, columns if len(columns) > 1 else columns[0]]
                self.fitted.append((columns, make(int(known.sum())).fit(features[known], wanted)))

    def predict(self, features: np.ndarray) -> np.ndarray:
        z = np.zeros((len(features), self.targets))
        for columns, regressor in self.fitted:
            z[:, columns] = regressor.predict(features).reshape(len(features), -1)
        return z


@dataclass(frozen=True, eq=False)
class Comparator:
    whitening: Whitening
    to_features: np.ndarray
    regressors: Regressors
    mean: np.ndarray
    deviation: np.ndarray
    error_scale: ErrorScale

    def estimate(self, x: np.ndarray) -> Estimate:
        scores = self.whitening.scores(x)
        value = self.regressors.predict(scores @ self.to_features) * self.deviation + self.mean
        return Estimate(value, self.error_scale.spread([self.whitening.distance(scores)]))


def fit_best(
    task: Task,
    candidates: Mapping[str, Callable[[int], Any]],
    inputs: tuple[str, ...] = (PLS_SCORES, DERIVATIVE),
) -> Fit:
    """Try each candidate on each input. A candidate makes a scikit-learn regressor for a count of rows."""
    z, mean, deviation = z_scores(task.y)
    folds = task.folds()
    predicted = {choice: np.empty_like(z) for choice in product(candidates, inputs)}
    distances = np.empty(len(z))
    for fold in np.unique(folds):
        test = folds == fold
        fitted = Inputs.fit(task.x[~test], z[~test], task.axis)
        scores = fitted.whitening.scores(task.x)
        distances[test] = fitted.whitening.distance(scores[test])
        for (name, source), values in predicted.items():
            features = scores @ fitted.maps[source]
            values[test] = Regressors(candidates[name], features[~test], z[~test]).predict(features[test])

    name, source = min(predicted, key=lambda choice: np.nanmean((predicted[choice] - z) ** 2))
    held_out = predicted[name, source] * deviation + mean
    error_scale = ErrorScale.fit([distances], held_out - task.y)
    fitted = Inputs.fit(task.x, z, task.axis)
    regressors = Regressors(candidates[name], fitted.whitening.scores(task.x) @ fitted.maps[source], z)
    return Fit(
        Comparator(fitted.whitening, fitted.maps[source], regressors, mean, deviation, error_scale),
        Estimate(held_out, error_scale.spread([distances])),
        own_energy=True,
        details=(f"{name} on {source}, the best of {len(predicted)} set-ups on inner folds.",),
    )
