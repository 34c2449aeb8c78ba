"""What a photo and each cell of it may show, and how much of the food's weight each cell holds."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from nutrispec.food.plate.head import CellHead
from nutrispec.food.plate.lexicon import Lexicon
from nutrispec.imaging.encoder import SIGLIP2_SHARPNESS
from nutrispec.numerics import softmax, unit_rows

_CELL_SHARPNESS = 100.0  # below SigLIP's own, as a cell's embedding is noisier
_PHOTO_NOTHING = 0.11  # the similarity at which "none of these" is as likely as a text
_CELL_NOTHING = 0.095  # lower, as cells are less similar to every text
_NEIGHBOURS = 0.2  # of the cells around it, added to a cell: more loses small foods, less lists noise
_WHOLE = 0.3  # of the whole photo, added to a cell for the same reasons
# The similarity to the nearest learned plate over which the head takes over from the texts and tables. Most
# restaurant and shop photos lie below it, and plates of other days above it.
_FAMILIAR = (0.80, 0.87)
# The part of a photo's embedding in the span of the learned plates, which also hold new mixtures of their foods.
# Nine in ten plates of other days lie above it, and nine in ten restaurant meals below.
_TYPICAL = (0.85, 0.89)
_LEAST_LEARNED = 0.2  # of the learned naming applies to any photo: more calls every curry chicken breast
_CENTRING = 0.5  # in an unfamiliar photo, food at the edge is often someone else's
_DISCOUNT = 0.25  # off the logits beside the discriminant's, as both were learned from the same plates
_TINY = 1e-30


@dataclass(frozen=True, eq=False)
class Evidence:
    photo: np.ndarray  # (names,): the probability of each food for the whole photo
    paired: np.ndarray  # (names,): the part of that which texts of two foods gave, such as curry with rice
    cells: np.ndarray  # (cells, names): the probability of each food in each cell
    weights: np.ndarray  # (cells,): each cell's share of the food's weight
    familiarity: float  # 1 for a photo like the learned plates, 0 for one unlike them
    typicality: float  # at most that: a restaurant's pizza may be like one learned plate, and unlike the rest
    summary: np.ndarray  # the embeddings of the photo and of its food, side by side; of length 1
    food: float  # the probability that the photo shows food
    package: float  # and that it shows a closed package
    clearest: float  # the probability of food in the cells that show it most clearly


def weigh(
    regions: np.ndarray, lexicon: Lexicon, head: CellHead, familiarity: float | None = None
) -> Evidence:
    """From `Encoder.encode_regions`. A `familiarity` replaces the photo's own, and its typicality."""
    units = unit_rows(regions)
    photo = units[0]
    if familiarity is None:
        typicality = float(np.interp(np.square(head.span @ photo).sum(), _TYPICAL, (0, 1)))
        familiarity = max(typicality, float(np.interp((head.photos @ photo).max(), _FAMILIAR, (0, 1))))
    else:
        typicality = familiarity
    whole = lexicon.logits(photo[None], SIGLIP2_SHARPNESS)
    anything = softmax(np.append(whole, SIGLIP2_SHARPNESS * _PHOTO_NOTHING)[None])[0, :-1]

    cells = cell_features(regions)
    logits, foodness = cell_logits(cells, lexicon)
    centred = cells - head.centre
    learned = max(familiarity, _LEAST_LEARNED)
    taught = lexicon.places(head.foods)
    logits[:, taught] += learned * (centred @ head.naming + head.naming_bias)
    off_centre = ((cell_centres(len(cells)) * 2 - 1) ** 2).sum(axis=1)
    weights = foodness * np.exp(centred @ head.heaviness - _CENTRING * (1 - familiarity) * off_centre)
    weights /= weights.sum()
    in_cells = lexicon.food_chances(logits)[0]
    opinion = centred @ head.discriminant + head.discriminant_bias
    in_cells[:, taught] = _reconsidered(in_cells[:, taught], opinion, typicality)
    chances, paired = lexicon.food_chances(whole)
    return Evidence(
        photo=chances[0],
        paired=paired[0],
        cells=in_cells,
        weights=weights,
        familiarity=familiarity,
        typicality=typicality,
        summary=(np.append(photo, unit_rows(weights[None] @ units[1:])) / math.sqrt(2)).astype(np.float32),
        food=float(anything[~lexicon.is_background].sum()),
        package=float(anything[lexicon.kinds == "package"].sum()),
        clearest=float(np.sort(foodness)[-2]),
    )


def cell_features(regions: np.ndarray) -> np.ndarray:
    """(cells, features): each cell's unit embedding, steadied by its surroundings."""
    units = unit_rows(regions)
    cells = units[1:]
    return unit_rows(cells + _NEIGHBOURS * (neighbours(len(cells)) @ cells) + _WHOLE * units[0])


def cell_logits(cells: np.ndarray, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """By the texts alone: the logit of each name in each cell, and the probability that the cell shows food."""
    logits = lexicon.logits(cells, _CELL_SHARPNESS)
    odds = np.exp(logits.astype(np.float64) - _CELL_SHARPNESS * _CELL_NOTHING)
    food = odds @ lexicon.is_edible
    return logits, food / (food + odds @ lexicon.is_background + 1)


def _reconsidered(chances: np.ndarray, opinion: np.ndarray, say: float) -> np.ndarray:
    """Pooled with the logits of a second opinion. Each cell keeps its total, so other foods lose nothing."""
    logits = (1 - say * _DISCOUNT) * np.log(chances + _TINY) + say * opinion
    return chances.sum(axis=1, keepdims=True) * softmax(logits)


@cache
def cell_centres(count: int) -> np.ndarray:
    """(cells, 2): across and down, from 0 to 1."""
    side = math.isqrt(count)
    down, across = np.divmod(np.arange(count), side)
    return (np.column_stack([across, down]) + 0.5) / side


@cache
def neighbours(count: int) -> np.ndarray:
    """(cells, cells): averages over the cells that touch each one."""
    centres = cell_centres(count)
    steps = np.rint(np.abs(centres[:, None] - centres).max(axis=2) * math.isqrt(count))
    touching = (steps == 1).astype(np.float32)
    return touching / touching.sum(axis=1, keepdims=True)
