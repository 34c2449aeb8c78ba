"""The few foods that explain a photo's cells, with the share and the place of each.

Foods are added greedily while they raise the cells' likelihood enough, as in facility location (Nemhauser,
Wolsey and Fisher 1978). In a photo typical of the learned plates the cells' probabilities can be trusted, and a food's
expected share decides. Constants that come in pairs are for a photo unlike the learned plates and one like them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from nutrispec.food.plate.evidence import Evidence, cell_centres, neighbours
from nutrispec.food.plate.lexicon import Lexicon

MOST_FOODS = 5
_CANDIDATES = 20  # families; later ones have too little weight to be chosen
_CONTEXT = (10.0, 0.0)  # the odds that a cell gains for the food which the whole photo shows
_STAPLE_ODDS = (3.0, 1.0)  # sides are far more common than any one dish, and are often half hidden
_LEAST_GAIN = (0.15, 0.03)  # in mean log-likelihood, for one more food; less lists garnishes and misreadings
_STAPLE_GAIN = 0.7  # times that for a staple, since missing one costs most carbohydrate
_MOST_OVERLAP = (0.2, 0.5)  # with more, a food is a rival reading of a listed one, and no side
# A food's expected share, times the share that the main food leaves, which lists it in a typical photo.
# With less, fewer of the listed foods are there. The product keeps a single food single.
_EXPECTED_SHARE = 0.014
_MOST_CONTESTED = 0.1  # of the weight; a food that shares more with listed ones is a rival reading
_CLEAR_GAIN = 0.1  # lists a small side there all the same; less splits single foods
_FAINT_EVIDENCE = (0.03, 0.1)  # of the weight, summed over all cells, also lists rice or bread
_PAIR_EVIDENCE = (0.1, 0.6)  # of the whole photo lists a food of a pair; each has at most half
_TOPPING_EVIDENCE = (0.06, 0.15)  # of the weight lists what covers rice that would otherwise stand alone
_LEAST_STAPLE_AREA = (0.2, 0.0)  # a side that shows at all is seldom less of the plate
_PRODUCE_GAIN = (0.5, 0.0)  # more beside fruit or vegetables that fill the photo: it is the next crate
_UNEXPLAINED = 0.02  # the likelihood of a cell that no listed food explains
_AIRY_WEIGHT = (0.5, 1.0)  # of bread, crisps or leaves, against other food of the same area
_PHOTO_VOTE = (2.0, 0.0)  # the whole photo's say in naming the main food, against 1 for its cells
_LEAST_SHARE = 0.03  # below this, a food is a garnish
_IN_BOX = 0.25  # of the weight of a food's heaviest cell, for another cell to lie in its box
_DRINK = 0.5  # the probability from which a photo is of a drink
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Portion:
    """One food on the plate."""

    food: int  # its place in the lexicon
    share: float
    chances: np.ndarray  # (names,): the probability of each food for this portion
    box: tuple[float, float, float, float]


def portions(evidence: Evidence, lexicon: Lexicon) -> list[Portion]:
    """Most first. Their shares sum to 1."""
    weights, cells = _in_context(evidence, lexicon)
    vote = _setting(_PHOTO_VOTE, evidence)
    totals = lexicon.by_family(weights @ cells)
    main = int(np.argmax(totals * (lexicon.by_family(evidence.photo) + _TINY) ** vote))
    families, explained = _choose(main, weights, cells, evidence, lexicon)

    explained /= _prior_odds(evidence, lexicon)[families].clip(min=1)  # they say what is there, not how much
    held = weights[:, None] * explained / (explained.sum(axis=1, keepdims=True) + _UNEXPLAINED)
    areas = held.sum(axis=0) / held.sum()
    areas = np.maximum(areas, lexicon.is_staple[families] * _setting(_LEAST_STAPLE_AREA, evidence))
    shares = areas * np.where(lexicon.is_airy[families], _setting(_AIRY_WEIGHT, evidence), 1)
    kept = shares >= _LEAST_SHARE * shares.sum()
    found = []
    for i in np.flatnonzero(kept):
        family = families[i]
        rivals = ~np.isin(lexicon.family, np.delete(families, i)) & ~lexicon.parts_of(family)
        logits = held[:, i] @ np.log(evidence.cells + _TINY) / held[:, i].sum()
        if family == main:
            logits = (logits + vote * np.log(evidence.photo + _TINY)) / (1 + vote)
        chances = np.exp(logits - logits.max()) * rivals * _prior_odds(evidence, lexicon)
        food = int(np.argmax(chances * (lexicon.family == family)))
        share = float(shares[i] / shares[kept].sum())
        found.append(Portion(food, share, chances / chances.sum(), _box(held[:, i])))
    return sorted(found, key=lambda portion: -portion.share)


def _setting(pair: tuple[float, float], evidence: Evidence) -> float:
    return float(np.interp(evidence.familiarity, (0, 1), pair))


def _prior_odds(evidence: Evidence, lexicon: Lexicon) -> np.ndarray:
    """(names,). A drink beside a plate is no part of it."""
    odds = np.where(lexicon.is_staple, _setting(_STAPLE_ODDS, evidence), 1) * lexicon.is_food
    return odds * ~lexicon.is_drink if evidence.photo @ lexicon.is_drink < _DRINK else odds


def _in_context(evidence: Evidence, lexicon: Lexicon) -> tuple[np.ndarray, np.ndarray]:
    """The cells' weights and probabilities, given the whole photo."""
    prior = _prior_odds(evidence, lexicon)
    weights = evidence.weights * (evidence.cells @ (prior > 0))
    cells = evidence.cells * prior * (1 + _setting(_CONTEXT, evidence) * evidence.photo)
    return weights / weights.sum(), cells / cells.sum(axis=1, keepdims=True)


def _choose(
    main: int, weights: np.ndarray, cells: np.ndarray, evidence: Evidence, lexicon: Lexicon
) -> tuple[np.ndarray, np.ndarray]:
    """The families on the plate, the main one first, and (cells, families) the probability of each."""
    totals = lexicon.by_family(weights @ cells)
    others = np.argsort(-totals)[:_CANDIDATES]
    candidates = np.append(main, others[others != main])
    members = lexicon.family[:, None] == candidates
    members[:, 0] |= lexicon.parts_of(main)
    likelihood = cells @ members + _UNEXPLAINED
    without_context = evidence.cells @ members + _TINY

    needed = _setting(_LEAST_GAIN, evidence) * np.where(lexicon.is_staple[candidates], _STAPLE_GAIN, 1)
    if lexicon.is_produce[main]:
        needed += _setting(_PRODUCE_GAIN, evidence) * (evidence.photo @ members[:, 0])
    # A food that is mixed with another, or lies under it, has no cells of its own to gain from.
    faint = lexicon.by_family(evidence.weights @ evidence.cells * lexicon.is_faint)
    paired = lexicon.by_family(evidence.paired)
    mingled = np.maximum(
        faint / _setting(_FAINT_EVIDENCE, evidence), paired / _setting(_PAIR_EVIDENCE, evidence)
    )
    expected = totals[candidates] * (1 - totals[main]) / _EXPECTED_SHARE
    barred = lexicon.is_garnish[candidates]
    chosen = [0]
    while len(chosen) < MOST_FOODS:
        barred |= lexicon.parts_of(candidates[chosen[-1]])[candidates]
        barred[chosen] = True
        best = likelihood[:, chosen].max(axis=1, keepdims=True)
        gains = weights @ np.log(np.maximum(likelihood / best, 1))
        overlap = _overlap(without_context, chosen, weights)
        gains[overlap > _setting(_MOST_OVERLAP, evidence)] = 0
        uncontested = overlap * totals[candidates] <= _MOST_CONTESTED
        by_share = np.maximum(expected * uncontested, gains / _CLEAR_GAIN)
        worth = (1 - evidence.typicality) * gains / needed + evidence.typicality * by_share
        worth = np.where(barred, 0, np.maximum(worth, mingled[candidates]))
        if worth.max() < 1 and len(chosen) == 1 and lexicon.is_bed[main]:
            covering = weights @ without_context / _setting(_TOPPING_EVIDENCE, evidence)
            worth = covering * (lexicon.is_topping[candidates] & ~barred)
        if worth.max() < 1:
            break
        chosen.append(int(worth.argmax()))
    return candidates[chosen], likelihood[:, chosen] - _UNEXPLAINED


def _overlap(chances: np.ndarray, chosen: list[int], weights: np.ndarray) -> np.ndarray:
    """(candidates,): how much the chosen foods claim of each candidate's own cells."""
    claimed = chances[:, chosen].sum(axis=1, keepdims=True)
    return weights @ (chances * claimed / (chances + claimed)) / (weights @ chances)


def _box(held: np.ndarray) -> tuple[float, float, float, float]:
    """Around the heavy cells that join up with the heaviest."""
    heavy = held >= _IN_BOX * held.max()
    inside = held == held.max()
    for _ in range(math.isqrt(len(held))):
        inside |= heavy & (neighbours(len(held)) @ inside > 0)
    centres = cell_centres(len(held))[inside]
    half = 0.5 / math.isqrt(len(held))
    left, top = (centres.min(axis=0) - half).clip(min=0).tolist()
    right, bottom = (centres.max(axis=0) + half).tolist()
    return round(left, 3), round(top, 3), round(right, 3), round(bottom, 3)
