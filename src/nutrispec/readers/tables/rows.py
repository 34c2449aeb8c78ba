"""Leaving rows out of a block of scans."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from nutrispec.readers.scans import Scans


def without(scans: Scans, rows: Collection[int]) -> Scans | None:
    """None if no row is left."""
    if not rows:
        return scans
    kept = sorted(set(range(len(scans))).difference(rows))
    if not kept:
        return None

    def taken(cells: list[str]) -> list[str]:
        return [cells[row] for row in kept]

    return replace(
        scans,
        y=scans.y[kept],
        ids=None if scans.ids is None else taken(scans.ids),
        table={name: taken(cells) for name, cells in scans.table.items()},
        places=taken(scans.places),
        problems=taken(scans.problems),
    )
