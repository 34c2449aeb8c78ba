"""The one HTML shell of every report: self-contained, with all text escaped."""

from __future__ import annotations

import base64
import hashlib
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Protocol, TypeAlias
from xml.etree.ElementTree import Element, SubElement, tostring

import pandas as pd

from nutrispec.outputs import cell_text, printable, write_text

_MOST_ROWS = 300  # of a table; more is for a spreadsheet, not for reading
_SENTENCE = 22  # letters: a longer cell is given room to wrap
_CONTENTS_FROM = 5  # sections


class Figure(Protocol):
    """A chart, picture or matrix. Figures that follow one another share a row where there is room."""

    def element(self) -> Element: ...


@dataclass(frozen=True, eq=False)
class Bullets:
    lines: Sequence[str | tuple[str, str]]  # the first of a pair is bold
    plain: bool = False  # no bullet is drawn


@dataclass(frozen=True, eq=False)
class Section:
    """As an item of another section, it is folded until its title is clicked."""

    title: str
    items: Sequence[Item]


Item: TypeAlias = str | Bullets | pd.DataFrame | Figure | Section


def write_page(path: str | Path, title: str, sections: Sequence[Section], byline: str = "") -> None:
    """Sections without items are left out."""
    script = _resource("page.js")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    page = Element("html", lang="en")
    head = SubElement(page, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": policy})
    SubElement(head, "title").text = title
    SubElement(head, "style").text = _resource("page.css")
    body = SubElement(page, "body")
    header = SubElement(body, "header")
    SubElement(header, "h1").text = title
    header.append(_text("p", byline))
    contents = Element("nav")
    for number, section in enumerate((section for section in sections if section.items), 1):
        SubElement(contents, "a", href=f"#section-{number}").text = section.title
        part = SubElement(body, "section", id=f"section-{number}")
        SubElement(part, "h2").text = section.title
        part.extend(_elements(section.items))
    if len(contents) >= _CONTENTS_FROM:
        body.insert(2, contents)  # after the first section, which gives the conclusion
    SubElement(body, "footer").text = "Made by nutrispec, which is not a medical device."
    SubElement(body, "script").text = script
    write_text(path, f"<!doctype html>\n{tostring(page, 'unicode', method='html')}\n", kind=title.lower())


def _resource(name: str) -> str:
    return files("nutrispec.report").joinpath(name).read_text(encoding="utf-8")


def _elements(items: Sequence[Item]) -> list[Element]:
    elements = []
    for are_figures, run in groupby(items, key=_is_figure):
        if are_figures:
            figures = [_element(item) for item in run]
            elements.append(Element("div", {"class": "figures" if len(figures) % 3 else "figures thirds"}))
            elements[-1].extend(figures)
        else:
            elements += map(_element, run)
    return elements


def _is_figure(item: Item) -> bool:
    return not isinstance(item, str | Bullets | pd.DataFrame | Section)


def _element(item: Item) -> Element:
    if isinstance(item, str):
        return _text("p", item)
    if isinstance(item, pd.DataFrame):
        return _table(item)
    if isinstance(item, Bullets):
        bullets = Element("ul", {"class": "plain"} if item.plain else {})
        bullets.extend([_bullet(line) for line in item.lines])
        return bullets
    if isinstance(item, Section):
        folded = Element("details")
        SubElement(folded, "summary").text = item.title
        folded.extend(_elements(item.items))
        return folded
    return item.element()


def _bullet(line: str | tuple[str, str]) -> Element:
    if isinstance(line, str):
        return _text("li", line)
    bullet = Element("li")
    bullet.extend([_text("strong", line[0]), _text("span", f" {line[1]}")])
    return bullet


def _text(tag: str, text: str) -> Element:
    element = Element(tag)
    element.text, *rest = re.split(r"`(nutrispec[ .]\w+)`", printable(text))
    for command, after in zip(rest[::2], rest[1::2], strict=True):
        code = SubElement(element, "code")
        code.text = command
        code.tail = after
    return element


def _table(rows: pd.DataFrame) -> Element:
    holder = Element("div", {"class": "table"})
    table = SubElement(SubElement(holder, "div", tabindex="0"), "table")
    shown = rows.head(_MOST_ROWS).to_numpy(dtype=object).tolist()
    names = [printable(str(name)).replace("_", " ") for name in rows.columns]
    looks = [_look([row[i] for row in shown]) for i in range(len(names))]
    head = SubElement(table, "tr")
    for name, look in zip(names, looks, strict=True):
        SubElement(head, "th", look).text = name
    for row in shown:
        line = SubElement(table, "tr")
        for cell, look in zip(row, looks, strict=True):
            SubElement(line, "td", look).text = printable(cell_text(cell))
    if len(rows) > _MOST_ROWS:
        SubElement(holder, "p").text = f"And {len(rows) - _MOST_ROWS:,} more rows."
    return holder


def _look(column: list[object]) -> dict[str, str]:
    """Numbers and percentages align right, and sentences get room."""
    texts = [cell for cell in column if isinstance(cell, str) and cell]
    if any(len(text) > _SENTENCE for text in texts):
        return {"class": "words"}
    numeric = any(isinstance(cell, numbers.Number) and not isinstance(cell, bool) for cell in column)
    return {"class": "number"} if (all(text.endswith("%") for text in texts) if texts else numeric) else {}
