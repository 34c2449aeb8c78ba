"""The spectral methods as a scikit-learn estimator."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from nutrispec.errors import InputError
from nutrispec.model.data import read
from nutrispec.model.training import train
from nutrispec.samples.spectra import Spectra


class SpectralRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Any spectral method, for pipelines and cross-validation. `model_` is the trained `Model`.

    `X` is a DataFrame with wavelengths as headers, or an array whose wavelengths are `axis` (its column numbers
    by default).
    """

    def __init__(
        self,
        method: str = "auto",
        axis: Any = None,
        coverage: float = 0.9,
        seed: int = 0,
        options: Any = None,
    ) -> None:
        self.method = method
        self.axis = axis
        self.coverage = coverage
        self.seed = seed
        self.options = options

    def fit(self, X: Any, y: Any, groups: Any = None) -> SpectralRegressor:
        table = (
            pd.DataFrame(y)
            .reset_index(drop=True)
            .rename(columns=lambda n: n if isinstance(n, str) else f"y{n}")
        )
        targets, spectra = list(table.columns), self._spectra(X)
        if groups is not None:
            table = table.assign(group=np.asarray(groups))
        self.model_ = train(
            Spectra.from_arrays(
                spectra.values, spectra.axis, ids=spectra.ids, table=table, signal=spectra.signal
            ),
            method=self.method,
            targets=targets,
            group=None if groups is None else "group",
            coverage=self.coverage,
            seed=self.seed,
            options=self.options or {},
        )
        self.n_features_in_, self.targets_, self.one_target_ = len(spectra.axis), targets, np.ndim(y) == 1
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A number for every row, as scikit-learn requires. A warning counts those that are not to be trusted."""
        table = self.predict_table(X, show_rejected=True)
        if (doubted := table.reason[table.reason != ""]).size:
            warnings.warn(
                f"{doubted.size} of {len(table)} rows would be refused: {doubted.iloc[0]}.", stacklevel=2
            )
        return table[self.targets_[0] if self.one_target_ else self.targets_].to_numpy()

    def predict_table(self, X: Any, show_rejected: bool = False) -> pd.DataFrame:
        """Values with intervals and verdicts, as `Model.predict` gives them."""
        check_is_fitted(self)
        if not isinstance(X, pd.DataFrame) and (found := np.shape(X)[-1]) != self.n_features_in_:
            raise InputError(f"X has {found} columns, but the model was fitted on {self.n_features_in_}.")
        return self.model_.predict(self._spectra(X), show_rejected=show_rejected)

    def _spectra(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame) and self.axis is None:
            return read(X)
        return Spectra.from_arrays(X, np.arange(np.shape(X)[-1]) if self.axis is None else self.axis)
