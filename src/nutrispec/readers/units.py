"""Axis units and signal kinds: the words that files use for them, and the way to nanometres."""

from __future__ import annotations

import re

import numpy as np

from nutrispec.errors import InputError
from nutrispec.readers.memory import remembered
from nutrispec.samples import SIGNALS

RATIOS = ("reflectance", "transmittance")

_UNITS = {
    "cm-1": r"cm\s*\^?\s*[-−⁻_.]\s*[1¹]|1\s*/\s*cm|wave[ _]?numbers?|wellenzahl|wn",  # noqa: RUF001
    "um": r"[uµμ]m|microns?|micromet(?:er|re)s?",
    "nm": r"nm|nanomet(?:er|re)s?",
}
_SIGNALS = {
    "kubelka-munk": r"kubelka[ _-]*munk",
    "absorbance": r"abs|absorb[ae]nc\w*|absorbanz|absorption|extinktion|log(?:10)?[ _]*\(?1\s*/\s*[rt]",
    "reflectance": r"refl|reflect|reflect[ae]nc\w*|refle(?:ct|x)ion|%\s*r|r\s*\(?%",
    "transmittance": r"transmit+[ae]nc\w*|transmission|%\s*t|t\s*\(?%",
    "counts": r"counts?|intensity",
}
_LETTERS = {
    "A": "absorbance",
    "T": "transmittance",
    "R": "reflectance",
    "KM": "kubelka-munk",
    "K-M": "kubelka-munk",
    "EGY": "counts",  # PerkinElmer's energy, a single beam
}
_UNIT_STATEMENT = re.compile(
    r"^[# ]*(?:x[ _-]?(?:units?|axis)|axis) *[:=,;\t](.*)", re.IGNORECASE | re.MULTILINE
)
_SIGNAL_STATEMENT = re.compile(
    r"^[# ]*(?:(?:y[ _-]?(?:units?|axis)|units?|ordinate|signal|data) *[:=,;\t](.*)"
    r"|(%? ?[a-z]+ ?(?:\(.*\)|\[.*\]|%)?) *$)",
    re.IGNORECASE | re.MULTILINE,
)
# Where an axis with no stated unit can only be one thing.
_PLAIN_RANGES = {"nm": (150, 2800), "cm-1": (3300, 30_000), "um": (0.3, 2.8)}


def _named(text: str, patterns: dict[str, str]) -> str:
    for name, pattern in patterns.items():
        if re.search(rf"(?<![^\W\d_])(?:{pattern})(?![^\W\d_])", text, re.IGNORECASE):
            return name
    return ""


@remembered
def unit_in(text: str) -> str:
    """The axis unit that a heading names, or ""."""
    return _named(text, _UNITS)


@remembered
def signal_in(text: str) -> str:
    """The signal kind that a heading names, with "%" for percent, or "unknown"."""
    signal = _named(text, _SIGNALS) or "unknown"
    return f"{signal}%" if signal in RATIOS and re.search("%|percent|pct", text, re.IGNORECASE) else signal


def ordinate_signal(label: str) -> str:
    """As `signal_in`, for a field that can only name the signal, where one letter is enough."""
    letters = label.replace("%", "").strip().upper()
    signal = _LETTERS.get(letters) or signal_in(label).rstrip("%")
    return signal_in(f"{signal} {label}") if signal in RATIOS else signal


def stated(titles: str, corner: str = "") -> tuple[str, str]:
    """The axis unit and signal kind in the lines over a table, or in the cell at its top left.

    A line such as `Mode: reflectance` is passed over: it tells how the scan was made, not how it is saved.
    """
    units = map(unit_in, [corner, *_UNIT_STATEMENT.findall(titles)])
    kinds = map(signal_in, [corner, *map("".join, _SIGNAL_STATEMENT.findall(titles))])
    return next(filter(None, units), ""), next((kind for kind in kinds if kind != "unknown"), "unknown")


def unit_option(x_unit: str | None) -> str:
    if x_unit and not unit_in(x_unit):
        raise InputError(f"Unknown axis unit '{x_unit}'. Choose from: nm, um, cm-1.")
    return unit_in(x_unit or "")


def signal_option(signal: str | None) -> str:
    choices = (*SIGNALS, *(f"{ratio}%" for ratio in RATIOS))
    chosen = (signal or "unknown").lower().replace(" ", "")
    if chosen not in choices:
        raise InputError(f"Unknown signal kind '{signal}'. Choose from: {', '.join(choices)}.")
    return chosen


def plain_unit(x: np.ndarray) -> str:
    """The one unit in which these numbers are a visible or near-infrared axis, or ""."""
    low, high = x.min(), x.max()
    return next((unit for unit, (start, end) in _PLAIN_RANGES.items() if start <= low and high <= end), "")


def to_nanometres(x: np.ndarray, unit: str, source: str) -> np.ndarray:
    """Wavelengths in the order of `x`. They must be finite, positive and distinct."""
    if not (np.isfinite(x).all() and x.min() > 1e-6 and x.max() < 1e9):
        raise InputError(
            f"{source}: the axis runs from {x.min():g} to {x.max():g} {unit}, which no spectrum does. "
            "Export the scans with their wavelengths."
        )
    points, counts = np.unique(x, return_counts=True)
    if len(points) < len(x):
        raise InputError(f"{source} has {points[counts > 1][0]:g} {unit} more than once. Keep one of them.")
    return 1e7 / x if unit == "cm-1" else np.round(x * 1000, 9) if unit == "um" else x
