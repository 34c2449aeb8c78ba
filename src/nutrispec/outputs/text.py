"""Tables as text, in which a user's words stay words: no formula, and nothing that steers a terminal."""

from __future__ import annotations

import html
import math
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Control characters but the line feed, and Unicode's overrides of the direction of writing.
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    return _CONTROLS.sub(" ", text)


def _as_text(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    text = cell if cell.isprintable() else printable(cell)
    return (
        f"'{text}" if cell.startswith(_FORMULA_STARTS) or text.lstrip().startswith(_FORMULA_STARTS) else text
    )


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no cell is a spreadsheet formula or holds a control character; booleans are `true` and `false`."""
    safe = table.rename(columns=_as_text)
    for name, dtype in safe.dtypes.items():
        if dtype.kind == "b":
            safe[name] = safe[name].map({True: "true", False: "false"})
        elif dtype.kind == "O":
            safe[name] = safe[name].map(_as_text)
    return safe.to_csv(index=False, header=header, float_format="%.7g", lineterminator="\n")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain values for JSON, with None where a value is missing."""
    names = table.columns.tolist()
    return [dict(zip(names, map(_plain, row), strict=True)) for row in table.to_numpy(object).tolist()]


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def cell_text(cell: Any) -> str:
    """A value as people read it: about four digits, and nothing where it is missing."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e3 <= abs(cell) < 1e9 else f"{cell:.{4 if abs(cell) >= 1 else 3}g}"
    return str(cell)


def notebook_html(caption: str, table: pd.DataFrame) -> str:
    """A result's `_repr_html_`: one sentence and its main table."""
    return f"<p>{html.escape(caption)}</p>\n{table.to_html(index=False, na_rep='', float_format=cell_text)}"
