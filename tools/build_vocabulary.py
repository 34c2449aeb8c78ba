"""Rebuild foods.csv, names.csv and measures.csv from tools/vocabulary.txt.

    python tools/build_vocabulary.py

Read the change to foods.csv before you commit it: it lists every USDA entry that a pattern matched.
"""

import fnmatch
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.food.usda import DATA, FNDDS, MAIN_NUTRIENTS, SR28, Entry, entries

SOURCE = Path(__file__).with_name("vocabulary.txt")
KCAL_PER_UNIT = np.array([1, 4, 4, 9])  # puts the main nutrients on one scale
# An entry lends its measures only if its energy is this near to the food's, so a cooked cup never stands for a dry one.
LIKE_ENERGY = 0.35
LIKE_KCAL = 25


@dataclass(frozen=True)
class Line:
    section: str
    name: str
    other_names: list[str]
    patterns: list[str]
    measures: dict[str, float]

    @property
    def kind(self) -> str:
        marks = {"=": "parts", "^": "borrowed"}
        return marks.get(self.patterns[0][0], self.section)

    @property
    def parts(self) -> list[tuple[float, str]]:
        pairs = (part.split(maxsplit=1) for part in self.patterns[0].lstrip("=").split("+"))
        return [(float(grams), name.strip()) for grams, name in pairs]


def read_source() -> dict[str, Line]:
    lines = {}
    section = ""
    for text in SOURCE.read_text(encoding="utf-8").splitlines():
        if text.startswith("["):
            section = text.strip("[]")
        elif text and not text.startswith("#"):
            name, other_names, patterns = (cell.strip() for cell in text.split("|"))
            stated = [item for item in _items(patterns) if item.startswith("@1 ")]
            measures = {label: float(grams) for label, grams in (item[1:].split("=") for item in stated)}
            others = [item for item in _items(patterns) if item not in stated]
            same = [item for item in _items(other_names) if item[0] != "^"]
            relatives = [item[1:] for item in _items(other_names) if item[0] == "^"]
            for line in (
                Line(section, name, same, others, measures),
                *(Line("borrowed", relative, [], others, measures) for relative in relatives),
            ):
                if lines.setdefault(line.name, line) is not line:
                    raise SystemExit(f"{SOURCE.name}: {line.name} is listed twice.")
    return lines


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(";") if item.strip()]


@cache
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
    for weight, name in line.parts:
        shares = sources(lines[name], lines) if name in lines else {central(matching(name)): 1.0}
        for entry, share in shares.items():
            grams[entry] = grams.get(entry, 0) + weight * share
    return {entry: weight / sum(grams.values()) for entry, weight in grams.items()}


def _dropped(line: Line) -> set[Entry]:
    return {entry for pattern in line.patterns if pattern[0] == "!" for entry in matching(pattern[1:])}


def roles(line: Line, lines: dict[str, Line]) -> dict[Entry, str]:
    found = dict.fromkeys(sources(line, lines), "part" if line.kind == "parts" else "typical")
    dropped = _dropped(line)
    for pattern in line.patterns:
        if pattern[0] not in "=!@":
            for entry in matching(pattern.lstrip("^~")):
                if entry not in dropped:
                    found.setdefault(entry, "look-alike" if pattern[0] == "~" else "variant")
    return found


def measured_entry(line: Line, found: dict[Entry, str]) -> Entry | None:
    """The FNDDS entry whose household measures the food takes."""
    if lent := [pattern[1:] for pattern in line.patterns if pattern[0] == "@"]:
        return matching(lent[0])[0]
    if line.kind == "parts":
        return None
    energy = next(iter(found)).values[0]
    reach = max(energy * LIKE_ENERGY, LIKE_KCAL)
    alike = (entry for entry in found if entry.table == FNDDS and abs(entry.values[0] - energy) <= reach)
    return next(alike, None)


def link(lines: dict[str, Line]) -> pd.DataFrame:
    """One row for each food, USDA entry and role."""
    rows = []
    for line in lines.values():
        shares = sources(line, lines)
        found = roles(line, lines)
        for entry, role in found.items():
            share = round(shares[entry], 4) if role == "part" else np.nan
            rows.append((line.name, line.kind, role, entry.table, entry.description, share))
        if entry := measured_entry(line, found):
            rows.append((line.name, line.kind, "measures", entry.table, entry.description, np.nan))
    return pd.DataFrame(rows, columns=["food", "kind", "role", "table", "entry", "share"])


def measures(lines: dict[str, Line]) -> pd.DataFrame:
    """The measures that the vocabulary states itself. A recipe's parts add up to one serving."""
    rows = []
    for line in lines.values():
        stated = dict(line.measures)
        if line.kind == "parts":
            stated.setdefault("1 serving", sum(grams for grams, _ in line.parts))
        rows += [(line.name, portion, grams) for portion, grams in stated.items()]
    return pd.DataFrame(rows, columns=["food", "portion", "grams"])


def names(lines: dict[str, Line]) -> pd.DataFrame:
    rows = [(name, line.name) for line in lines.values() for name in line.other_names]
    return pd.DataFrame(rows, columns=["name", "food"])


def main() -> None:
    lines = read_source()
    for name, table in {
        "foods.csv": link(lines),
        "names.csv": names(lines),
        "measures.csv": measures(lines),
    }.items():
        table.to_csv(DATA / name, index=False, float_format="%g", lineterminator="\n")


if __name__ == "__main__":
    main()
