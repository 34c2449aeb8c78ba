import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import Ridge

import nutrispec
from nutrispec.datasets.tecator import load_tecator
from nutrispec.numerics.linalg import Landmarks, principal_axes
from nutrispec.numerics.ridge import group_blocks, solve
from nutrispec.spectral.binning import Binning
from nutrispec.spectral.blend.members import _pivots
from nutrispec.spectral.blend.predictor import matern
from nutrispec.spectral.preprocessing import View


@given(st.integers(0, 999), st.sampled_from([3, 40]), st.sampled_from([3, 25]))
def test_closed_form_errors_equal_refitting_without_each_group(seed, bands, group_count):
    random = np.random.default_rng(seed)
    x, groups = random.normal(size=(30, bands)), random.permutation(np.arange(30) % group_count)
    y = x[:, :1] + random.normal(size=(30, 1))
    x, y = x - x.mean(axis=0), y - y.mean()
    sizes, axes = principal_axes(x)
    solution = solve(x @ axes / sizes, sizes**2, y, group_blocks(groups))
    for group in range(3):
        rows = groups == group
        refitted = Ridge(solution.noise[0], solver="svd").fit(x[~rows], y[~rows, 0])
        assert solution.errors[rows, 0] == pytest.approx(y[rows, 0] - refitted.predict(x[rows]), abs=1e-3)


def test_the_kernel_is_matern():
    points = np.random.default_rng(0).normal(size=(6, 3))
    scaled = np.sqrt(5) * points
    assert matern(Landmarks(scaled).squared_distances(scaled)) == pytest.approx(Matern(nu=2.5)(points))


@pytest.mark.parametrize("derivative", [1, 2])
def test_filters_are_savitzky_golay(derivative):
    x = np.random.default_rng(0).normal(size=(2, 100))
    ours = x @ View(False, derivative, 0.1).matrix(np.arange(100.0))
    assert ours == pytest.approx(savgol_filter(x, 11, 2, derivative, delta=0.2))


def test_no_filter_reaches_across_a_gap():
    matrix = View(False, 1, 0.1).matrix(np.r_[0:30, 100:130].astype(float))
    assert not matrix[:30, 30:].any()
    assert not matrix[30:, :30].any()


def test_auto_beats_pls_on_meat_and_its_low_rank_form_stays_close():
    training, test = load_tecator()

    def rmse(**choices):
        fat = (
            nutrispec.train(training, targets="fat_pct", **choices).predict(test, show_rejected=True).fat_pct
        )
        return np.sqrt(np.mean((fat - test.table.fat_pct.astype(float)) ** 2))

    exact = rmse()
    assert exact < 0.45 < 1 < rmse(method="pls")
    assert rmse(options={"landmarks": 100}) < 1.3 * exact


def test_large_sets_take_the_shortlist(mixtures):
    model, test = nutrispec.train(mixtures(700), options={"landmarks": 100}), mixtures(50, seed=1)
    assert np.abs(model.predict(test, show_rejected=True).fat - test.fat).mean() < 0.15


def test_bins_are_means_that_stop_at_a_gap():
    axis = np.r_[np.arange(1501.0), 5000 + np.arange(1000.0)]
    binning = Binning.of(axis)
    centres = binning(axis[None])[0]
    assert len(centres) <= 400
    assert not ((centres > 1500) & (centres < 5000)).any()
    np.testing.assert_allclose(binning(np.ones((1, len(axis)))), 1)
    assert sorted(binning.bands[binning.weights > 0]) == list(range(len(axis)))
    assert Binning.of(axis[:2000]) is None


def test_a_rare_kind_of_row_gets_a_landmark():
    points = np.random.default_rng(0).normal(0, 0.1, (50, 3))
    points[17] += 5
    chosen, projection = _pivots(points, 20)
    assert (chosen == points[17]).all(axis=1).any()
    kernel = matern(Landmarks(chosen).squared_distances(chosen))
    np.testing.assert_allclose(projection.T @ kernel @ projection, np.eye(20), atol=1e-6)


def test_a_model_of_a_very_fine_grid_is_small_and_survives_saving(tmp_path):
    training, test = load_tecator()
    axis = np.linspace(training.axis[0], training.axis[-1], 4000)
    training, test = training[:60], test[:10]
    fine = [np.array([np.interp(axis, one.axis, row) for row in one.values]) for one in (training, test)]
    table = pd.DataFrame(fine[0], columns=axis).assign(fat_pct=training.table.fat_pct.to_numpy(float))
    nutrispec.train(table).save(path := tmp_path / "fine.nsm")
    found = nutrispec.load(path).predict(pd.DataFrame(fine[1], columns=axis), show_rejected=True)
    assert path.stat().st_size < 12e6
    assert np.abs(found.fat_pct - test.table.fat_pct.to_numpy(float)).median() < 1.5
