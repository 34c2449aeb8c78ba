"""Statistics in which a group, such as the scans or photos of one object, counts once."""

import numpy as np

# A one-sided test at about 7%: it lets a real gain through on few groups, and stops most chance ones.
_STANDARD_ERRORS = 1.5


def group_count(groups: np.ndarray) -> int:
    return len(np.unique(groups))


def group_votes(groups: np.ndarray, most: int = 1) -> np.ndarray:
    """Each row's weight when a group has a vote for each row, but at `most` so many, which its rows share."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return np.minimum(most / sizes, 1)[codes]


def group_means(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, ...) from (rows, ...), in the sorted order of the groups."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    sums = np.zeros((len(sizes), *values.shape[1:]))
    np.add.at(sums, codes, values)
    return (sums.T / sizes).T


def clearly_lower(loss: np.ndarray, than: np.ndarray, groups: np.ndarray) -> bool:
    """Whether one loss for each row is lower than another by more than chance: a paired test over groups."""
    gain = group_means(than - loss, groups)
    return bool(gain.mean() > _STANDARD_ERRORS * gain.std() / np.sqrt(len(gain)))


def stratified_sample(groups: np.ndarray, most: int) -> np.ndarray:
    """The numbers of at most `most` rows, ascending: one from every group before a second from any."""
    order = np.random.default_rng(0).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    turn = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    tie_breaks = np.random.default_rng(1).random(len(groups))
    return np.sort(order[np.argsort(turn + tie_breaks)[:most]])
