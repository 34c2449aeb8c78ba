"""The closed forms, against refitting with scikit-learn and against the textbook likelihood."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from nutrispec.numerics.kernels import nystrom, orthogonalised
from nutrispec.numerics.linalg import principal_axes
from nutrispec.numerics.ridge import cross_validated_ridge, group_blocks, marginal_deviance, ridge_path, solve

SEEDS = st.integers(0, 999)


@given(SEEDS, st.sampled_from([3, 12, 30]), st.sampled_from([4, 40]))
def test_a_target_with_holes_is_fitted_as_without_those_rows(seed, group_count, terms):
    random = np.random.default_rng(seed)
    x = random.normal(size=(30, terms))
    x -= x.mean(axis=0)
    y = x[:, :2] + random.normal(size=(30, 2))
    y[random.permutation(30)[:3], 1] = np.nan
    y -= np.nanmean(y, axis=0)
    groups = np.arange(30) % group_count
    sizes, axes = principal_axes(x)
    solution = solve(x @ axes / sizes, sizes**2, y, group_blocks(groups))

    known = np.isfinite(y[:, 1])
    ridge = Ridge(alpha=solution.noise[1], solver="svd")
    fitted = x @ axes @ solution.coefficients[:, 1] + solution.intercept[1]
    np.testing.assert_allclose(fitted, ridge.fit(x[known], y[known, 1]).predict(x), atol=1e-3)
    out = known & (groups == groups[known][0])
    ridge.fit(x[known & ~out], y[known & ~out, 1])
    np.testing.assert_allclose(solution.errors[out, 1], y[out, 1] - ridge.predict(x[out]), atol=1e-3)
    assert not solution.errors[~known, 1].any()

    rest = x[known] - x[known].mean(axis=0)
    own_sizes, own_axes = principal_axes(rest)
    alone = solve(rest @ own_axes / own_sizes, own_sizes**2, y[known, 1:], group_blocks(groups[known]))
    if terms == 4:  # with more terms than rows, the likelihood can be flat
        assert abs(np.log10(solution.noise[1] / alone.noise[0])) < 0.3


@given(SEEDS, st.sampled_from([3, 12]))
def test_inflation_is_one_plus_the_leverage_without_the_group(seed, group_count):
    random = np.random.default_rng(seed)
    x, groups = random.normal(size=(30, 4)), random.integers(0, group_count, 30)
    y = x[:, :1] + random.normal(size=(30, 1))
    x, y = x - x.mean(axis=0), y - y.mean()
    sizes, axes = principal_axes(x)
    solution = solve(x @ axes / sizes, sizes**2, y, group_blocks(groups))
    out, design = groups == groups[0], np.column_stack([x, np.ones(30)])
    normal = design[~out].T @ design[~out] + np.diag([*[solution.noise[0]] * 4, 0])
    leverage = np.diag(design[out] @ np.linalg.solve(normal, design[out].T))
    np.testing.assert_allclose(solution.inflation[out, 0], 1 + leverage)


@given(SEEDS)
def test_nystrom_features_of_all_rows_give_kernel_ridge_without_each_group(seed):
    random = np.random.default_rng(seed)
    x, y, groups = random.normal(size=(20, 5)), random.normal(size=(20, 2)), random.integers(0, 7, 20)
    taught, asked = rbf_kernel(x), rbf_kernel(x + random.normal(size=x.shape) / 10, x)
    projection, eigenvalues, design = nystrom(taught)
    penalties, out = np.array([[1e-3], [1.0]]), groups == groups[0]
    path = ridge_path(design, eigenvalues + penalties, y, group_blocks(groups), asked @ projection)
    for penalty, held_out in zip(penalties[:, 0], path.held_out, strict=True):
        refit = KernelRidge(alpha=penalty, kernel="precomputed").fit(taught[~out][:, ~out], y[~out])
        np.testing.assert_allclose(held_out[out], refit.predict(asked[out][:, ~out]), atol=1e-6)


@given(SEEDS)
def test_few_landmarks_give_orthogonal_features_of_the_low_rank_kernel(seed):
    x = np.random.default_rng(seed).normal(size=(30, 4))
    kernel = rbf_kernel(x, x[:8])
    first = nystrom(kernel[:8]).projection
    projection, eigenvalues, features = orthogonalised(first, kernel @ first)
    np.testing.assert_allclose(features, kernel @ projection, atol=1e-9)
    np.testing.assert_allclose(features.T @ features, np.diag(eigenvalues), atol=1e-9)
    np.testing.assert_allclose(
        features @ features.T, kernel @ np.linalg.solve(kernel[:8], kernel.T), atol=1e-8
    )


@given(SEEDS)
def test_each_target_takes_its_best_penalty_and_rows_without_a_value_are_still_estimated(seed):
    random = np.random.default_rng(seed)
    x, folds = random.normal(size=(31, 4)), np.arange(31) % 3
    y = np.column_stack([x[:, 0], random.normal(size=31)])
    y[:5, 1] = np.nan
    fit = cross_validated_ridge(x, y, group_blocks(folds), np.outer([0.1, 100], np.ones(4)))
    for target, wanted in enumerate(y.T):
        known, options = np.isfinite(wanted), []
        for penalty in (0.1, 100):
            ridge, held_out = Ridge(penalty, fit_intercept=False), np.empty(31)
            for test in (folds == fold for fold in range(3)):
                held_out[test] = ridge.fit(x[known & ~test], wanted[known & ~test]).predict(x[test])
            options.append((held_out, ridge.fit(x[known], wanted[known]).coef_))
        held_out, coefficients = min(options, key=lambda one: np.nansum((one[0] - wanted) ** 2))
        np.testing.assert_allclose(fit.held_out[:, target], held_out, atol=1e-9)
        np.testing.assert_allclose(fit.coefficients[:, target], coefficients, atol=1e-9)


@given(SEEDS, st.floats(-3, 3))
def test_the_deviance_is_that_of_a_gaussian_process(seed, power):
    x, y = np.split(np.random.default_rng(seed).normal(size=(12, 5)), [4], axis=1)
    sizes, axes = principal_axes(x)
    explained = ((x @ axes / sizes).T @ y) ** 2
    found = marginal_deviance(sizes**2, explained, (y**2).sum() - explained.sum(), np.array([10**power]), 12)
    covariance = np.eye(12) + x @ x.T / 10**power
    expected = 12 * np.log(y.T @ np.linalg.solve(covariance, y)) + np.linalg.slogdet(covariance)[1]
    assert found == pytest.approx(expected)
