import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.numerics import principal_axes
from nutrispec.trust import Novelty, Survey

FOLDS = np.arange(300) % 5


def scans(seed, decay):
    """Simulated, with 150 components whose sizes fall by that factor from first to last."""
    random = np.random.default_rng(seed)
    axes = np.linalg.qr(random.normal(size=(150, 150)))[0]
    return 1 + 0.1 * (random.normal(size=(300, 150)) * np.geomspace(1, 1 / decay, 150)) @ axes


def by_separate_pictures(x, trusted, count):
    scores = np.empty((len(x), 10))
    for fold in range(5):
        rows = x[(fold != FOLDS) & trusted]
        picture = Novelty.of(rows, *principal_axes(rows - rows.mean(axis=0)), True, count)
        scores[fold == FOLDS] = picture.scores(x[fold == FOLDS])
    return scores


@given(st.integers(0, 999), st.sampled_from([2, 1e2, 1e4, 1e6]))
def test_held_out_distances_are_those_from_pictures_that_never_saw_the_rows(seed, decay):
    x = scans(seed, decay)
    trusted = np.arange(300) % 23 > 0
    picture, scores = Survey.of(x, FOLDS, spectral=True, trusted=trusted)
    expected = by_separate_pictures(x, trusted, len(picture.deviations))
    assert scores[:, :3] == pytest.approx(expected[:, :3], rel=0.01)


def test_a_fold_of_noisy_scans_does_not_lend_its_axes_to_its_own_judge():
    x = scans(0, 1e6)
    x[FOLDS == 0] += np.random.default_rng(1).normal(0, 0.01, (60, 150))
    picture, scores = Survey.of(x, FOLDS, spectral=True)
    expected = by_separate_pictures(x, True, len(picture.deviations))
    assert scores[FOLDS == 0] == pytest.approx(expected[FOLDS == 0])
