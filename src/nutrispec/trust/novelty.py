"""How unlike the training set a measurement is: residual, leverage, nearest neighbour and fault signatures."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from nutrispec.numerics.linalg import Array, Landmarks, principal_axes
from nutrispec.numerics.metrics import far_out
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import deviation
from nutrispec.trust.signatures import signatures

DISTANCES = 3  # the first scores: residual, leverage, nearest neighbour
_LEADING, _COMPONENTS = 20, 50
_MOST_NEIGHBOURS = 1000
_BLOCK_ROWS = 2048
_DISTANCE_MARGIN, _SIGNATURE_MARGIN = 1.5, 1.17


class Guard(Protocol):
    """What prediction needs of `Novelty`. A transferred model has a guard of its own."""

    @property
    def centre(self) -> np.ndarray: ...

    @property
    def filters(self) -> tuple[np.ndarray, ...]: ...

    def scores(self, features: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Novelty(Part, name="novelty"):
    """A Gaussian picture of the training features: principal axes, and a floor of variance beyond them."""

    centre: np.ndarray
    axes: np.ndarray  # (features, components)
    deviations: np.ndarray  # along each axis
    floor: float  # the deviation in every other direction
    neighbours: np.ndarray  # training rows, whitened, on the leading axes
    filters: tuple[np.ndarray, ...]  # for each kind of fault, (features, shapes): its matched filters
    limits: np.ndarray
    contrast: tuple[float, float] | None = None  # for spectra: the mean and deviation of `_log_contrast`
    contrast_weight: float = 4.0  # it counts as this many components of the leverage

    @classmethod
    def calibrate(
        cls, features: np.ndarray, folds: np.ndarray, groups: np.ndarray | None = None, spectral: bool = False
    ) -> tuple[Novelty, np.ndarray]:
        """The guard, with limits from out-of-fold scores, and those scores over the limits."""
        scores = held_out_scores(features, folds, spectral=spectral)
        margins = np.where(np.arange(scores.shape[1]) < DISTANCES, _DISTANCE_MARGIN, _SIGNATURE_MARGIN)
        limits = far_out(scores, margins, len(features if groups is None else np.unique(groups)))
        return replace(cls.of(features, spectral), limits=limits), scores / limits

    @classmethod
    def of(cls, features: np.ndarray, spectral: bool = False) -> Novelty:
        """The picture alone, with limits of 1."""
        centre = features.mean(axis=0)
        sizes, axes = principal_axes(features - centre)
        if not len(sizes):  # identical rows
            sizes, axes = np.array([1e-12]), np.eye(len(centre), 1)
        count = max(1, min(_COMPONENTS, len(sizes) // 2, len(features) // 3))
        sizes = sizes / np.sqrt(len(features))
        floor, axes = float(sizes[min(count, len(sizes) - 1)]), axes[:, :count]
        deviations = np.hypot(sizes[:count], floor)
        leading = max(1, min(_LEADING, count // 2))
        some = features[:: -(-len(features) // _MOST_NEIGHBOURS)]
        filters = []
        for shapes in signatures(some) if spectral else ():
            along = shapes @ axes
            weighted = (along / deviations**2) @ axes.T + (shapes - along @ axes.T) / floor**2
            filters.append(weighted.T / np.sqrt(np.abs((weighted * shapes).sum(axis=1)) + 1e-300))
        contrast = (float(_log_contrast(some).mean()), float(_log_contrast(some).std()) + 0.01)
        neighbours = (some - centre) @ axes[:, :leading] / deviations[:leading]
        limits = np.ones(DISTANCES + len(filters))
        return cls(
            centre,
            axes,
            deviations,
            floor,
            neighbours,
            tuple(filters),
            limits,
            contrast if spectral else None,
        )

    @cached_property
    def _neighbours(self) -> Landmarks:
        return Landmarks(self.neighbours)

    def scores(self, features: Array) -> Array:
        """(rows, 3 or more), each over its limit: residual, leverage, nearest neighbour, then each signature."""
        xp = features.__array_namespace__()
        centred = features - xp.asarray(self.centre)
        along = centred @ xp.asarray(self.axes)
        rest = (centred - along @ xp.asarray(self.axes.T)) / self.floor
        white, count = along / xp.asarray(self.deviations), self.neighbours.shape[1]
        leading = white[:, :count]
        leverage = xp.sum(leading * leading, axis=1)
        total = xp.sum(white * white, axis=1) + xp.sum(rest * rest, axis=1)
        residual = xp.abs(total - leverage)
        if self.contrast is not None:  # to a Gaussian, a dark scan is merely a sound one with little gain
            leverage = (
                leverage
                + self.contrast_weight
                * ((_log_contrast(features) - self.contrast[0]) / self.contrast[1]) ** 2
            )
        squares = [
            residual,
            leverage,
            xp.min(self._neighbours.squared_distances(leading), axis=1),
        ]
        for filters in self.filters:  # the share of the scan's oddness that has this fault's shape
            matches = centred @ xp.asarray(filters)
            squares.append(xp.max(matches * matches, axis=1) / (total + 1))
        return xp.sqrt(xp.stack(squares, axis=1)) / xp.asarray(self.limits)


def _log_contrast(scans: Array) -> Array:
    return scans.__array_namespace__().log(deviation(scans)[:, 0])


def held_out_scores(
    features: np.ndarray, folds: np.ndarray, trusted: np.ndarray | bool = True, spectral: bool = False
) -> np.ndarray:
    """Each row's raw scores against the trusted rows of the other folds."""
    rows, parts = [], []
    for fold in np.unique(folds):
        picture, test = (
            Novelty.of(features[(folds != fold) & trusted], spectral),
            np.flatnonzero(folds == fold),
        )
        for block in np.array_split(test, -(-len(test) // _BLOCK_ROWS)):
            rows.append(block)
            parts.append(picture.scores(features[block]))
    return np.vstack(parts)[np.argsort(np.concatenate(rows))]
