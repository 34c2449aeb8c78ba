import numpy as np

from nutrispec.numerics import near_patterns


def test_targets_share_a_fit_if_each_lacks_few_rows():
    y = np.ones((100, 4))
    for target, rows in enumerate([slice(0, 3), slice(3, 6), slice(6, 9), slice(50, 100)]):
        y[rows, target] = np.nan
    shared, own = near_patterns(y, 3)
    assert (shared.columns.tolist(), shared.known.sum()) == ([0, 1, 2], 100)
    assert (own.columns.tolist(), own.known.sum()) == ([3], 50)
    assert len(near_patterns(y, 2)) == 4
