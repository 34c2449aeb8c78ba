import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.spectral.whitening import fit_whitening


@given(st.integers(4, 40), st.integers(1, 30), st.floats(-6, 6))
def test_scores_are_uncorrelated_and_of_one_size_whatever_the_shape_and_unit(rows, bands, power):
    random = np.random.default_rng(rows)
    x = random.normal(size=(rows, bands)).cumsum(axis=1) * 10**power
    whitening, loadings = fit_whitening(x, random.normal(size=(rows, 2)), None)
    scores = whitening.scores(x)
    assert scores.shape == (rows, bands) and loadings.shape == (bands, 3, bands)
    assert np.mean(whitening.distance(scores) ** 2) == pytest.approx(1)
    covariance = scores.T @ scores / rows
    np.testing.assert_allclose(covariance, np.diag(np.diag(covariance)), atol=1e-5)
