"""Text files, and the rows in them: commas, semicolons, tabs, bars or spaces."""

from __future__ import annotations

import csv
import io
import math
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from nutrispec.errors import InputError
from nutrispec.readers.tables.cells import number
from nutrispec.readers.tables.heading_line import with_plain_heading
from nutrispec.readers.tables.sheet import Cutter, Row, Sheet

if TYPE_CHECKING:
    from bs4.dammit import UnicodeDammit

_SAMPLE_BYTES = 8 * 1024**2  # a longer file is decoded as its beginning suggests
_LONGEST_LINE = 8 * 1024**2
_LONGEST_CELL = 50  # lines
# In this order, after any byte order mark. Of the old code pages only the Western one is offered: among
# numbers, a few letters cannot tell more. Latin-1 takes the five bytes that it leaves undefined.
_ENCODINGS = ("utf-8", "cp1252", "latin-1")
_NOT_ASCII = bytes(range(128, 256))
_QUOTED = re.compile(r'"[^"]*"')


def _decoded(data: bytes) -> UnicodeDammit:
    """The first encoding that fits every byte is taken, so valid UTF-8 is always read as UTF-8."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=_ENCODINGS)


def decode(data: bytes) -> str:
    """The text of any file that nutrispec reads, without its byte order mark."""
    return (_decoded(data).unicode_markup or "") if data else ""  # the library logs a warning for no bytes


def text_sheet(text: str, source: str) -> Sheet:
    return _sheet(io.StringIO(text, newline=None), source)


def file_sheet(path: Path) -> Iterator[Sheet]:
    """The one sheet of a text file of any length. The file is open until the iterator ends."""
    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        if len(start) == _SAMPLE_BYTES and b"\0" not in start[:100]:  # end on a whole character
            start = start.rstrip(_NOT_ASCII)
        file.seek(0)
        with io.TextIOWrapper(file, _decoded(start).original_encoding, "replace") as text:
            yield _sheet(text, str(path))


def _sheet(text: TextIO, source: str) -> Sheet:
    lines = _lines(text, source)
    head = [line.lstrip("\ufeff") for line in islice(lines, 200)]
    if head and (stated := re.fullmatch(r'"?sep=(.)"?[,;\t]*\n', head[0], re.IGNORECASE)):
        delimiter = stated[1]
        head[0] = ""
    else:
        bare = [_QUOTED.sub("", line[:20_000]) for line in head if line.strip()]
        delimiter = _delimiter([line for line in bare if not line.startswith("# ")] or bare)
    cutter = Cutter(delimiter)
    head = with_plain_heading(head, delimiter)
    return Sheet(source, _rows(chain(head, lines), cutter, source), delimiter, cutter=cutter)


def _lines(text: TextIO, source: str) -> Iterator[str]:
    while line := text.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"{source} has a line of over {_LONGEST_LINE:,} characters, so it is no table.")
        yield line


def _delimiter(bare: list[str]) -> str:
    """The separator that most of the text has. A comma loses to another that leaves numbers between."""
    if not bare:
        return ","
    total = sum(map(len, bare))
    typical = sorted(bare[-5:], key=len)[len(bare[-5:]) // 2]
    commas = Counter(line.count(",") for line in bare).most_common(1)[0][0]
    header = next(line for line in bare if line.count(",") == commas)
    for delimiter in "\t;|":
        if delimiter in typical and _mostly_numbers(typical.split(delimiter)):
            return delimiter
        if sum(len(line) for line in bare if delimiter in line) > total / 2 and (
            delimiter in header or not commas
        ):
            return delimiter
    words = typical.split()
    if len(words) > 1 and ", " not in typical and _mostly_numbers(words):
        return " "
    return max(",;\t", key=lambda delimiter: _regularity(bare, delimiter))


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """The most lines that hold it equally often, and its total count. Lists inside cells vary in length."""
    counts = [line.count(delimiter) for line in lines]
    return max(Counter(filter(None, counts)).values(), default=0), sum(counts)


def _mostly_numbers(cells: list[str]) -> bool:
    return sum(not math.isnan(number(cell)) for cell in cells) > len(cells) / 2


def _rows(lines: Iterator[str], cutter: Cutter, source: str) -> Iterator[Row]:
    """Rows by the CSV rules, except that a quote left open spoils its own row only."""
    delimiter = cutter.delimiter
    ahead: deque[str] = deque()
    count = 0
    while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
        count += 1
        if line.startswith("```") or (line.startswith("# ") and delimiter not in line):
            continue
        if '"' not in line:
            yield count, cutter.cut(line.rstrip("\n"), cutter.most)
            continue
        try:
            cells = _split([line], delimiter)
            if cells and cells[-1].endswith("\n"):
                ahead.extend(islice(lines, _LONGEST_CELL - len(ahead)))
                cells = _split_with_line_breaks(line, ahead, delimiter) or cells
        except csv.Error as error:
            raise InputError(f"{source}, row {count} cannot be split into cells: {error}.") from error
        yield count, cells


def _split(lines: list[str], delimiter: str) -> list[str]:
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])


def _split_with_line_breaks(line: str, ahead: deque[str], delimiter: str) -> list[str]:
    """The row that starts in `line` and ends in `ahead`, whose lines are taken. Empty if it never ends."""
    reader = csv.reader([line, *ahead], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return []
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells
