"""Learning how unlike the taught foods a photo is, and what that score is for held-out and for untaught foods."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.heads.groups import nearest_other_group
from nutrispec.imaging.heads.predictor import Anchors
from nutrispec.imaging.heads.vocabulary import FoodTexts, TaughtFoods
from nutrispec.numerics import softmax, stratified_sample, unit_rows

# Beside the distance in words, which counts 1. More refuses photos of taught foods from another day.
_PHOTO_WEIGHT = 0.1
_MOST_PROTOTYPES = 500  # photos, where there are no classes; about 1 MB
_OTHER_FOOD = 0.75  # most untaught foods are further than this, in words, from every training photo


@dataclass(frozen=True, eq=False)
class Familiarity:
    foods: TaughtFoods | None  # None for an encoder without texts
    photo_weight: float
    held_out: np.ndarray  # each training row's doubt
    untaught: np.ndarray | None  # doubts of foods that were not taught, where they can be estimated


def familiarity_of_classes(
    embeddings: np.ndarray,
    anchors: Anchors,
    kept: np.ndarray,
    texts: FoodTexts | None,
    labels: np.ndarray,
    logits: np.ndarray,
    folds: np.ndarray,
) -> Familiarity:
    """The anchors are the rows `kept`. Each class in turn stands in for an untaught food, by being left out."""
    held_out = nearest_other_group(anchors, embeddings, folds, kept)
    untaught = nearest_other_group(anchors, embeddings, labels, kept)
    if texts is None:
        return Familiarity(None, 1.0, held_out, untaught)
    meanings = texts.meanings(embeddings)
    members = np.eye(logits.shape[1])[labels]
    distances = np.empty_like(logits)
    for test in (folds == fold for fold in np.unique(folds)):
        distances[test] = 1 - meanings[test] @ unit_rows(members[~test].T @ meanings[~test]).T
    without_own = np.where(members > 0, logits.min(axis=1, keepdims=True) - 1e3, logits)
    return Familiarity(
        TaughtFoods(texts, unit_rows(members.T @ meanings).astype(np.float16)),
        _PHOTO_WEIGHT,
        _PHOTO_WEIGHT * held_out + np.sum(softmax(logits) * distances, axis=1),
        _PHOTO_WEIGHT * untaught + np.sum(softmax(without_own) * distances, axis=1),
    )


def familiarity_of_photos(
    embeddings: np.ndarray, anchors: Anchors, kept: np.ndarray, texts: FoodTexts | None, groups: np.ndarray
) -> Familiarity:
    """Without classes, each training photo stands for a food."""
    held_out = nearest_other_group(anchors, embeddings, groups, kept)
    if texts is None:
        return Familiarity(None, 1.0, held_out, None)
    some = stratified_sample(groups, _MOST_PROTOTYPES)
    foods = TaughtFoods(texts, texts.meanings(embeddings[some]).astype(np.float16))
    distances = np.where(groups[:, None] == groups[some], 1, foods.distances(embeddings))
    photos = _PHOTO_WEIGHT * held_out
    return Familiarity(foods, _PHOTO_WEIGHT, photos + distances.min(axis=1), photos + _OTHER_FOOD)
