"""Classes from spectra as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from nutrispec.model.estimator_base import SpectralEstimator
from nutrispec.nutrition import Basis, Panel
from nutrispec.samples import References, find_groups


class SpectralClassifier(ClassifierMixin, SpectralEstimator):
    """A classifier of spectra, for pipelines and cross-validation.

    `predict` names a class for every row, as scikit-learn requires. Only `predict_table` can answer "none of
    these", so use that for real samples, and for a conformity model of one class. No training row is left out.

    Parameters
    ----------
    method : {"auto", "pls"}, default "auto"
        The blend, or PLS-DA.
    axis : array-like of shape (n_features,), optional
        The wavelength of each column, in nm. By default, the numbers in a DataFrame's headers if each has one
        of its own, and otherwise the columns' positions.
    seed : int, default 0
        For the folds.
    options : dict, optional
        The method's own settings, such as ``{"acceptance": 0.99}``.

    Attributes
    ----------
    model_ : Model
        The trained model. Its classes are those of `classes_`, as text.
    classes_ : numpy.ndarray of shape (n_classes,)
        The classes, sorted.
    axis_ : numpy.ndarray of shape (n_features,)
        The wavelength of each column.
    n_features_in_ : int
        The number of columns in `X`.
    feature_names_in_ : numpy.ndarray of shape (n_features,)
        Their names, where all are text.
    """

    def __init__(
        self,
        method: str = "auto",
        axis: ArrayLike | None = None,
        seed: int = 0,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.axis = axis
        self.seed = seed
        self.options = options

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> SpectralClassifier:
        """Train and calibrate.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row.
        y : array-like of shape (n_samples,)
            The class of each row.
        groups : array-like of shape (n_samples,), optional
            The physical sample of each row, which no inner split parts. By default, replicates are found from
            the spectra.

        Returns
        -------
        SpectralClassifier
            This estimator.
        """
        values, truth = self._training_data(X, y)
        check_classification_targets(truth)
        self.classes_, labels = np.unique(truth, return_inverse=True)
        spectra = self._training_spectra(values, pd.DataFrame({"label": labels}), groups)
        codes, grouping = find_groups(spectra, None if groups is None else "group", [], "label")
        nothing = np.empty((len(labels), 0))
        names = tuple(map(str, self.classes_))
        self._train(
            spectra, References(Panel((), Basis.NONE), nothing, codes, grouping, labels, names, exact=True)
        )
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give the likeliest class of every row, even of one that is none of them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row, with the columns of `fit`.

        Returns
        -------
        numpy.ndarray of shape (n_samples,)

        Warns
        -----
        UserWarning
            If `predict_table` would refuse some rows.
        """
        names = self._answers(X).label
        return self.classes_[[self.model_.classes.index(name) for name in names]]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Give each class's calibrated probability, supposing that the row is one of them.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One spectrum a row, with the columns of `fit`.

        Returns
        -------
        numpy.ndarray of shape (n_samples, n_classes)
            In the order of `classes_`.
        """
        spectra = self._spectra(X)
        if len(self.classes_) == 1:
            return np.ones((len(spectra), 1))
        return np.asarray(self.model_.judge(spectra)[0].probabilities)
