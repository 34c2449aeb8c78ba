"""The number forms of JCAMP-DX: plain (AFFN), packed (PAC), squeezed (SQZ), differences (DIF), repeats (DUP).

McDonald and Wilks, "JCAMP-DX: a standard form for exchange of infrared spectra in computer readable form",
Applied Spectroscopy 42 (1988). Faults raise ValueError.
"""

from __future__ import annotations

import math
import re

import numpy as np

_PLAIN = r"[-+]?(?:\d+\.?\d*|\.\d+)"
_PLAIN_TOKEN = re.compile(rf"{_PLAIN}(?:[Ee][-+]?\d+)?|[^\s,;]")
_SQUEEZED_TOKEN = re.compile(rf"{_PLAIN}(?:[Ee][-+]\d+)?|[@%A-Za-s]\d*\.?\d*|[^\s,;]")
_IS_SQUEEZED = re.compile(r"[@%A-DF-Za-df-s]|(?<![.\d])(?:\d+[Ee](?![-+])|[Ee])")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")


def _digits(letters: str, sign: str, first: int) -> dict[str, str]:
    return {letter: f"{sign}{digit}" for digit, letter in enumerate(letters, first)}


_VALUES = _digits("@ABCDEFGHI", "", 0) | _digits("abcdefghi", "-", 1)
_DIFFERENCES = _digits("%JKLMNOPQR", "", 0) | _digits("jklmnopqr", "-", 1)
_REPEATS = _digits("STUVWXYZs", "", 1)


def _plain(token: str) -> float:
    return math.nan if token == "?" else float(token)


def with_decimal_points(lines: list[str]) -> list[str]:
    """The lines, with each comma between two digits as a decimal point. The standard has it separate values."""
    return [_DECIMAL_COMMA.sub(".", line) for line in lines]


def pairs(lines: list[str]) -> np.ndarray:
    """An (XY..XY) table, as rows of x and y."""
    values = [_plain(token) for line in lines for token in _PLAIN_TOKEN.findall(line)]
    if len(values) % 2:
        raise ValueError("an x value has no y value")
    return np.reshape(values, (-1, 2))


def ordinates(lines: list[str], count: int) -> tuple[np.ndarray, dict[int, float]]:
    """An (X++(Y..Y)) table: its y values, and the x value that starts each line, by position."""
    if not any(map(_IS_SQUEEZED.search, lines)):
        return _ordinates(lines, count, _PLAIN_TOKEN)
    y, starts = _ordinates(lines, count, _SQUEEZED_TOKEN)
    if len(y) > count and not re.search(r"[@%A-DF-Za-df-z]", "".join(lines)):  # 5E2 may be 500, or 5 and 52
        return _ordinates(lines, count, _PLAIN_TOKEN)
    return y, starts


def _ordinates(lines: list[str], count: int, pattern: re.Pattern[str]) -> tuple[np.ndarray, dict[int, float]]:
    y: list[float] = []
    starts: dict[int, float] = {}
    checked = False  # a line that ends in a difference has its last value repeated on the next
    for line in lines:
        x, *tokens = pattern.findall(line) or [""]
        if not tokens:
            continue
        values, ends_in_difference = _line(tokens, count + 1 - len(y))
        if checked:
            is_closing = len(y) == count and values == [0]  # some writers close with a zero
            if not (math.isclose(values[0], y[-1], abs_tol=1e-6) or is_closing):
                raise ValueError(f"the line at x = {x} starts with {values[0]:g}, but {y[-1]:g} came before")
        starts[len(y) - checked] = float(x)
        y += values[checked:]
        checked = ends_in_difference
    return np.array(y), starts


def _line(tokens: list[str], room: int) -> tuple[list[float], bool]:
    values: list[float] = []
    step: float | None = None
    for token in tokens:
        lead, rest = token[0], token[1:]
        if lead in _DIFFERENCES or lead in _REPEATS:
            if not values:
                raise ValueError(f"a line starts with '{token}', which needs a value before it")
            times = 1
            if lead in _REPEATS:  # the count includes the one already read, and repeats a difference as one
                times = int(_REPEATS[lead] + rest) - 1
            else:
                step = float(_DIFFERENCES[lead] + rest)
            if len(values) + times > room:
                raise ValueError("there are more values than NPOINTS states")
            last = values[-1]
            values += [last + (step or 0) * time for time in range(1, times + 1)]
        else:
            values.append(float(_VALUES[lead] + rest) if lead in _VALUES else _plain(token))
            step = None
    return values, step is not None
