"""The control chart, on simulated errors."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.workflows.maintain.control_chart import HIGH, LOW, SCATTER, alarm_starts, chart_errors


def test_a_bias_of_one_sep_is_found_within_20_samples_and_false_alarms_are_rare():
    random = np.random.default_rng(0)
    assert alarm_starts(chart_errors(random.normal(0, 0.3, 20_000), 0.3).alarm).sum() < 20_000 / 500
    runs = random.normal(0, 0.3, (200, 50)) - 0.3 * (np.arange(50) >= 30)
    assert np.mean([(chart_errors(errors, 0.3).alarm[30:] == LOW).any() for errors in runs]) > 0.9


def test_an_alarm_is_one_until_its_cause_ends():
    alarms = chart_errors(np.r_[np.full(100, 1.0), np.zeros(40)], 1.0).alarm
    assert alarm_starts(alarms).sum() == 1
    assert (alarms[11:100] == HIGH).all() and alarms.iloc[-1] == ""


def test_scatter_without_bias_is_named():
    assert chart_errors(np.tile([2.0, -2.0], 10), 1.0).alarm.iloc[-1] == SCATTER


@given(st.floats(-1e6, 1e6), st.integers(0, 29))
def test_one_wrong_lab_value_raises_no_alarm(slip, place):
    assert (chart_errors(slip * (np.arange(30) == place), 1.0).alarm == "").all()
