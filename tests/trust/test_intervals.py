import numpy as np
import pytest

from nutrispec.trust.intervals import group_quantile, groups_needed
from nutrispec.trust.skill import beats_mean


def test_single_rows_give_the_split_conformal_quantile():
    assert group_quantile(np.arange(1.0, 20), np.arange(19), 0.9) == 18


def test_a_much_scanned_group_has_one_vote():
    scores, groups = np.r_[np.full(500, 0.1), np.arange(2.0, 20)], np.r_[np.zeros(500), np.arange(1, 19)]
    assert group_quantile(scores, groups, 0.9) == 18


def test_photos_are_covered_as_often_as_they_come():
    """Small groups are hard here, so a vote for each group would cover 97% of the photos."""
    random = np.random.default_rng(0)
    sizes = np.tile([1, 12], 40)
    groups = np.arange(80).repeat(sizes)
    scores = np.abs(random.normal(size=(200, 2, len(groups)))) * np.where(sizes == 1, 2, 1)[groups]
    covered = [np.mean(new <= group_quantile(old, groups, 0.9, by_row=True)) for old, new in scores]
    assert 0.9 < np.mean(covered) < 0.92


def test_the_frames_of_one_video_do_not_set_the_interval():
    scores, groups = np.r_[np.full(500, 0.1), np.arange(2.0, 40)], np.r_[np.zeros(500), np.arange(1, 39)]
    assert group_quantile(scores, groups, 0.9, by_row=True) == 36


def test_new_groups_are_covered():
    random, groups = np.random.default_rng(0), np.arange(60) // 4
    draws = np.abs(random.normal(size=(3000, 16)).repeat(4, axis=1) + random.normal(0, 0.2, (3000, 64)))
    assert 0.89 < np.mean([draw[-1] <= group_quantile(draw[:60], groups, 0.9) for draw in draws]) < 0.95


@pytest.mark.parametrize(("coverage", "groups"), [(0.9, 9), (0.95, 19), (0.99, 99)])
def test_groups_needed(coverage, groups):
    assert groups_needed(coverage) == groups


def test_the_mean_does_not_beat_itself():
    reference, groups = np.random.default_rng(0).normal(size=50), np.arange(50)
    assert not beats_mean(reference.mean() - reference, reference, groups)
    assert beats_mean(0.5 * reference, reference, groups)
