import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.numerics.error_scale import ErrorScale


@given(st.integers(0, 10_000))
def test_the_telling_sign_gets_the_weight(seed):
    random = np.random.default_rng(seed)
    telling, idle = random.exponential(size=(2, 1000))
    errors = random.laplace(size=(1000, 2)) * (0.2 + telling)[:, None] * (1, 100)
    errors[::7, 0] = np.nan
    signs = [telling, idle, np.zeros(1000)]
    scale = ErrorScale.fit(signs, errors)
    assert scale.weights[0] > 5 * scale.weights[1] and scale.weights[2] == 0
    spread = scale.spread(signs)
    assert (spread > 0).all()
    np.testing.assert_allclose(np.nanmean(abs(errors) / spread, axis=0), 1, atol=0.2)
