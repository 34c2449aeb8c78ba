"""Replicates by their spectra, which lie far closer together than samples do.

A cluster's isolation is the distance to the nearest other spectrum over the longest step inside it, as
single linkage gives them (Ling 1973, J. Am. Stat. Assoc. 68, 159).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nutrispec.samples.replicates.links import LAB_REPEATABILITY, MANY_SAMPLES, connected, lab_gaps


class _Pattern(NamedTuple):
    isolation: float  # the least
    tightness: float  # the most that its longest step may be, over the usual step between spectra
    share: float = 0.0  # of the rows that must lie in such clusters


class _Chain(NamedTuple):
    pairs: np.ndarray  # (2, pairs): rows that link the replicates together
    clarity: float  # greater for more rows in more isolated clusters


# Among single scans, under a third of the rows lie in clusters of isolation 2, and a few pairs reach 10.
_PATTERNS = (_Pattern(2.0, np.inf, 0.5), _Pattern(4.0, 0.3, 0.1))  # most, or some, samples were scanned again
_UNMISTAKABLE = _Pattern(10.0, 0.04)
_CHANCE_ROWS = 20  # a set this small needs twice the isolation, since chance gives more of it
_FEWEST_CLUSTERS = 4
_LOOSEST = 1.4  # once a pattern shows how replicates scatter: the isolation that is enough
_MARGIN = 1.7  # times that scatter, for such a cluster
_WIDEST = 3.5  # the same for the pattern's own clusters; wider ones are pairs of alike samples
_FEW_SCANS, _MOST_SCANS = 5, 60  # of one sample: in any set, and in a set of many samples
_FEWEST_BANDS = 4  # in fewer dimensions, chance alone makes isolated pairs
_BLOCK = 1000  # rows compared with each other at once; the cost grows with its square
_PASSES = 4  # a cut between blocks parts a few replicates, so large sets are cut again elsewhere


def by_closeness(levels: np.ndarray, slopes: np.ndarray, lab: np.ndarray) -> np.ndarray:
    """Codes for isolated clusters of distinct spectra whose standardised lab values agree.

    Noise parts replicates least in their levels, and refilling in their slopes, so the clearer of the two decides.
    """
    count = len(levels)
    codes = np.arange(count)
    if levels.shape[1] < _FEWEST_BANDS or count < MANY_SAMPLES:
        return codes
    random = np.random.default_rng(0)
    pairs = []
    for _ in range(_PASSES if count > _BLOCK else 1):
        for rows in _blocks(slopes, np.arange(count), random):
            found = [_chain(points[rows], lab[rows]) for points in (levels, slopes)]
            pairs.append(rows[max(found, key=lambda chain: chain.clarity).pairs])
        before = codes.max()
        codes = connected(count, *np.hstack(pairs))
        if before - codes.max() < count / 1000:
            break
    return codes


def _blocks(points: np.ndarray, rows: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of neighbours: a random projection tree (Dasgupta and Freund 2008, STOC, 537)."""
    if len(rows) <= _BLOCK:
        yield rows
        return
    start, end = points[random.choice(rows, 2, replace=False)]
    order = np.argpartition(points[rows] @ (end - start), len(rows) // 2)
    for half in np.array_split(rows[order], 2):
        yield from _blocks(points, half, random)


def _chain(points: np.ndarray, lab: np.ndarray) -> _Chain:
    """The replicates of one block."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    count = len(points)
    tree = linkage(points, "single")
    children = tree[:, :2].astype(int)
    inside = tree[:, 2]
    sizes = tree[:, 3].astype(int)
    outside = np.zeros(2 * count - 1)
    outside[children] = inside[:, None]
    isolation = outside[count:] / (inside + 1e-300)

    # In the order of the leaves, a cluster is a run of rows, and so a run of steps from one row to the next.
    order = leaves_list(tree)
    firsts = np.argsort(order).tolist()
    for left, _ in children.tolist():
        firsts.append(firsts[left])
    starts = np.array(firsts[count:])
    ends = starts + sizes - 1
    disputes = np.append(0, np.cumsum(lab_gaps(lab, order[:-1], order[1:]) > LAB_REPEATABILITY))
    agreed = disputes[ends] - disputes[starts] <= (sizes - 1) / 4
    possible = agreed & (sizes <= np.clip(count / MANY_SAMPLES, _FEW_SCANS, _MOST_SCANS))

    tightness = inside / (np.quantile(inside, 0.75) + 1e-300)
    chosen = possible & (isolation > _UNMISTAKABLE.isolation) & (tightness < _UNMISTAKABLE.tightness)
    for pattern in _PATTERNS:
        plain = (
            possible
            & (isolation > pattern.isolation * (1 + _CHANCE_ROWS / count))
            & (tightness < pattern.tightness)
        )
        share = _covered(starts[plain], ends[plain] + 1, count).mean()
        if share > pattern.share and plain.sum() >= _FEWEST_CLUSTERS:
            scatter = np.quantile(inside[plain], 0.75)
            chosen |= possible & (isolation > _LOOSEST) & (inside <= _MARGIN * scatter)
            chosen |= plain & (inside <= _WIDEST * scatter)
            break
    steps = np.flatnonzero(_covered(starts[chosen], ends[chosen], count))
    clarity = (np.log(np.minimum(isolation[chosen], 1e3)) * sizes[chosen]).sum()
    return _Chain(np.stack([order[steps], order[steps + 1]]), float(clarity))


def _covered(starts: np.ndarray, stops: np.ndarray, count: int) -> np.ndarray:
    """Which of `count` positions lie in any of these half-open runs."""
    depth = np.cumsum(np.bincount(starts, minlength=count + 1) - np.bincount(stops, minlength=count + 1))
    return depth[:count] > 0
