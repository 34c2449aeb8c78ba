"""How a model did on rows that it did not learn from. The model file keeps this."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from nutrispec.parts import Part


@dataclass(frozen=True)
class Scores(Part, name="scores"):
    """One target's held-out figures, or the label's. A figure that was not measured is NaN."""

    target: str
    n: int
    computed: bool = False
    rmse: float = math.nan
    mae: float = math.nan
    mape: float = math.nan
    bias: float = math.nan
    sep: float = math.nan
    slope: float = math.nan
    rpd: float = math.nan
    r2: float = math.nan
    coverage: float = math.nan
    mean_width: float = math.nan
    acceptance: float = math.nan
    rmse_accepted: float = math.nan
    coverage_accepted: float = math.nan
    coverage_low_third: float = math.nan
    coverage_middle_third: float = math.nan
    coverage_high_third: float = math.nan
    batch_rmse: float = math.nan  # with whole batches left out
    accuracy: float = math.nan  # these three are for the label
    mean_confidence: float = math.nan
    accuracy_accepted: float = math.nan
    old_rmse: float = math.nan  # after a transfer: the old model's, on its own instrument
    before_rmse: float = math.nan  # the old model's, on the transfer samples
    transfer_rmse: float = math.nan  # the new model's on those, each left out in turn

    @classmethod
    def of(cls, rows: Iterable[Mapping[str, Any]]) -> tuple[Scores, ...]:
        """From a table's records, in which a missing figure is None."""
        return tuple(cls(**{name: value for name, value in row.items() if value is not None}) for row in rows)

    def measured(self) -> dict[str, Any]:
        """The figures that are not NaN, by name."""
        return {name: value for name, value in asdict(self).items() if value == value}


@dataclass(frozen=True)
class Performance(Part, name="performance"):
    """What a model was tested on, and how it did.

    Attributes
    ----------
    rows, groups : int
        The rows that it learned from, and the physical samples among them.
    grouping : str
        What those groups rest on.
    held_out : tuple of Scores
        The figures of each target, and then of the label. `scores(name)` finds one.
    doubtful_rows : int
        The rows that screening named.
    batch : str or None
        The column whose batches were left out to calibrate the intervals.
    transferred : str or None
        How the model was moved to its instrument.
    """

    rows: int
    groups: int
    grouping: str
    held_out: tuple[Scores, ...]
    doubtful_rows: int = 0
    batch: str | None = None
    transferred: str | None = None

    def scores(self, target: str) -> Scores:
        """The figures of one target, or of "label"."""
        return next(scores for scores in self.held_out if scores.target == target)

    def summary(self) -> dict[str, Any]:
        """Plain values for JSON."""
        facts = {one.name: getattr(self, one.name) for one in fields(self)}
        facts["held_out"] = [
            {name: value for name, value in scores.measured().items() if value not in (math.inf, -math.inf)}
            for scores in self.held_out
        ]
        return {name: fact for name, fact in facts.items() if fact is not None}
