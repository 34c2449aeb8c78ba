"""Piecewise selection: a floating search for the best subset of each size.

This is the sequential floating forward selection of Pudil, Novovicova and Kittler (1994). Where a loss is cheap, the
sequential replacement of Miller (Subset Selection in Regression, 2002) can be added to it.
"""

from collections.abc import Callable
from functools import cache
from itertools import combinations

from nutrispec.numerics.rows import even_sample
from nutrispec.progress import track

Subset = tuple[int, ...]  # positions among the candidates, ascending

_PAIRED = 16  # candidates, spread evenly, of which every pair is tried: 120 pairs


def floating_search(
    candidates: int, most: int, loss: Callable[[Subset], float], thorough: bool = False
) -> list[Subset]:
    """The best subset found of each size from 1 to `most`. No subset's loss is asked for twice.

    Each step adds the best candidate, and then drops members for as long as that beats the best set of the
    smaller size. The search looks one size past `most`, so that the largest set can also lose an early choice.

    A `thorough` search also starts from pairs, and swaps members. It finds a peak and its baseline, which are
    useless apart, at two or three times the cost.
    """
    loss = cache(loss)
    best: dict[int, Subset] = {0: ()}

    def improves(options: list[Subset]) -> bool:
        found = min(options, key=loss)
        if better := len(found) not in best or loss(found) < loss(best[len(found)]):
            best[len(found)] = found
        return better

    def additions(subset: Subset) -> list[Subset]:
        return [tuple(sorted((*subset, new))) for new in range(candidates) if new not in subset]

    if thorough and min(most, candidates) > 1:
        improves(list(combinations(range(candidates)[even_sample(candidates, _PAIRED)], 2)))
    size = 0
    for goal in track(range(1, min(most + 1, candidates) + 1), "Searching"):
        while size < goal:
            improves(additions(best[size]))
            size += 1
            while thorough and size <= most:
                if not improves([swap for rest in _removals(best[size]) for swap in additions(rest)]):
                    break
            while size > 2 and improves(_removals(best[size])):
                size -= 1
    return [best[size] for size in range(1, most + 1)]


def _removals(subset: Subset) -> list[Subset]:
    return [subset[:i] + subset[i + 1 :] for i in range(len(subset))]
