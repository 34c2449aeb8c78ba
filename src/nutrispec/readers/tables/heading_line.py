"""A heading that is not cut like the numbers under it: a comment, or names with spaces among spaces."""

from __future__ import annotations

import math
import re

from nutrispec.readers.tables.cells import number
from nutrispec.readers.tables.headers import names_axis
from nutrispec.readers.units import signal_in

_COMMENT = re.compile(r"(?:#+|%+|//) +(?=[^\s,;|])|#+(?=[^\W_])")
_SEPARATORS = (r"\t", r";", r",", r"\|", r"\s{2,}", r"\s+(?:-|vs\.?|/)\s+", r"\s+", r"\s+(?![(\[])")


def with_plain_heading(lines: list[str], delimiter: str) -> list[str]:
    """The first lines of a file, with the header written as a row like the others."""
    filled = [at for at, line in enumerate(lines) if line.strip()]
    body = next(
        (at for at in filled if not _COMMENT.match(lines[at]) and _has_numbers(lines[at], delimiter)), None
    )
    if body is None or body == filled[0]:
        return lines
    at = filled[filled.index(body) - 1]
    comment = _COMMENT.match(lines[at])
    heading = without_comment_mark(lines[at]).strip(" \n")
    if not comment and (delimiter != " " or '"' in heading):
        return lines
    first = _cells(lines[body], delimiter)
    if comment and _is_header(first, lines[body + 1 : body + 2], delimiter):
        return lines
    if len(_cells(heading, delimiter)) != len(first):
        names = _names(heading, len(first))
        if not names or '"' in heading:
            return lines
        heading = delimiter.join(f'"{name}"' for name in names)
    return [*lines[:at], heading + "\n", *lines[at + 1 :]]


def without_comment_mark(line: str) -> str:
    return line[comment.end() :] if (comment := _COMMENT.match(line)) else line


def _cells(line: str, delimiter: str) -> list[str]:
    return line.split() if delimiter == " " else line.strip("\n").split(delimiter)


def _has_numbers(line: str, delimiter: str) -> bool:
    cells = _cells(line, delimiter)[:200]
    return len(cells) > 1 and sum(not math.isnan(number(cell)) for cell in cells) >= len(cells) / 2


def _is_header(cells: list[str], below: list[str], delimiter: str) -> bool:
    """A row of wavelengths holds numbers too, but far larger ones than the row under it."""
    under = _cells(below[0], delimiter) if below else []
    return (
        len(cells) > 3
        and len(under) > 3
        and all(number(cells[at]) > 10 * number(under[at]) for at in (-3, -1))
    )


def _names(heading: str, count: int) -> list[str]:
    """The heading in this many parts, or none."""
    for separator in _SEPARATORS:
        if len(names := re.split(separator, heading)) == count:
            return [name.strip() for name in names]
    words = heading.split()
    if count == 2 and names_axis(heading):  # `Wave number Absorbance value`
        for at in range(1, len(words)):
            if signal_in(words[at]) != "unknown" and names_axis(" ".join(words[:at])):
                return [" ".join(words[:at]), " ".join(words[at:])]
    return []
