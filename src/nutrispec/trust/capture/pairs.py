"""Whether the bands of a training set belong to their photos. No sound set is at hand to compare with.

So each band is compared with other objects' photos as well. It should match its own better than any of them.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from nutrispec.numerics import row_blocks, stratified_sample
from nutrispec.progress import track
from nutrispec.samples import Captures
from nutrispec.trust.capture.check import BLOCK_ROWS, EDGE_SIDE
from nutrispec.trust.capture.register import EdgeMeter, overlap, usual_shifts

_RIVALS = 200  # other photos; a stranger's band beats them all once in as many rows
_ROUNDING = 1e-4  # so that a rival which is a copy of the photo does not beat it
_CLEARLY_BETTER = 0.1  # in correlation; a band that is off by one pixel of 64 gains about 0.25 by moving back


@dataclass(frozen=True, eq=False)
class Pairing:
    foreign: np.ndarray  # (rows, bands): it matches another object's photo better than its own
    displaced: np.ndarray  # (rows, bands): it matches its own photo clearly better at an unusual shift
    offsets: np.ndarray  # (bands,): how far from its photo each band usually lies, as a share of the side


def check_pairs(captures: Captures, groups: np.ndarray) -> Pairing:
    meter = EdgeMeter()
    blocks = row_blocks(len(captures), BLOCK_ROWS)
    matches = np.vstack(
        [meter.measure(captures[rows].pixels(EDGE_SIDE)) for rows in track(blocks, "Checking bands")]
    )
    usual = usual_shifts(matches)
    own = matches[:, np.arange(len(usual)), usual]
    shifts = [meter.shifts[index] for index in usual]

    rivals = stratified_sample(groups, _RIVALS)
    photos = meter.edges(replace(captures[rivals], bands=()).pixels(EDGE_SIDE))[0][:, 0]
    best_rival = np.empty_like(own)
    for rows in blocks:
        bands = meter.edges(captures[rows].pixels(EDGE_SIDE))[1]
        others = groups[rows, None] != groups[rivals]
        for band, (down, right) in enumerate(shifts):
            found = np.tensordot(
                overlap(bands[:, band], down, right), overlap(photos, -down, -right), ((1, 2, 3), (1, 2, 3))
            )
            best_rival[rows, band] = np.where(others, found, -1).max(axis=1)
    offsets = np.hypot(*np.transpose(shifts)) / EDGE_SIDE
    return Pairing(own < best_rival - _ROUNDING, matches.max(axis=2) - own > _CLEARLY_BETTER, offsets)
