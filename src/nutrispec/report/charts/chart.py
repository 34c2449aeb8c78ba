"""One chart, as an HTML figure. Places are percentages, so it fits any width while its text keeps its size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from nutrispec.report.charts.axis import Axis, Scale
from nutrispec.report.charts.marks import MOST_POINTS, Mark, Points

_LONGEST_TICK = 18  # letters; more would leave a phone no room for the chart


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]  # later ones lie on top
    wide: bool = False  # it takes a row of its own
    height: int = 220  # of the frame, in pixels

    def element(self) -> Element:
        extents = [mark.extent() for mark in self.marks]
        x = self.x.fit(np.concatenate([[], *(across for across, _ in extents)]))
        y = self.y.fit(np.concatenate([[], *(up for _, up in extents)]))
        letters = min(max(map(len, y.ticks().values()), default=0), _LONGEST_TICK)
        figure = Element("figure", {"class": "chart full" if self.wide else "chart"})
        SubElement(figure, "figcaption").text = self.title
        SubElement(figure, "div", {"class": "y"}).text = self.y.label
        frame = SubElement(figure, "div", {"class": "frame", "style": f"margin-left:{letters + 1.5}ch"})
        about = f"{self.title}: {self.y.label} against {self.x.label}"
        plot = SubElement(frame, "svg", {"height": str(self.height), "role": "img", "aria-label": about})
        plot.extend(_ticks(x, y))
        plot.extend([mark.draw(x, y) for mark in self.marks])
        SubElement(frame, "div", {"class": "x"}).text = self.x.label
        figure.append(_legend([mark for mark in self.marks if not _is_empty(mark)]))
        return figure


def _ticks(x: Scale, y: Scale) -> list[Element]:
    grid = Element("g", {"class": "grid"})
    below = Element("g", {"class": "below"})
    beside = Element("g", {"class": "beside"})
    for place, text in x.ticks().items():
        at = f"{place:g}%"
        SubElement(grid, "line", x1=at, x2=at, y2="100%")
        SubElement(below, "text", x=at, y="100%", dy="16").text = text
    for place, text in y.ticks().items():
        at = f"{100 - place:g}%"
        SubElement(grid, "line", y1=at, y2=at, x2="100%")
        short = text if len(text) <= _LONGEST_TICK else f"{text[: _LONGEST_TICK - 1]}…"
        SubElement(beside, "text", x="-6", y=at, dy="4").text = short
    return [grid, below, beside]


def _is_empty(mark: Mark) -> bool:
    return isinstance(mark, Points) and not len(mark.extent()[0])


def _legend(marks: Sequence[Mark]) -> Element:
    legend = Element("div", {"class": "legend"})
    for name, mark in {mark.name: mark for mark in marks if mark.name}.items():
        entry = SubElement(legend, "span")
        SubElement(entry, "i", {"class": mark.key, "style": f"color:{mark.colour}"}).tail = name
    if any(isinstance(mark, Points) and np.size(mark.x) > MOST_POINTS for mark in marks):
        SubElement(legend, "span").text = "Crowded points are thinned."
    return legend
