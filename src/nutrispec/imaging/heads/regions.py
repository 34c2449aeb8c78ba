"""What lies where on a plate, from the cells of a grid over the photo.

One embedding of the whole photo says which foods are there. Their amounts show better in how many cells each
fills: a soft histogram over typical cells, or bag of visual words (Csurka et al., 2004; Coates et al., 2011).
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.imaging.encoder import GRIDS
from nutrispec.numerics import Array, principal_axes, unit_rows
from nutrispec.parts import Part

_NAMING = GRIDS[0]  # the grid that tells foods apart best
_MOST_CELLS = 16_000  # to learn axes and words from; more change neither
_AXES = 128  # of 768; the others are mostly noise
_WHITENING = 0.25  # the power of its variance that an axis is divided by: halfway to equal variances
_MOST_WORDS = 1000
_CELLS_A_WORD = 16  # with fewer, a word is one training photo's own, and held-out errors would flatter
_ROUNDS = 3  # of k-means; the words need only cover the cells
_LEAST_COSINE = 0.1  # a cell that is less like a word does not count for it


@dataclass(frozen=True, eq=False)
class Projection(Part, name="image-projection"):
    """Partly whitened principal components, with a mean variance of 1."""

    centre: np.ndarray
    axes: np.ndarray  # (features, components), float16

    @classmethod
    def of(cls, cells: np.ndarray) -> Projection:
        centre = cells.mean(axis=0)
        sizes, axes = principal_axes(cells - centre)
        axes = axes[:, :_AXES] / sizes[:_AXES] ** (2 * _WHITENING)
        return cls(centre, (axes / ((cells - centre) @ axes).std()).astype(np.float16))

    @cached_property
    def _axes(self) -> np.ndarray:
        return self.axes.astype(np.float32)

    def __call__(self, cells: Array) -> Array:
        xp = cells.__array_namespace__()
        return (cells - xp.asarray(self.centre)) @ xp.asarray(self._axes)


@dataclass(frozen=True, eq=False)
class RegionReader(Part, name="image-regions"):
    projections: dict[str, Projection]  # for each of the encoder's grids
    words: np.ndarray  # (components, words), float16, each of length 1
    least_cosine: float

    @classmethod
    def of(cls, photos: Sequence[dict[str, np.ndarray]], seed: int) -> RegionReader:
        """From some training photos, as `Encoder.encode_cells` gives them."""
        grids = {name: np.concatenate([photo[name] for photo in photos]) for name in GRIDS}
        some = np.random.default_rng(seed).permutation(len(grids[_NAMING]))[:_MOST_CELLS]
        cells = {name: _directions(grid[some]) for name, grid in grids.items()}
        projections = {name: Projection.of(one) for name, one in cells.items()}
        words = _typical(unit_rows(projections[_NAMING](cells[_NAMING])))
        return cls(projections, words.T.astype(np.float16), _LEAST_COSINE)

    @cached_property
    def _words(self) -> np.ndarray:
        return self.words.astype(np.float32)

    def __call__(self, grids: dict[str, Array]) -> tuple[Array, Array]:
        """The roots of the histogram, (rows, words), and each cell's components, (rows, cells, components)."""
        xp = grids[_NAMING].__array_namespace__()
        count = grids[_NAMING].shape[1]
        parts = {name: project(_directions(grids[name])) for name, project in self.projections.items()}
        counts = xp.clip(unit_rows(parts[_NAMING]) @ xp.asarray(self._words) - self.least_cosine, min=0.0)
        histogram = xp.mean(xp.reshape(counts * counts, (-1, count, self.words.shape[1])), axis=1)
        cells = xp.concat([parts[name] for name in sorted(parts)], axis=1)
        return xp.sqrt(histogram), xp.reshape(cells, (-1, count, cells.shape[1]))


def _directions(cells: Array) -> Array:
    """(all cells, features), as float32 of length 1."""
    xp = cells.__array_namespace__()
    return unit_rows(xp.reshape(xp.astype(cells, xp.float32), (-1, cells.shape[-1])))


def _typical(cells: np.ndarray) -> np.ndarray:
    """Spherical k-means (Dhillon and Modha, 2001). The cells have a length of 1, and are in random order."""
    words = cells[: np.clip(len(cells) // _CELLS_A_WORD, 1, _MOST_WORDS)]
    for _ in range(_ROUNDS):
        sums = np.zeros_like(words)
        np.add.at(sums, (cells @ words.T).argmax(axis=1), cells)
        words = unit_rows(sums)
    return words
