import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression

from nutrispec.datasets.tecator import load_tecator
from nutrispec.method import Task
from nutrispec.spectral import View, with_snv
from nutrispec.spectral.pls import choose_models
from nutrispec.spectral.preprocessing import VIEWS

RAW = View(snv=False)


def task_of(x):
    rows, bands = x.shape
    return Task(x, np.empty((rows, 0)), (), np.arange(rows), axis=1000.0 + np.arange(bands))


def viewed(view, x):
    return with_snv(x) @ view.lift(view.matrix(1000.0 + np.arange(x.shape[1])))


def predict(choice, x):
    weights, score_means, loadings, intercept = choice.components
    return (with_snv(x) @ choice.view.lift(weights) - score_means) @ loadings + intercept


# Few bands, few rows, and many of both: each shares another factor among the views.
@pytest.mark.parametrize("shape", [(70, 12), (50, 90), (410, 420)])
@given(st.integers(0, 999), st.sampled_from([1, 3]), st.sampled_from([0, 0.05, 0.6]))
def test_each_fold_is_scikit_learns_fit_on_its_other_known_rows(shape, seed, outputs, lacking):
    random = np.random.default_rng(seed)
    rows, bands = shape
    x = 5 + random.normal(size=shape)
    y = x @ random.normal(size=(3, bands, outputs)) + random.normal(size=(3, rows, outputs))
    for model in (1, 2):
        y[model, random.permutation(rows)[: int(rows * lacking)]] = np.nan
    task = task_of(x)
    folds = task.folds()
    views = [VIEWS[i] for i in random.integers(len(VIEWS), size=3)]
    for choice, view, own in zip(choose_models(task, y, 4, views), views, y, strict=True):
        inputs, known = viewed(view, x), np.isfinite(own[:, 0])
        for count, training, found, test in [
            (choice.count, known, predict(choice, x), slice(None)),
            *((4, known & (folds != fold), choice.path[:, 3], folds == fold) for fold in range(5)),
        ]:
            peer = PLSRegression(count, scale=False, tol=1e-20, max_iter=20_000)
            expected = peer.fit(inputs[training], own[training]).predict(inputs[test])
            assert found[test] == pytest.approx(expected, abs=1e-4)


def test_many_targets_each_get_the_model_that_they_would_get_alone():
    random = np.random.default_rng(0)
    x = random.normal(size=(60, 20)).cumsum(axis=1)
    y = x @ random.normal(size=(9, 20, 1)) + random.normal(size=(9, 60, 1))
    y[random.random(y.shape) < 0.05] = np.nan
    for choice, own in zip(choose_models(task_of(x), y, 5), y, strict=True):
        (alone,) = choose_models(task_of(x), own[None], 5)
        assert str(choice) == str(alone)
        assert choice.value == pytest.approx(alone.value)


@pytest.mark.parametrize("view", [RAW, View(False, 2, 0.05), View(True, 1, 0.1)])
@pytest.mark.parametrize("rows", [90, 170])
def test_late_components_of_real_spectra_keep_their_digits(view, rows):
    training = load_tecator()[0][:rows]
    fat = training.table.fat_pct.to_numpy(float)[:, None]
    task = task_of(training.values)
    (choice,) = choose_models(task, fat[None], 25, [view])
    inputs, test = viewed(view, task.x), task.folds() == 0
    for count, tolerance in ((8, 1e-6), (25, 1e-3)):
        expected = PLSRegression(count, scale=False).fit(inputs[~test], fat[~test]).predict(inputs[test])
        assert choice.path[test, count - 1] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("view", [RAW, View(False, 2, 0.1)])
@pytest.mark.parametrize("bands", [30, 200])
def test_components_past_the_rank_do_nothing(view, bands):
    random = np.random.default_rng(0)
    x = random.normal(size=(70, 3)) @ random.normal(size=(3, bands)).cumsum(axis=1)
    y = x[:, :1] + random.normal(size=(70, 1))
    (choice,) = choose_models(task_of(x), y[None], 10, [view])
    assert (choice.path[:, 3:] == choice.path[:, 2:3]).all()
    assert not (choice.path[:, 2] == choice.path[:, 1]).all()
    expected = PLSRegression(choice.count, scale=False).fit(viewed(view, x), y).predict(viewed(view, x))
    assert predict(choice, x) == pytest.approx(expected)
