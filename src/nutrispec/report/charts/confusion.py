"""A confusion matrix, as a table whose class names stay in view while it scrolls."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from nutrispec.report.charts.colours import BLUE, ORANGE

_MOST_CLASSES = 200  # 40,000 cells; past this a browser crawls
_FAINTEST = 0x30  # of 0xff: a single mistake must still be seen
_DARKEST = 0xA0  # and the count must stay legible


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: Sequence[str]
    true: np.ndarray  # indices into `classes`
    predicted: np.ndarray

    def element(self) -> Element:
        count = len(self.classes)
        wrong = self.true != self.predicted
        mistakes = np.bincount(np.r_[self.true[wrong], self.predicted[wrong]], minlength=count)
        shown = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
        figure = Element("figure", {"class": "confusion full"})
        which = f"The {len(shown)} most confused of {count} classes. " * (len(shown) < count)
        SubElement(figure, "figcaption").text = f"{which}Rows are true classes, and columns predicted ones."
        table = SubElement(SubElement(figure, "div", tabindex="0"), "table")
        head = SubElement(SubElement(table, "thead"), "tr")
        SubElement(head, "td")
        for column in shown:
            SubElement(SubElement(head, "th", scope="col"), "span").text = self.classes[column]
        SubElement(table, "tbody").extend([self._row(row, shown) for row in shown])
        return figure

    def _row(self, row: int, shown: np.ndarray) -> Element:
        counts = np.bincount(self.predicted[self.true == row], minlength=len(self.classes))
        line = Element("tr")
        SubElement(line, "th", scope="row", title=self.classes[row]).text = self.classes[row]
        for column in shown:
            cell = SubElement(line, "td")
            if counts[column]:
                strength = round(_FAINTEST + (_DARKEST - _FAINTEST) * counts[column] / counts.sum())
                cell.text = str(counts[column])
                cell.set("style", f"background:{BLUE if column == row else ORANGE}{strength:02x}")
                given = f"{counts[column]} of {counts.sum()} taken for {self.classes[column]}"
                cell.set("title", f"{self.classes[row]}: {given}")
        return line
