import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.numerics.error_scale import ErrorScale, ExponentPrior, fit_power_law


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


def test_a_power_law_follows_many_errors_and_its_prior_where_they_are_few():
    random = np.random.default_rng(0)
    log_signs = random.normal(size=(3000, 2))
    errors = random.exponential(3 * np.exp(log_signs[:, 0]))
    priors = [ExponentPrior(usual=0.5, strength=10, highest=2)] * 2
    many = fit_power_law(log_signs, errors, np.ones(3000), priors)
    np.testing.assert_allclose(many, [np.log(3), 1, 0], atol=0.06)
    few = fit_power_law(log_signs, errors, np.full(3000, 1e-4), priors)
    np.testing.assert_allclose(few[1:], 0.5, atol=0.03)
