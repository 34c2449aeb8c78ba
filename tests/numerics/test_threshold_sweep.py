import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_1samp

from nutrispec.numerics.threshold_sweep import Sweep, threshold_sweep


@given(st.integers(0, 10_000))
def test_p_values_are_scipys(seed):
    random = np.random.default_rng(seed)
    u, differences = random.integers(8, size=60) / 10, random.normal(0.3, 1, 60)
    sweep = threshold_sweep(u, differences)
    assert sweep.threshold.tolist() == sorted(set(u), reverse=True)
    for threshold, acceptance, p_value in zip(sweep.threshold, sweep.acceptance, sweep.p_value, strict=True):
        assert acceptance == np.mean(u <= threshold)
        if (u <= threshold).sum() > 1:
            assert p_value == pytest.approx(ttest_1samp(differences[u <= threshold], 0).pvalue)


@pytest.mark.parametrize(
    ("p_values", "wanted"),
    [
        ([0.5, 0.05, 0.01, 0.3, 0.01], 4),
        ([0.01, 0.01, 0.2, 0.01, 0.5], 3),
        ([0.5, 0.5, 0.5, 0.5, 0.5], None),
        ([0.01, 0.01, 0.01, 0.01, 0.01], None),
        ([0.5, 0.5, 0.5, 0.5, 0.01], None),  # this crossing is among the last half of the scans
    ],
)
def test_the_crossing(p_values, wanted):
    sweep = Sweep(np.arange(5.0, 0, -1), np.array([1, 0.9, 0.8, 0.6, 0.3]), np.array(p_values))
    assert sweep.crossing() == wanted


def test_perfect_agreement_has_no_crossing():
    assert threshold_sweep(np.zeros(20), np.zeros(20)).crossing() is None
