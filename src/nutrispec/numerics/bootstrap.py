"""Intervals from resampling whole groups: the cluster bootstrap (Field and Welsh, 2007), by percentiles."""

from collections.abc import Callable, Mapping

import numpy as np

from nutrispec.numerics.rows import row_blocks

_DRAWS = 1000  # leaves 25 in each tail of a 95% interval
_BLOCK_CELLS = 2_000_000  # bounds the memory of the counts


def resampled(
    statistics: Callable[[np.ndarray], Mapping[str, np.ndarray]], groups: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    """Each statistic on the sample itself, and then on 1,000 resamples of whole groups.

    `statistics` takes (resamples, rows): each row's count. The same groups and seed give the same resamples,
    so differences between two calls are paired.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    count = codes.max() + 1
    random = np.random.default_rng(seed)
    blocks = [statistics(np.ones((1, len(codes))))]
    for draws in row_blocks(_DRAWS, max(_BLOCK_CELLS // len(codes), 1)):
        times = random.multinomial(count, np.full(count, 1 / count), draws.stop - draws.start)
        blocks.append(statistics(times[:, codes].astype(float)))
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def with_interval(name: str, draws: np.ndarray) -> dict[str, float]:
    """Columns for a statistic from `resampled` and its 95% interval."""
    finite = draws[1:][np.isfinite(draws[1:])]
    low, high = (
        np.quantile(finite, [0.025, 0.975]) if np.isfinite(draws[0]) and len(finite) else (np.nan,) * 2
    )
    return {name: float(draws[0]), f"{name}_low": float(low), f"{name}_high": float(high)}
