"""What the scikit-learn estimators share."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from nutrispec.model.identity import Provenance
from nutrispec.model.plan import Plan
from nutrispec.model.registry import check_options, find_method
from nutrispec.model.training import fit_model
from nutrispec.samples import References, Spectra

_WAVELENGTH = re.compile(r"\D*(\d+(?:\.\d+)?)\D*")


class SpectralEstimator(BaseEstimator):
    """From arrays to `Spectra`, and from those to a `Model` and its rows."""

    method: str
    axis: ArrayLike | None
    seed: int
    options: Mapping[str, Any] | None

    def predict_table(self, X: ArrayLike, show_rejected: bool = False) -> pd.DataFrame:
        """Give each row with its verdict, as `Model.predict` does.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row, with the columns of `fit`.
        show_rejected : bool, default False
            Whether rejected rows have answers.

        Returns
        -------
        pandas.DataFrame
        """
        spectra = self._spectra(X)
        return self.model_.predict(spectra, show_rejected=show_rejected)

    def _answers(self, X: ArrayLike) -> pd.DataFrame:
        """An answer in every row, with a warning that counts those not to be trusted."""
        table = self.predict_table(X, show_rejected=True)
        if (doubted := table.reason[table.reason != ""]).size:
            warnings.warn(
                f"{doubted.size} of {len(table)} rows would be refused: {doubted.iloc[0]}.", stacklevel=3
            )
        return table

    def _spectra(self, X: ArrayLike) -> Spectra:
        check_is_fitted(self, "model_")
        values = validate_data(self, _with_text_headers(X), reset=False)
        return Spectra.from_arrays(values, self.axis_, source="X")

    def _training_data(self, X: ArrayLike, y: ArrayLike, **checks: bool) -> tuple[np.ndarray, np.ndarray]:
        """Checked arrays. The columns of `X` are remembered."""
        values, truth = validate_data(
            self, _with_text_headers(X), y, ensure_min_samples=2, ensure_min_features=2, **checks
        )
        self.axis_ = (
            _header_axis(X, values.shape[1]) if self.axis is None else np.asarray(self.axis, dtype=float)
        )
        return values, truth

    def _training_spectra(self, values: np.ndarray, table: pd.DataFrame, groups: ArrayLike | None) -> Spectra:
        """With any groups as the column "group"."""
        check_consistent_length(values, groups)
        if groups is not None:
            table = table.assign(group=np.asarray(groups))
        return Spectra.from_arrays(values, self.axis_, table=table, source="X")

    def _train(self, spectra: Spectra, references: References, **choices: Any) -> None:
        plan = Plan(method=self.method, seed=self.seed, options=self.options or {}, **choices)
        check_options([find_method("spectra", plan.method, bool(references.classes))], plan.options)
        self.model_ = replace(fit_model(spectra, references, plan), provenance=Provenance.of(None, spectra))


def _with_text_headers(X: Any) -> Any:
    """scikit-learn compares headers only if they are text, and wavelengths are often numbers."""
    if isinstance(X, pd.DataFrame) and not X.columns.equals(pd.RangeIndex(X.shape[1])):
        return X.set_axis([str(name) for name in X.columns], axis=1)
    return X


def _header_axis(X: Any, count: int) -> np.ndarray:
    found = [_WAVELENGTH.fullmatch(str(name)) for name in getattr(X, "columns", ())]
    numbers = [float(match[1]) for match in found if match]
    return np.array(numbers if len(set(numbers)) == count else range(count), dtype=float)
