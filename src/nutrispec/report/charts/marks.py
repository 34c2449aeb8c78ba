"""What a chart shows. Each mark gives the values that the axes must hold, and draws itself in percentages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import ArrayLike

from nutrispec.numerics import even_sample
from nutrispec.outputs import cell_text, printable
from nutrispec.report.charts.axis import Scale
from nutrispec.report.charts.colours import BLUE, GREY

MOST_POINTS = 800  # of one mark: more only cover each other, and each costs about 80 bytes
_MOST_VERTICES = 2000  # of a line: two for each pixel of a wide chart
_LONGEST_ID = 80


@dataclass(frozen=True, eq=False)
class Mark:
    _: KW_ONLY
    colour: str = BLUE
    name: str = ""  # in the legend

    key: ClassVar[str] = "line"  # its shape in the legend

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y values to keep in view."""
        return np.empty(0), np.empty(0)

    def draw(self, x: Scale, y: Scale) -> Element:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Points(Mark):
    """Each shows its id and its values on hover or tap. Of very many, those that others cover are left out."""

    x: ArrayLike
    y: ArrayLike
    ids: Sequence[str] | np.ndarray | None = None
    radius: float = 3
    hollow: bool = False

    @property
    def key(self) -> str:  # type: ignore[override]
        return "ring" if self.hollow else "dot"

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        x, y = _floats(self.x, self.y)
        known = np.isfinite(x) & np.isfinite(y)
        return x[known], y[known]

    def draw(self, x: Scale, y: Scale) -> Element:
        values = np.column_stack(_floats(self.x, self.y))
        places = np.column_stack([x.place(values[:, 0]), 100 - y.place(values[:, 1])])
        rows = np.flatnonzero(np.isfinite(places).all(axis=1))
        ids = None if self.ids is None else np.asarray(self.ids, dtype=object)
        group = Element("g", {"class": self.key, "color": self.colour})
        for row in rows[_uncovered(places[rows])]:
            across, down = map(_percent, places[row].tolist())
            circle = SubElement(group, "circle", cx=across, cy=down, r=f"{self.radius:g}")
            if ids is not None:
                numbers = ", ".join(map(cell_text, values[row].tolist()))
                SubElement(circle, "title").text = f"{printable(str(ids[row]))[-_LONGEST_ID:]} ({numbers})"
        return group


@dataclass(frozen=True, eq=False)
class Line(Mark):
    """It breaks at a missing value."""

    x: ArrayLike
    y: ArrayLike
    width: float = 1.5

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        x, y = _floats(self.x, self.y)
        return x, y

    def draw(self, x: Scale, y: Scale) -> Element:
        path = _path(x.place(self.x), y.place(self.y))
        return _stretched(
            {"d": path, "fill": "none", "stroke": self.colour, "stroke-width": f"{self.width:g}"}
        )


@dataclass(frozen=True, eq=False)
class Band(Mark):
    """The area between two lines."""

    x: ArrayLike
    low: ArrayLike
    high: ArrayLike
    opacity: float = 0.25

    key: ClassVar[str] = "area"

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        x, low, high = _floats(self.x, self.low, self.high)
        return x, np.concatenate([low, high])

    def draw(self, x: Scale, y: Scale) -> Element:
        across, low, high = _floats(x.place(self.x), y.place(self.low), y.place(self.high))
        rows = np.flatnonzero(np.isfinite([across, low, high]).all(axis=0))
        rows = rows[even_sample(len(rows), _MOST_VERTICES // 2)]
        path = _path(np.concatenate([across[rows], across[rows[::-1]]]), np.r_[low[rows], high[rows[::-1]]])
        return _stretched({"d": path, "fill": self.colour, "opacity": f"{self.opacity:g}"})


@dataclass(frozen=True, eq=False)
class Bars(Mark):
    """Strokes from `low` to `high`, for intervals, boxes and histograms. Of very many, an even sample is drawn."""

    at: ArrayLike
    low: ArrayLike
    high: ArrayLike
    width: float = 1  # in pixels
    opacity: float = 1
    horizontal: bool = False

    key: ClassVar[str] = "area"

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        at, low, high = _floats(self.at, self.low, self.high)
        ends = np.concatenate([low, high])
        return (ends, at) if self.horizontal else (at, ends)

    def draw(self, x: Scale, y: Scale) -> Element:
        at, low, high = _floats(self.at, self.low, self.high)
        some = even_sample(len(at), _MOST_VERTICES // 3)
        gaps = np.full_like(at, np.nan)
        fixed = np.column_stack([at, at, gaps])[some].ravel()
        ends = np.column_stack([low, high, gaps])[some].ravel()
        across, up = (ends, fixed) if self.horizontal else (fixed, ends)
        look = {"stroke": self.colour, "stroke-width": f"{self.width:g}", "opacity": f"{self.opacity:g}"}
        return _stretched({"d": _path(x.place(across), y.place(up))} | look)


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule(Mark):
    """A line across the whole chart, at one `x` or one `y`."""

    x: float = np.nan
    y: float = np.nan
    colour: str = GREY
    dashed: bool = False

    @property
    def key(self) -> str:  # type: ignore[override]
        return "dashes" if self.dashed else "line"

    def extent(self) -> tuple[np.ndarray, np.ndarray]:
        return np.array([self.x]), np.array([self.y])

    def draw(self, x: Scale, y: Scale) -> Element:
        ends = np.array([0, 100])
        across = ends if np.isnan(self.x) else x.place([self.x, self.x])
        up = ends if np.isnan(self.y) else y.place([self.y, self.y])
        return _stretched({"d": _path(across, up), "stroke": self.colour, "class": self.key})


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagonal(Mark):
    """The line on which y equals x, for linear axes."""

    colour: str = GREY

    def draw(self, x: Scale, y: Scale) -> Element:
        ends = [x.start, x.end]
        return _stretched({"d": _path(x.place(ends), y.place(ends)), "stroke": self.colour})


def _floats(*values: ArrayLike) -> Sequence[np.ndarray]:
    return np.broadcast_arrays(*(np.atleast_1d(np.asarray(one, dtype=float)) for one in values))


def _percent(place: float) -> str:
    """A value past a fixed end of its axis is drawn at that end."""
    return f"{min(max(place, 0), 100):.1f}%"


def _uncovered(places: np.ndarray) -> np.ndarray:
    """All rows, or else one in each cell of a grid that leaves few enough. So no lone point is ever lost."""
    rows = np.arange(len(places))
    cell = 0.5
    while len(rows) > MOST_POINTS:
        across, down = (places[rows].clip(0, 100) // cell).T
        rows = rows[np.sort(np.unique(across + 1000 * down, return_index=True)[1])]
        cell *= 1.25
    return rows


def _path(across: np.ndarray, up: np.ndarray) -> str:
    """Of too many vertices, each stretch keeps its lowest and its highest."""
    if len(up) > _MOST_VERTICES:
        stretches = np.array_split(np.arange(len(up)), _MOST_VERTICES // 2)
        rows = np.unique([[some[up[some].argmin()], some[up[some].argmax()]] for some in stretches])
        across = across[rows]
        up = up[rows]
    known = np.isfinite(across) & np.isfinite(up)
    joined = np.r_[False, known[:-1]][: len(known)]
    steps = zip(*(one[known].tolist() for one in (np.where(joined, "L", "M"), across, 100 - up)), strict=True)
    return "".join(f"{move}{x:.2f} {y:.2f}" for move, x, y in steps)


def _stretched(path: dict[str, str]) -> Element:
    """A path takes no percentages, so it lies in a square of 100 that is stretched over the chart."""
    square = Element("svg", viewBox="0 0 100 100", preserveAspectRatio="none")
    SubElement(square, "path", path)
    return square
