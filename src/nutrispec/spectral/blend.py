"""A fitted blend of ridge and kernel models, as stored arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.method.contract import Array, Estimate
from nutrispec.method.geometry import Landmarks
from nutrispec.parts import Part
from nutrispec.spectral.views import deviation


def matern(squared_distances: Array) -> Array:
    """The Matern 5/2 kernel. Coordinates already hold its factor of root 5 over the length scale."""
    xp = squared_distances.__array_namespace__()
    distances = xp.sqrt(squared_distances)
    return (squared_distances * (1 / 3) + distances + 1) * xp.exp(-distances)


@dataclass(frozen=True, eq=False)
class Scalings(Part, name="scalings"):
    """What a view may divide a spectrum by: 1, its standard deviation, or the size of a derivative."""

    filters: np.ndarray  # (bands, outputs): the derivatives, side by side
    owners: np.ndarray  # (outputs, derivatives): 1 where an output belongs to a derivative

    def gains(self, x: Array) -> Array:
        xp = x.__array_namespace__()
        spread, slopes = deviation(x), x @ xp.asarray(self.filters)
        sizes = xp.sqrt((slopes * slopes) @ xp.asarray(self.owners) + 1e-60)
        return 1 / xp.concat([xp.ones_like(spread), spread, sizes], axis=1)


@dataclass(frozen=True, eq=False)
class Projection(Part, name="projection"):
    """Columns that are linear in the spectrum, each under one of the scalings."""

    matrix: np.ndarray  # (bands, columns)
    scaling: np.ndarray  # (scalings, columns): 1 for the column's own
    offset: np.ndarray

    def __call__(self, x: Array, gains: Array) -> Array:
        xp = x.__array_namespace__()
        return (x @ xp.asarray(self.matrix)) * (gains @ xp.asarray(self.scaling)) + xp.asarray(self.offset)


@dataclass(frozen=True, eq=False)
class Blend(Part, name="blend"):
    """The members for targets that share their training rows. A vote is one member's value for one target."""

    linear: Projection  # the linear members' votes
    scores: Projection  # the kernel members' coordinates, side by side
    landmarks: np.ndarray  # (kernel members, landmarks, coordinates)
    duals: np.ndarray  # (kernel members, landmarks, targets)
    intercepts: np.ndarray  # (kernel members * targets,)
    weights: np.ndarray  # (votes, targets)
    whitened: Projection  # its squared length is the leverage
    mean: np.ndarray  # (targets,)
    variance: np.ndarray  # (3, targets): a constant, and the factors of leverage and of disagreement

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self.landmarks)

    def estimate(self, x: Array, gains: Array) -> tuple[Array, Array]:
        xp = x.__array_namespace__()
        members, _, size = self.landmarks.shape
        points = xp.permute_dims(xp.reshape(self.scores(x, gains), (-1, members, size)), (1, 0, 2))
        kernel = xp.permute_dims(
            matern(self._landmarks.squared_distances(points)) @ xp.asarray(self.duals), (1, 0, 2)
        )
        kernel = xp.reshape(kernel, (-1, len(self.intercepts))) + xp.asarray(self.intercepts)
        votes, weights = xp.concat([self.linear(x, gains), kernel], axis=1), xp.asarray(self.weights)
        value, whitened = votes @ weights, self.whitened(x, gains)
        disagreement = xp.abs((votes * votes) @ weights - value * value)
        leverage = xp.sum(whitened * whitened, axis=1, keepdims=True)
        return value + xp.asarray(self.mean), spread(self.variance, leverage, disagreement)


def spread(variance: np.ndarray, leverage: Array, disagreement: Array) -> Array:
    xp = leverage.__array_namespace__()
    constant, per_leverage, per_disagreement = (xp.asarray(row) for row in variance)
    return xp.sqrt(constant + per_leverage * leverage + per_disagreement * disagreement)


@dataclass(frozen=True, eq=False)
class KernelBlend(Part, name="kernel-blend"):
    scalings: Scalings
    blends: tuple[Blend, ...]  # one for each pattern of missing lab values
    order: np.ndarray  # each target's place among the blends' targets

    def estimate(self, x: Array) -> Estimate:
        xp = x.__array_namespace__()
        gains, order = self.scalings.gains(x), xp.asarray(self.order)
        value, spreads = zip(*(blend.estimate(x, gains) for blend in self.blends), strict=True)
        return Estimate(
            *(xp.take(xp.concat(list(parts), axis=1), order, axis=1) for parts in (value, spreads))
        )
