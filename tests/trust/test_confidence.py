import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.trust.confidence import Confidence


@given(st.floats(0.05, 50))
def test_the_temperature_undoes_any_scale(scale):
    random = np.random.default_rng(0)
    logits = 2 * random.normal(size=(2000, 5))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert Confidence.calibrate(scale * logits, labels).temperature == pytest.approx(scale, rel=0.1)


def test_a_flawless_validation_promises_no_certainty():
    labels = np.arange(20) % 2
    logits = 100.0 * np.eye(2)[labels]
    assert 0.9 < Confidence.calibrate(logits, labels).probabilities(logits).max() < 0.97
