"""Bounding the work on a long table: an even sample of its rows, a random one, or one block at a time."""

import math

import numpy as np


def even_sample(count: int, most: int) -> slice:
    """Every few of `count` rows from the first on, so that at most `most` are taken."""
    return slice(None, None, max(math.ceil(count / most), 1))


def random_sample(count: int, most: int, seed: int) -> np.ndarray:
    """The numbers of at most `most` of `count` rows, ascending, drawn without replacement."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:most])


def row_blocks(count: int, size: int) -> list[slice]:
    """Consecutive blocks that cover `count` rows. All but the last have `size` rows."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
