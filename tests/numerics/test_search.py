from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.numerics.search import floating_search


def test_an_early_choice_can_be_dropped():
    """0 is the best alone, but 1 and 2 are better together; adding alone would never find that."""

    def loss(subset):
        return -3 * (0 in subset) - (1 in subset) - (2 in subset) - 5 * ({1, 2} <= set(subset))

    assert floating_search(5, 2, loss) == [(0,), (1, 2)]


def test_a_thorough_search_finds_two_that_are_useless_apart():
    def loss(subset):
        return -sum(candidate / 100 for candidate in subset) - ({2, 5} <= set(subset))

    assert floating_search(12, 3, loss)[1:] == [(10, 11), (9, 10, 11)]
    assert floating_search(12, 3, loss, thorough=True)[1:] == [(2, 5), (2, 5, 11)]


@given(st.integers(0, 1000), st.integers(1, 7), st.booleans(), st.data())
def test_any_loss_gives_one_set_of_each_size_and_is_asked_once(seed, candidates, thorough, data):
    most, random, asked = data.draw(st.integers(1, candidates)), np.random.default_rng(seed), {}

    def loss(subset):
        assert subset not in asked
        return asked.setdefault(subset, random.random())

    for size, subset in enumerate(floating_search(candidates, most, loss, thorough), 1):
        assert subset in set(combinations(range(candidates), size))
        assert asked[subset] == min(value for tried, value in asked.items() if len(tried) == size)
