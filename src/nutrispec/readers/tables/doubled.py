"""Two columns under one heading. Which of them is meant cannot be known, unless they agree."""

from __future__ import annotations

import re
from collections.abc import Sequence

from nutrispec.errors import InputError
from nutrispec.progress import note
from nutrispec.readers.scans import Columns
from nutrispec.readers.tables.cells import same, trimmed

# What a lab repeats beside each result, and what a scan and an analysis each have of their own.
_REMARK = re.compile(
    r"(units?|einheit|sd|std|stdev|se|cv|rsd|±|\+/-|uncertainty|lo[dq]|methode?|flags?|status|remarks?|notes?"
    r"|comments?|description|bemerkung|date|datum|time|timestamp|operator|analyst|user)( \(\d+\)|\.\d+)?",
    re.IGNORECASE,
)
_RENAMED = re.compile(r"(.*\D)\.\d")  # pandas and R read `fat, fat` as `fat, fat.1`


def is_remark(name: str) -> bool:
    return bool(_REMARK.fullmatch(name))


def doubles(header: Sequence[str], positions: Sequence[int]) -> dict[int, int]:
    """For each column whose heading came before, in any letter case, the position of the first."""
    firsts: dict[str, int] = {}
    found = {}
    for at in positions:
        name = " ".join(trimmed(header[at]).casefold().split())
        if (renamed := _RENAMED.fullmatch(name)) and renamed[1] in firsts:
            name = renamed[1]
        if name and firsts.setdefault(name, at) != at:
            found[at] = firsts[name]
    return found


def without_doubles(
    table: Columns, header: Sequence[str], names: dict[int, str], source: str, field: str = "column"
) -> tuple[Columns, list[str]]:
    """The table without mere copies, and what to tell of them. Doubles that differ are refused, but for remarks."""
    table = dict(table)
    notes = []
    for at, first in doubles(header, list(names)).items():
        own = names[first]
        both = f"{source} has two {field}s '{own}'"
        if field == "column":
            both += f" (columns {first + 1} and {at + 1})"
        if not any(table[names[at]]) or all(map(same, table[own], table[names[at]])):
            del table[names[at]]
            notes.append(f"{both}. The second adds nothing, and is left out.")
        elif is_remark(own):
            notes.append(f"{both}. The second is called '{names[at]}'.")
        else:
            one, other = next(
                pair for pair in zip(table[own], table[names[at]], strict=True) if not same(*pair)
            )
            raise InputError(
                f"{both}, which differ: '{one[:40]}' under '{own}' and '{other[:40]}' under "
                f"'{trimmed(header[at])}'. Remove or rename one."
            )
    return table, notes


def checked(table: Columns, header: Sequence[str], names: dict[int, str], source: str) -> Columns:
    """`without_doubles` for a table that is read whole."""
    table, notes = without_doubles(table, header, names, source)
    for message in notes:
        note(message)
    return table
