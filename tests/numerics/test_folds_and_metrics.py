import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from nutrispec.numerics.bootstrap import resampled
from nutrispec.numerics.folds import group_folds
from nutrispec.numerics.metrics import regression_metrics
from nutrispec.numerics.paper_metrics import Errors


@given(st.lists(st.integers(0, 20), min_size=1), st.integers(2, 10), st.integers(0, 99))
def test_no_group_is_split(groups, count, seed):
    folds = group_folds(np.array(groups), count, seed)
    assert len(set(zip(groups, folds, strict=True))) == len(set(groups))
    assert len(set(folds)) == min(count, len(set(groups)))


def test_metrics_agree_with_other_libraries():
    reference, noise = np.random.default_rng(0).uniform(1, 9, (2, 50))
    predicted = reference + 0.2 * noise
    found = regression_metrics(np.append(reference, np.nan), np.append(predicted, 1))
    assert found["n"] == 50
    assert found["rmse"] == pytest.approx(metrics.root_mean_squared_error(reference, predicted))
    assert found["r2"] == pytest.approx(metrics.r2_score(reference, predicted))
    assert found["mape"] == pytest.approx(100 * metrics.mean_absolute_percentage_error(reference, predicted))
    assert found["slope"] == pytest.approx(stats.linregress(predicted, reference).slope)
    assert found["sep"] == pytest.approx(0.2 * noise.std(ddof=1))


def test_replicates_do_not_narrow_a_bootstrap_interval():
    values = np.random.default_rng(0).normal(size=30)
    once, tenfold = (
        resampled(
            lambda counts, n=n: {"mean": counts @ values.repeat(n) / counts.sum(axis=1)},
            np.arange(30 * n) // n,
            0,
        )
        for n in (1, 10)
    )
    assert tenfold["mean"] == pytest.approx(once["mean"])


def test_a_reference_that_is_zero_but_for_rounding_has_no_percentage_error():
    reference = np.array([100 - 64.1 - 22.3 - 13.6, 2.0, 4.0])
    assert reference[0] != 0
    assert regression_metrics(reference, reference + 1)["mape"] == pytest.approx(37.5)
    percentages = Errors(reference[:, None], reference[:, None] + 1).percentages
    np.testing.assert_allclose(percentages[:, 0], [np.nan, -50, -25])
