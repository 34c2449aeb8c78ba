"""The spectral methods as a scikit-learn estimator."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from nutrispec.model.identity import Provenance
from nutrispec.model.plan import Plan
from nutrispec.model.registry import check_options, find_method
from nutrispec.model.training import fit_model
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.panel import Panel
from nutrispec.nutrition.target import RESERVED_NAMES, Target
from nutrispec.samples.groups import find_groups
from nutrispec.samples.references import References
from nutrispec.samples.spectra import Spectra

_WAVELENGTH = re.compile(r"\D*(\d+(?:\.\d+)?)\D*")


class SpectralRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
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
        plan = Plan(method=self.method, coverage=self.coverage, seed=self.seed, options=self.options or {})
        check_options([find_method("spectra", plan.method)], plan.options)
        values, truth = validate_data(
            self,
            _with_text_headers(X),
            y,
            multi_output=True,
            y_numeric=True,
            ensure_min_samples=2,
            ensure_min_features=2,
        )
        check_consistent_length(values, groups)
        self._one_target = truth.ndim == 1
        truth = np.asarray(truth, dtype=float).reshape(len(values), -1)
        self.targets_ = _target_names(y, truth.shape[1])
        self.axis_ = (
            _header_axis(X, values.shape[1]) if self.axis is None else np.asarray(self.axis, dtype=float)
        )

        table = pd.DataFrame(truth).add_prefix("y")
        if groups is not None:
            table["group"] = np.asarray(groups)
        spectra = Spectra.from_arrays(values, self.axis_, table=table, source="X")
        codes, grouping = find_groups(spectra, None if groups is None else "group", list(table.columns))
        panel = Panel(tuple(map(Target, self.targets_)), Basis.NONE)
        model = fit_model(spectra, References(panel, truth, codes, grouping, exact=True), plan)
        self.model_ = replace(model, provenance=Provenance.of(None, spectra))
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
        table = self.predict_table(X, show_rejected=True)
        if (doubted := table.reason[table.reason != ""]).size:
            warnings.warn(
                f"{doubted.size} of {len(table)} rows would be refused: {doubted.iloc[0]}.", stacklevel=2
            )
        return table[self.targets_[0] if self._one_target else self.targets_].to_numpy(copy=True)

    def predict_table(self, X: ArrayLike, show_rejected: bool = False) -> pd.DataFrame:
        """Give values with intervals and verdicts, as `Model.predict` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row, with the columns of `fit`.
        show_rejected : bool, default False
            Whether rejected rows have values.

        Returns
        -------
        pandas.DataFrame
        """
        check_is_fitted(self, "model_")
        values = validate_data(self, _with_text_headers(X), reset=False)
        return self.model_.predict(
            Spectra.from_arrays(values, self.axis_, source="X"), show_rejected=show_rejected
        )


def _with_text_headers(X: Any) -> Any:
    """scikit-learn compares headers only if they are text, and wavelengths are often numbers."""
    if isinstance(X, pd.DataFrame) and not X.columns.equals(pd.RangeIndex(X.shape[1])):
        return X.set_axis([str(name) for name in X.columns], axis=1)
    return X


def _header_axis(X: Any, count: int) -> np.ndarray:
    found = [_WAVELENGTH.fullmatch(str(name)) for name in getattr(X, "columns", ())]
    numbers = [float(match[1]) for match in found if match]
    return np.array(numbers if len(set(numbers)) == count else range(count), dtype=float)


def _target_names(y: Any, count: int) -> list[str]:
    """The names in `y`, unless two columns of a prediction would then have one name."""
    names = list(getattr(y, "columns", [getattr(y, "name", None)]))
    columns = [*RESERVED_NAMES, *(f"{name}{end}" for name in names for end in ("", "_low", "_high"))]
    usable = all(isinstance(name, str) for name in names) and len(set(columns)) == len(columns)
    return names if usable else [f"y{i}" for i in range(count)]
