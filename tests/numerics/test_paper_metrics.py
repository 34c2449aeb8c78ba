import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import r2_score

from nutrispec.numerics.bootstrap import resampled, with_interval
from nutrispec.numerics.paper_metrics import Errors, rank_correlation, top_share


def figures(errors, weights=None, predictors=3):
    weights = np.ones(len(errors.reference)) if weights is None else weights
    return {name: value[0] for name, value in errors.metrics(1.0 * weights[None], predictors).items()}


def noisy(seed, rows=40):
    random = np.random.default_rng(seed)
    reference = random.normal((10, 200), (1, 50), (rows, 2))
    return reference, reference + random.normal(0, (0.3, 5), (rows, 2))


def test_by_hand():
    reference = np.array([0.0, 4] * 5)[:, None]  # mean 2, deviation 2
    predicted = reference + np.array([0, 0, 0, 0, 0, 0, 0, -1, 2, 3])[:, None]
    assert figures(Errors(reference, predicted)) == pytest.approx(
        {
            "r2": 1 - 14 / 40,
            "adjusted_r2": 1 - 14 / 40 * 9 / 6,
            "rmse_z": 1.4**0.5 / 2,
            "percentage_error": (25 - 75) / 5,  # the five zeros are left out
            "mean_error": 0.6 / 2,
            "mean_error_worst": 2 / 2,
            "z_score": (7 * 2 + 1 + 0 + 5) / 10 / 2,
            "z_score_worst": (1 + 0 + 5) / 3 / 2,
        }
    )


@given(st.integers(0, 10_000))
def test_a_selection_matches_scikit_learn_and_keeps_the_whole_sets_scale(seed):
    reference, predicted = noisy(seed)
    kept = np.arange(40) % 3 > 0
    found = figures(Errors(reference, predicted), kept)
    assert found["r2"] == pytest.approx(r2_score(reference[kept], predicted[kept]))
    z_errors = ((predicted - reference) / reference.std(axis=0))[kept]
    assert found["rmse_z"] == pytest.approx(np.sqrt(np.mean(z_errors**2)))


@pytest.mark.parametrize(("predictors", "defined"), [(38, True), (39, False), (256, False)])
def test_adjusted_r2_needs_more_rows_than_predictors(predictors, defined):
    assert np.isfinite(figures(Errors(*noisy(0)), predictors=predictors)["adjusted_r2"]) == defined


@pytest.mark.filterwarnings("error")
def test_missing_values_are_left_out_and_nothing_kept_is_not_a_number():
    reference, predicted = noisy(0)
    alone = figures(Errors(reference[5:, :1], predicted[5:, :1]))
    reference[:5], reference[:, 1] = np.nan, np.nan
    assert figures(Errors(reference, predicted)) == pytest.approx(alone)
    assert np.isnan(list(figures(Errors(reference, predicted), np.zeros(40)).values())).all()


def test_top_share_splits_the_edge():
    taken = top_share(np.array([[1.0, 2, 0, 2]]), np.array([9.0, 1, 8, 5]), 0.3)
    assert taken.tolist() == [[1, 0, 0, 0.5]]


def test_rank_correlation_is_spearmans():
    first, second = noisy(1)[0].round().T
    assert rank_correlation(np.ones((1, 40)), first, second)[0] == pytest.approx(spearmanr(first, second)[0])


def test_the_bootstrap_takes_whole_groups_and_is_paired():
    values = np.repeat(np.random.default_rng(0).normal(size=50), 8)

    def interval(groups, shift=0):
        return resampled(lambda w: {"mean": w @ (values + shift) / w.sum(axis=1)}, groups, seed=3)["mean"]

    groups = np.arange(400) // 8
    found = with_interval("mean", interval(groups))
    assert found["mean"] == pytest.approx(values.mean())
    assert found["mean_high"] - found["mean_low"] == pytest.approx(3.92 * values.std() / 50**0.5, rel=0.1)
    np.testing.assert_allclose(interval(groups, 1) - interval(groups), 1)
