"""The files that a manifest's cells name, wherever the manifest was written."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

_PAGES = re.compile(r"(.+)#(\d{1,4}(?:\+\d{1,4}\+\d{1,4})?)")


class Finder:
    """Finds files from one folder. Windows and macOS ignore letter case, and macOS how accents are encoded."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def cell(self, text: str) -> tuple[Path, tuple[int, ...]]:
        """The file, and its pages, from 0, if the cell ends in `#2` or `#1+2+3`."""
        name, pages = match.groups() if (match := _PAGES.fullmatch(text)) else (text, "")
        path = self.folder / name.replace("\\", "/")
        if not os.path.lexists(path):
            path = self._respelled(path)
        return path, tuple(int(page) - 1 for page in pages.split("+") if page)

    def _respelled(self, path: Path) -> Path:
        """With each missing part as the one entry of its folder that differs only in spelling."""
        found = Path()
        for part in path.parts:
            alike = [part] if os.path.lexists(found / part) else self._listing(found).get(_folded(part), [])
            if len(alike) != 1:
                return path
            found /= alike[0]
        return found

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            self._listings[folder] = defaultdict(list)
            with suppress(OSError):
                for entry in folder.iterdir():
                    self._listings[folder][_folded(entry.name)].append(entry.name)
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
