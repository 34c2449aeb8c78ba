import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression

from nutrispec.datasets.tecator import load_tecator
from nutrispec.spectral.pls.components import fit_folds

FOLDS = [slice(0, 20), slice(20, 45), slice(45, None)]


def predict(components, x):
    return (x @ components.weights - components.score_means) @ components.loadings + components.intercept


@given(st.integers(0, 999), st.sampled_from([8, 90]), st.sampled_from([1, 3]), st.sampled_from([0, 0.1, 0.6]))
def test_each_fold_is_scikit_learns_fit_on_its_other_known_rows(seed, bands, outputs, lacking):
    random = np.random.default_rng(seed)
    x = 5 + random.normal(size=(70, bands))
    y = x @ random.normal(size=(2, bands, outputs)) + random.normal(size=(2, 70, outputs))
    y[1, random.permutation(70)[: int(70 * lacking)]] = np.nan
    for model, fits in fit_folds(x, y, FOLDS, 4).items():
        for fitted, left_out in zip(fits, [*FOLDS, slice(0)], strict=True):
            rows = np.isfinite(y[model, :, 0])
            rows[left_out] = False
            peer = PLSRegression(4, scale=False, tol=1e-20, max_iter=20_000).fit(x[rows], y[model, rows])
            assert predict(fitted, x) == pytest.approx(peer.predict(x), abs=1e-4)


def test_late_components_of_raw_spectra_keep_their_digits():
    training, test = load_tecator()
    fat = training.table.fat_pct.to_numpy(float)[:, None]
    fitted = fit_folds(training.values, fat[None], FOLDS, 25)[0][-1]
    for count, tolerance in ((8, 1e-6), (25, 1e-3)):
        expected = PLSRegression(count, scale=False).fit(training.values, fat).predict(test.values)
        assert predict(fitted.first(count), test.values) == pytest.approx(expected, abs=tolerance)


def test_components_past_the_rank_do_nothing():
    random = np.random.default_rng(0)
    x = random.normal(size=(70, 3)) @ random.normal(size=(3, 30))
    y = x[:, :1] + random.normal(size=(70, 1))
    fitted = fit_folds(x, y[None], FOLDS, 10)[0][-1]
    assert np.count_nonzero(fitted.weights.any(axis=0)) == 3
    assert predict(fitted, x) == pytest.approx(PLSRegression(3, scale=False).fit(x, y).predict(x))
