"""The one HTML shell of every report: self-contained, with all text escaped."""

from __future__ import annotations

import base64
import io
import numbers
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import jinja2
import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from nutrispec.outputs import cell_text, write_text

BLUE = "#1f6fb2"
ORANGE = "#d9541e"
GREY = "#8a9099"
_MOST_ROWS = 300  # of a table; more is for a spreadsheet, not for reading


@dataclass(frozen=True, eq=False)
class Section:
    title: str
    items: Sequence[str | pd.DataFrame | Figure]  # paragraphs, tables and plots, in order


def new_figure(
    rows: int = 1,
    columns: int = 1,
    width: float = 3.6,
    height: float = 3.0,
    layout: Literal["constrained"] | None = "constrained",
) -> tuple[Figure, Any]:
    """A figure and its 2-D array of axes. `width` and `height` are those of one panel, in inches."""
    figure = Figure(figsize=(columns * width, rows * height), layout=layout)
    axes = figure.subplots(rows, columns, squeeze=False)
    for panel in axes.flat:
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=8)
    return figure, axes


def write_page(path: str | Path, title: str, sections: Sequence[Section]) -> None:
    environment = jinja2.Environment(loader=jinja2.PackageLoader("nutrispec.report", "."), autoescape=True)
    blocks = [(section.title, [_block(item) for item in section.items]) for section in sections]
    page = environment.get_template("page.html").render(title=title, sections=blocks)
    write_text(path, page, kind=title.lower())


def _block(item: str | pd.DataFrame | Figure) -> dict[str, Any]:
    if isinstance(item, str):
        return {"text": re.split(r"`(nutrispec[ .]\w+)`", item)}  # every second part is a command
    if isinstance(item, Figure):
        for text in item.findobj(matplotlib.text.Text):
            if "mathdefault" not in text.get_text():  # a user's dollar signs are not formulas
                text.set_parse_math(False)
        picture = io.BytesIO()
        item.savefig(picture, format="png", dpi=120, pil_kwargs={"compress_level": 3})
        return {
            "png": base64.b64encode(picture.getvalue()).decode(),
            "width": round(item.get_figwidth() * 96),
        }
    rows = item.head(_MOST_ROWS).itertuples(index=False)
    return {
        "columns": [str(name).replace("_", " ") for name in item.columns],
        "rows": [[(cell_text(cell), isinstance(cell, numbers.Number)) for cell in row] for row in rows],
        "more": max(0, len(item) - _MOST_ROWS),
    }
