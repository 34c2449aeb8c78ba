"""Piecewise selection: a floating search for the best subset of each size.

This is the sequential floating forward selection of Pudil, Novovicova and Kittler (1994).
"""

from collections.abc import Callable
from functools import cache

from nutrispec.progress import track

Subset = tuple[int, ...]  # positions among the candidates, ascending


def floating_search(candidates: int, most: int, loss: Callable[[Subset], float]) -> list[Subset]:
    """The best subset found of each size from 1 to `most`. No subset's loss is asked for twice.

    Each step adds the best candidate, and then drops members for as long as that beats the best set of the
    smaller size. The search looks one size past `most`, so that the largest set can also lose an early choice.
    """
    loss = cache(loss)
    best: dict[int, Subset] = {0: ()}

    def improves(options: list[Subset]) -> bool:
        found = min(options, key=loss)
        if better := len(found) not in best or loss(found) < loss(best[len(found)]):
            best[len(found)] = found
        return better

    size = 0
    for goal in track(range(1, min(most + 1, candidates) + 1), "Searching"):
        while size < goal:
            improves(
                [tuple(sorted((*best[size], new))) for new in range(candidates) if new not in best[size]]
            )
            size += 1
            while size > 2 and improves([best[size][:i] + best[size][i + 1 :] for i in range(size)]):
                size -= 1
    return [best[size] for size in range(1, most + 1)]
