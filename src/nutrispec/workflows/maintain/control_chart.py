"""The control chart of `validate` and `monitor`: cumulative sums (Page, Biometrika 41, 1954).

Each error is capped before it is summed, so that one wrong lab value raises no alarm (Lucas and Crosier,
Communications in Statistics 11, 1982). benchmarks/monitor.py measures the chart.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from nutrispec.model import Model

HIGH = "reads too high"
LOW = "reads too low"
SCATTER = "scatters too much"

# In SEP. With normal errors these find a bias of 1 within 20 samples 93 times in 100, at one false alarm in 1,300.
_ALLOWANCE = 0.4
LIMIT = 7.0
_CAP = 2.5
# A step between neighbouring errors, over the root of 2, averages 0.8 SEP. The sum grows once that rises by 60%.
_SCATTER_ALLOWANCE = 1.3
_SCATTER_CAP = 3.0
_CEILING = 2.0  # times the limit: a sum stops there, so that its alarm ends soon after its cause

RULES = (
    f"Errors beyond {_ALLOWANCE:g} SEP are summed on each side, and so are unusually large steps between "
    f"neighbouring errors. An alarm starts when a sum passes {LIMIT:g} SEP, and lasts until it is back at 0. "
    "One wrong lab value cannot start one."
)


def expected_sep(model: Model, target: str) -> float:
    """The error to expect of accepted rows: the model's held-out RMSE."""
    scores = model.validation.scores(target)
    return float(np.fmin(scores.rmse, scores.rmse_accepted or np.nan))


def cumulative_sum(steps: np.ndarray, limit: float) -> tuple[np.ndarray, np.ndarray]:
    """A sum that never falls below 0; and its alarm, from when it passes `limit` until it is 0 again."""
    sums = np.zeros(len(steps))
    alarms = np.zeros(len(steps), dtype=bool)
    total = 0.0
    alarm = False
    for i, step in enumerate(steps.tolist()):
        total = min(max(total + step, 0.0), _CEILING * limit)
        alarm = total > limit or (alarm and total > 0)
        sums[i] = total
        alarms[i] = alarm
    return sums, alarms


def chart_errors(errors: np.ndarray, sep: float) -> pd.DataFrame:
    """For errors in order: `sum_high` and `sum_low`, in SEP, and the `alarm` that stands at each, or ""."""
    scaled = errors / sep
    capped = np.clip(scaled, -_CAP, _CAP)
    steps = np.minimum(np.abs(np.diff(scaled, prepend=scaled[:1])) / np.sqrt(2), _SCATTER_CAP)
    highs, is_high = cumulative_sum(capped - _ALLOWANCE, LIMIT)
    lows, is_low = cumulative_sum(-capped - _ALLOWANCE, LIMIT)
    scatters = cumulative_sum(steps - _SCATTER_ALLOWANCE, LIMIT)[1]
    alarm = np.select([is_high & ~(is_low & (lows > highs)), is_low, scatters], [HIGH, LOW, SCATTER], "")
    return pd.DataFrame({"sum_high": highs, "sum_low": lows, "alarm": alarm})


def alarm_starts(alarms: pd.Series) -> pd.Series:
    """True at the first sample of each alarm."""
    return (alarms != "") & (alarms != alarms.shift())


def control_chart(rows: pd.DataFrame, sep: float) -> pd.DataFrame:
    """Each sample's mean prediction and error, in input order, with the columns of `chart_errors`."""
    chart = rows.groupby("group", sort=False).agg({"id": "first", "reference": "mean", "value": "mean"})
    chart = chart.reset_index(drop=True).assign(error=lambda table: table.value - table.reference)
    return chart.join(chart_errors(chart.error.to_numpy(float), sep))
