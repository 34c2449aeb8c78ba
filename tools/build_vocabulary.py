"""Rebuild foods.csv and names.csv from tools/vocabulary.txt.

    python tools/build_vocabulary.py

Read the change to foods.csv before you commit it: it lists every USDA entry that a pattern matched.
"""

import fnmatch
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.food.usda import DATA, FNDDS, MAIN_NUTRIENTS, SR28, Entry, entries

SOURCE = Path(__file__).with_name("vocabulary.txt")
KCAL_PER_UNIT = np.array([1, 4, 4, 9])  # puts the main nutrients on one scale
ROLES = {"~": "look-alike"}


@dataclass(frozen=True)
class Line:
    section: str
    name: str
    other_names: list[str]
    patterns: list[str]

    @property
    def kind(self) -> str:
        marks = {"=": "parts", "^": "borrowed"}
        return marks.get(self.patterns[0][0], self.section) if self.patterns else self.section


def read_source() -> dict[str, Line]:
    lines = {}
    section = ""
    for text in SOURCE.read_text(encoding="utf-8").splitlines():
        if text.startswith("["):
            section = text.strip("[]")
        elif text and not text.startswith("#"):
            name, other_names, patterns = (cell.strip() for cell in text.split("|"))
            if name in lines:
                raise SystemExit(f"{SOURCE.name}: {name} is listed twice.")
            lines[name] = Line(section, name, _items(other_names), _items(patterns))
    return lines


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


def matching(pattern: str) -> list[Entry]:
    table = entries(SR28 if pattern.startswith("sr:") else FNDDS)
    matches = re.compile(fnmatch.translate(pattern.removeprefix("sr:")), re.IGNORECASE).match
    found = [table[description] for description in filter(matches, table)]
    if not found:
        raise SystemExit(f"{SOURCE.name}: '{pattern}' matches no entry.")
    return found


def central(found: list[Entry]) -> Entry:
    """The entry nearest to the others, if possible one that reports fibre and sugars."""
    found = [entry for entry in found if not entry.estimated.any()] or found
    values = np.array([entry.values[: len(MAIN_NUTRIENTS)] for entry in found]) * KCAL_PER_UNIT
    return found[np.abs(values[:, None] - values).sum(axis=(1, 2)).round(6).argmin()]


def sources(line: Line, lines: dict[str, Line]) -> dict[Entry, float]:
    """The entry behind a food's typical value, or those of its parts, with their shares of the weight."""
    if line.kind != "parts":
        dropped = _dropped(line)
        return {central([e for e in matching(line.patterns[0].lstrip("^")) if e not in dropped]): 1.0}
    grams: dict[Entry, float] = {}
    for part in line.patterns[0].lstrip("=").split("+"):
        weight, name = part.strip().split(" ", 1)
        shares = sources(lines[name], lines) if name in lines else {central(matching(name)): 1.0}
        for entry, share in shares.items():
            grams[entry] = grams.get(entry, 0) + float(weight) * share
    return {entry: weight / sum(grams.values()) for entry, weight in grams.items()}


def _dropped(line: Line) -> set[Entry]:
    return {entry for pattern in line.patterns if pattern[0] == "!" for entry in matching(pattern[1:])}


def link(lines: dict[str, Line]) -> pd.DataFrame:
    """One row for each food and USDA entry."""
    rows = []
    for line in lines.values():
        if not line.patterns:
            rows.append((line.name, line.kind, None, None, None, np.nan))
            continue
        shares = sources(line, lines)
        roles = dict.fromkeys(shares, "part" if line.kind == "parts" else "typical")
        dropped = _dropped(line)
        for pattern in line.patterns:
            if pattern[0] not in "=!":
                for entry in matching(pattern.lstrip("^~")):
                    if entry not in dropped:
                        roles.setdefault(entry, ROLES.get(pattern[0], "variant"))
        for entry, role in roles.items():
            share = round(shares[entry], 4) if role == "part" else np.nan
            rows.append((line.name, line.kind, role, entry.table, entry.description, share))
    return pd.DataFrame(rows, columns=["food", "kind", "role", "table", "entry", "share"])


def names(lines: dict[str, Line]) -> pd.DataFrame:
    rows = [(name, line.name) for line in lines.values() for name in line.other_names]
    return pd.DataFrame(rows, columns=["name", "food"])


def main() -> None:
    lines = read_source()
    for name, table in {"foods.csv": link(lines), "names.csv": names(lines)}.items():
        table.to_csv(DATA / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    main()
