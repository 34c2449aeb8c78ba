"""The heads alone, on made-up features."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nutrispec.imaging.heads import quantities as head_quantities
from nutrispec.imaging.heads.classes import fit_classes
from nutrispec.imaging.heads.groups import sitting_folds
from nutrispec.imaging.heads.quantities import fit_quantities
from nutrispec.numerics.folds import group_folds
from nutrispec.numerics.groups import stratified_sample
from nutrispec.numerics.linalg import softmax


@given(st.lists(st.integers(0, 9), min_size=1, max_size=60))
def test_anchors_cover_every_group_first(groups):
    groups = np.array(groups)
    assert sorted(groups[stratified_sample(groups, len(set(groups)))]) == sorted(set(groups))


def test_photos_of_one_sitting_are_held_out_together():
    labels, sittings, groups = np.arange(40) // 20, np.arange(40) % 20 // 4, np.arange(40) // 2
    view = np.outer(sittings, np.ones(3)) + np.random.default_rng(0).normal(size=(40, 3)) / 20
    folds = sitting_folds(view, labels, groups).reshape(2, 5, 4)
    assert (np.ptp(folds, axis=2) == 0).all()
    assert (np.sort(folds[:, :, 0]) == np.arange(5)).all()


def test_classes_do_as_well_as_scikit_learn_and_are_calibrated():
    random = np.random.default_rng(0)
    labels = random.integers(0, 4, 3300)
    x = (np.eye(4, 30)[labels] * 2 + random.normal(size=(3300, 30))) * random.uniform(0.5, 2, 30)
    rows = np.arange(300)
    head, _ = fit_classes({"pooled": x[:300]}, labels[:300], 5, rows, group_folds(rows, 5, 0))
    chances = softmax(head.logits({"pooled": x[300:]}))
    accuracy = np.mean(chances.argmax(axis=1) == labels[300:])
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(x[:300], labels[:300])
    assert accuracy > peer.score(x[300:], labels[300:]) - 0.02
    assert chances.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)
    assert chances[:, 4].max() < 1e-6  # a class with no photos


def test_views_of_one_object_do_not_vouch_for_each_other():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 4)
    views = {"pooled": random.normal(size=(60, 100))[groups] + random.normal(size=(240, 100)) / 20}
    labels, y = random.integers(0, 2, 60)[groups], random.uniform(1, 2, (60, 1))[groups]
    _, logits = fit_classes(views, labels, 2, groups, group_folds(groups, 5, 0))
    assert np.mean(logits.argmax(axis=1) == labels) < 0.7
    _, held_out, _ = fit_quantities(views, None, y, [0], groups, 0)
    assert np.std(held_out - y) > 0.9 * np.std(y)


@pytest.mark.parametrize("anchors", [1000, 40])
def test_held_out_errors_foretell_new_ones(monkeypatch, anchors):
    monkeypatch.setattr(head_quantities, "_MOST_ANCHORS", anchors)
    random = np.random.default_rng(0)
    x = random.normal(size=(1200, 6))
    y = np.column_stack([100 * np.exp(x[:, 0] / 2 + random.normal(size=1200) / 5), x[:, 1] - 1])
    head, held_out, _ = fit_quantities({"pooled": x[:200]}, None, y[:200], [0, 1], np.arange(200), 0)
    value, spread = head.estimate({"pooled": x[200:]})
    errors = np.abs(value - y[200:])
    assert errors[:, 0].mean() == pytest.approx(np.abs(held_out - y[:200])[:, 0].mean(), rel=0.2)
    assert np.mean(errors[:, 0] / y[200:, 0]) < 0.2 and errors[:, 1].mean() < 0.15
    wide = spread[:, 0] > np.median(spread[:, 0])
    assert errors[wide, 0].mean() > 1.7 * errors[~wide, 0].mean()
