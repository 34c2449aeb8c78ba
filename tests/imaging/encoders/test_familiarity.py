"""Untaught foods, in a made-up embedding where the scene varies more than the food does."""

import numpy as np
import pytest

from nutrispec.imaging.heads.familiarity import familiarity_of_classes, familiarity_of_photos
from nutrispec.imaging.heads.groups import anchors_of
from nutrispec.imaging.heads.views import POOLED
from nutrispec.imaging.heads.vocabulary import FoodTexts, Vocabulary
from nutrispec.numerics.linalg import softmax, unit_rows
from nutrispec.trust.doubt import parting_limit

FOODS = 30
FEATURES = 64


def photos(labels, random):
    """Food k lies along axis k, as its text does. The other axes hold the scene."""
    scene = random.normal(0, 1, (len(labels), FEATURES)) * np.where(np.arange(FEATURES) < FOODS, 0.05, 1)
    return scene + 0.5 * np.eye(FEATURES)[labels]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("labelled", [True, False])
def test_untaught_foods_are_refused_whatever_the_scene(seed, labelled):
    random = np.random.default_rng(seed)
    labels = np.arange(60) % 4
    rows = np.arange(60)
    taught = photos(labels, random)
    texts = FoodTexts.of(Vocabulary("", np.eye(FOODS, FEATURES)), taught)
    anchors = anchors_of(POOLED, taught, rows)
    if labelled:
        found = familiarity_of_classes(taught, anchors, rows, texts, labels, 9 * np.eye(4)[labels], rows % 5)
    else:
        found = familiarity_of_photos(taught, anchors, rows, texts, rows)
    limit = parting_limit(found.held_out, found.untaught, found.held_out.max())

    def refused(new):
        nearest = np.sqrt(anchors.squared_distances(new).min(axis=1))
        return np.mean(found.photo_weight * nearest + found.foods.distances(new).min(axis=1) > limit)

    assert refused(photos(labels, random)) < 0.05
    assert refused(photos(random.integers(4, FOODS, 60), random)) > 0.95


def test_a_long_vocabulary_is_stored_small_and_keeps_the_texts_in_use():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(5000, FEATURES)))
    texts = FoodTexts.of(Vocabulary("", vectors), vectors[-10:])
    assert texts.codes.nbytes <= 1500 * FEATURES
    assert (texts.meanings(vectors[-10:]).max(axis=1) > 0.99).all()


def test_stored_texts_give_the_probabilities_of_the_shipped_ones():
    random = np.random.default_rng(0)
    vectors = unit_rows(random.normal(size=(200, FEATURES)) + 10)
    embeddings = random.normal(size=(20, FEATURES))
    texts = FoodTexts.of(Vocabulary("", vectors), embeddings)
    exact = softmax(texts.sharpness * unit_rows(embeddings) @ vectors.T)
    np.testing.assert_allclose(texts.meanings(embeddings) ** 2, exact, rtol=0.05)


def test_the_limit_refuses_taught_rows_only_where_that_buys_something():
    taught = np.random.default_rng(0).normal(5, 1, 2000)
    assert np.mean(taught > parting_limit(taught, taught, 9)) < 0.005
    assert np.mean(taught > parting_limit(taught, taught + 2, 9)) == pytest.approx(0.05, abs=0.002)
    assert taught.max() < parting_limit(taught, taught + 20, 9) < taught.min() + 20
