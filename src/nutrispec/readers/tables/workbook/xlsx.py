"""The formatting of an Excel workbook."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree

from nutrispec.readers.tables.workbook.formatting import (
    BUILT_IN_PERCENT,
    Formatting,
    Position,
    check_span,
    shows_percent,
)

MAIN_MEMBER = "xl/workbook.xml"

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]+)(\d+)"(?:[^>]*? s="(\d+)")?[^>]*(?<!/)>')


def survey(archive: zipfile.ZipFile, path: Path) -> dict[str, Formatting]:
    styles = _percent_styles(archive)
    links = {link.get("Id"): link.get("Target", "") for link in _xml(archive, "xl/_rels/workbook.xml.rels")}
    found = {}
    for sheet in _xml(archive, MAIN_MEMBER).iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        with archive.open(str(PurePosixPath("xl", links[link])).lstrip("/")) as member:
            name = sheet.get("name", "")
            found[name] = Formatting(_percentages(member, styles, f"{path}, sheet '{name}'"))
    return found


def _xml(archive: zipfile.ZipFile, member: str) -> ElementTree.Element:
    return ElementTree.fromstring(archive.read(member))


def _percent_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = _xml(archive, "xl/styles.xml")
    formats = set(map(str, BUILT_IN_PERCENT)) | {
        form.get("numFmtId", "")
        for form in styles.iterfind("{*}numFmts/{*}numFmt")
        if shows_percent(form.get("formatCode", ""))
    }
    return {
        b"%d" % at
        for at, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if style.get("numFmtId") in formats
    }


def _percentages(member: IO[bytes], styles: set[bytes], source: str) -> list[Position]:
    found: list[Position] = []
    rows = 0
    columns = 0
    rest = b""
    while chunk := member.read(1024**2):
        text, end, rest = (rest + chunk).rpartition(b">")
        if cells := _FILLED_CELL.findall(text + end):
            letters, numbers, _ = map(set, zip(*cells, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column, letters))
            found += [(int(row) - 1, _column(name) - 1) for name, row, style in cells if style in styles]
        check_span(source, rows, columns)
    return found


def _column(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
