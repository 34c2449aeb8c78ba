import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import nnls

from nutrispec.spectral.blend import blend_weights


@given(st.integers(0, 999), st.sampled_from([3, 170]), st.sampled_from([20, 200, 2000]))
def test_weights_are_those_of_the_whole_problem(seed, members, groups):
    random = np.random.default_rng(seed)
    errors = (1 + random.normal(size=(members, 6))) @ random.normal(size=(6, 300))
    errors += 4 * random.normal(size=300) + random.normal(size=errors.shape)
    squares = (errors**2).sum(axis=1)
    design = np.vstack(
        [errors.T / np.sqrt(squares.min()), np.diag(np.sqrt(400 / groups) * squares / squares.min())]
    )
    summing = 1e4  # a heavy row holds the sum at 1
    expected = nnls(
        np.vstack([design, np.full(members, summing)]), np.append(np.zeros(len(design)), summing)
    )[0]
    expected[expected < 1e-3] = 0
    found = blend_weights(errors[:, :, None], groups, np.zeros(members, bool), 1)[:, 0]
    assert found == pytest.approx(expected / expected.sum(), abs=1e-5)
