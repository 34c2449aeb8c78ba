"""The spectral methods as a scikit-learn regressor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from nutrispec.model.estimator_base import SpectralEstimator
from nutrispec.nutrition import RESERVED_NAMES, Basis, Panel, Target
from nutrispec.samples import References, find_groups


class SpectralRegressor(MultiOutputMixin, RegressorMixin, SpectralEstimator):
    """Any spectral method, for pipelines and cross-validation.

    It fits exactly the numbers that it is given: no name is read as a unit, no value is clipped, and no row is
    left out. For those safeguards, use `nutrispec.train`.

    Parameters
    ----------
    method : str, default "auto"
        The name of a method for spectra.
    axis : array-like of shape (n_features,), optional
        The wavelength of each column, in nm. By default, the numbers in a DataFrame's headers if each has one
        of its own, and otherwise the columns' positions.
    coverage : float, default 0.9
        The share of true values that the intervals of `predict_table` should hold.
    seed : int, default 0
        For folds and networks.
    options : dict, optional
        The method's own settings.

    Attributes
    ----------
    model_ : Model
        The trained model.
    axis_ : numpy.ndarray of shape (n_features,)
        The wavelength of each column.
    targets_ : list of str
        The targets' columns in `predict_table`: the names in `y` where they can serve, or y0, y1 and so on.
    n_features_in_ : int
        The number of columns in `X`.
    feature_names_in_ : numpy.ndarray of shape (n_features,)
        Their names, where all are text.
    """

    def __init__(
        self,
        method: str = "auto",
        axis: ArrayLike | None = None,
        coverage: float = 0.9,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.axis = axis
        self.coverage = coverage
        self.seed = seed
        self.options = options

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> SpectralRegressor:
        """Train and calibrate.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The values to predict, with none missing.
        groups : array-like of shape (n_samples,), optional
            The physical sample of each row, which no inner split parts. By default, replicates are found from
            the spectra.

        Returns
        -------
        SpectralRegressor
            This estimator.
        """
        values, truth = self._training_data(X, y, multi_output=True, y_numeric=True)
        self._one_target = truth.ndim == 1
        truth = np.asarray(truth, dtype=float).reshape(len(values), -1)
        self.targets_ = _target_names(y, truth.shape[1])
        table = pd.DataFrame(truth).add_prefix("y")
        spectra = self._training_spectra(values, table, groups)
        codes, grouping = find_groups(spectra, None if groups is None else "group", list(table.columns))
        panel = Panel(tuple(map(Target, self.targets_)), Basis.NONE)
        self._train(spectra, References(panel, truth, codes, grouping, exact=True), coverage=self.coverage)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give a number for every row, as scikit-learn requires.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row, with the columns of `fit`.

        Returns
        -------
        numpy.ndarray of shape (n_samples,) or (n_samples, n_targets)

        Warns
        -----
        UserWarning
            If `predict_table` would refuse some rows.
        """
        table = self._answers(X)
        return table[self.targets_[0] if self._one_target else self.targets_].to_numpy(copy=True)


def _target_names(y: Any, count: int) -> list[str]:
    """The names in `y`, unless two columns of a prediction would then have one name."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    columns = [*RESERVED_NAMES, *(f"{name}{end}" for name in names for end in ("", "_low", "_high"))]
    usable = all(isinstance(name, str) for name in names) and len(set(columns)) == len(columns)
    return names if usable else [f"y{i}" for i in range(count)]
