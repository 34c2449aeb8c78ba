"""An axis: its range, its ticks, and where a value lies along it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

_MOST_STEPS = 6  # between ticks: so many short numbers fit across a phone
_MARGIN = 0.04  # of the range, so that no point sits on the frame
_FLAT = 1e-9  # a range this small beside its values is rounding
_TINY = 1e-100  # and so is one this small beside nothing
_LINEAR_WITHIN = 10  # on a signed logarithmic axis

_FORWARD: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": np.positive,
    "log": np.log10,
    "signed log": lambda v: np.arcsinh(v / _LINEAR_WITHIN),
}


@dataclass(frozen=True)
class Axis:
    label: str
    low: float | None = None  # by default each end lies just past the marks
    high: float | None = None
    scale: Literal["linear", "log", "signed log"] = "linear"
    whole: bool = False  # ticks at whole numbers only
    ticks: Mapping[float, str] | None = None  # such as names or dates, in place of round numbers

    def fit(self, values: np.ndarray) -> Scale:
        """The range that shows these values."""
        places = _forward(self, np.concatenate([values, list(self.ticks or ())]))
        places = places[np.isfinite(places)]
        start, end = (places.min(), places.max()) if places.size else (0.0, 1.0)
        if self.low is not None:
            start = _forward(self, self.low)
            end = max(end, start)
        if self.high is not None:
            end = _forward(self, self.high)
        margin = _MARGIN * (end - start)
        if end - start <= _FLAT * abs(end) + _TINY:
            end = start
            margin = max(0.1 * abs(end), self.whole) if abs(end) > _TINY else 1
        if self.low is None:
            start = start - margin
        if self.high is None or end == start:
            end = end + margin
        return Scale(self, float(start), float(end))


@dataclass(frozen=True)
class Scale:
    """An axis with its range, which on a logarithmic axis is that of the logarithms."""

    axis: Axis
    start: float
    end: float

    def place(self, values: ArrayLike) -> np.ndarray:
        """Percentages of the axis's length; not finite for a value that it cannot show."""
        return 100 * (_forward(self.axis, values) - self.start) / (self.end - self.start)

    def ticks(self) -> dict[float, str]:
        """The text at each tick, by its place."""
        texts = self.axis.ticks or {value: f"{value + 0.0:.10g}" for value in self._round_values()}
        places = self.place(list(texts)).round(2).tolist()
        return {at: text for at, text in zip(places, texts.values(), strict=True) if 0 <= at <= 100}

    def _round_values(self) -> list[float]:
        if self.axis.scale == "linear":
            return round_numbers(self.start, self.end, self.axis.whole)
        if self.axis.scale == "signed log":
            values = [0, *(sign * 10.0**power for power in range(1, 20) for sign in (1, -1))]
            inside = sorted(value for value in values if 0 <= self.place(value) <= 100)
            every = math.ceil(len(inside) / (_MOST_STEPS + 1)) or 1
            return inside[inside.index(0) % every if 0 in inside else 0 :: every]
        if self.end - self.start < 1:
            return round_numbers(10**self.start, 10**self.end)
        if self.end - self.start < 2:
            powers = range(math.floor(self.start), math.ceil(self.end) + 1)
            return [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
        return [10.0**power for power in round_numbers(self.start, self.end, whole=True)]


def round_numbers(low: float, high: float, whole: bool = False) -> list[float]:
    """A few multiples of 1, 2 or 5 times a power of ten (Heckbert, Graphics Gems, 1990)."""
    least = (high - low) / _MOST_STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
    step = max(step, 1) if whole else step
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _forward(axis: Axis, values: ArrayLike) -> np.ndarray:
    with np.errstate(all="ignore"):
        return _FORWARD[axis.scale](np.asarray(values, dtype=float))
