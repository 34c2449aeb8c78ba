import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.numerics.groups import group_count, group_means, group_votes
from nutrispec.numerics.missing import missing_patterns
from nutrispec.numerics.rows import even_sample, random_sample, row_blocks


@given(st.integers(0, 200), st.integers(1, 50))
def test_samples_stay_within_their_limit_and_blocks_cover_each_row_once(count, most):
    rows = np.arange(count)
    assert min(count, most) / 2 <= len(rows[even_sample(count, most)]) <= most
    assert len(set(random_sample(count, most, 0))) == min(count, most)
    blocks = [rows[block] for block in row_blocks(count, most)]
    assert [row for block in blocks for row in block] == list(rows)
    assert all(0 < len(block) <= most for block in blocks)


@given(st.lists(st.sampled_from("abcde"), min_size=1, max_size=30))
def test_each_group_counts_once(names):
    groups, values = np.array(names), np.random.default_rng(0).normal(size=(len(names), 2))
    means = pd.DataFrame(values).groupby(groups).mean().to_numpy()
    assert group_means(values, groups) == pytest.approx(means)
    assert group_means(values[:, 0], groups) == pytest.approx(means[:, 0])
    assert group_votes(groups) @ values / group_count(groups) == pytest.approx(means.mean(axis=0))


def test_targets_with_the_same_missing_rows_share_a_pattern():
    patterns = missing_patterns(np.array([[1, np.nan, 2, np.nan], [3, 4, 5, np.nan]]))
    assert [one.columns.tolist() for one in patterns] == [[0, 2], [1], [3]]
    assert [one.known.tolist() for one in patterns] == [[True, True], [False, True], [False, False]]
