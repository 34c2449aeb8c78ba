"""A fitted blend of ridge and kernel models, as stored arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.method import Estimate
from nutrispec.numerics import Array, Landmarks
from nutrispec.numerics.namespace import namespace
from nutrispec.parts import Part
from nutrispec.spectral.binning import Binning
from nutrispec.spectral.preprocessing import deviation


def matern(squared_distances: Array) -> Array:
    """The Matern 5/2 kernel. Coordinates already hold its factor of root 5 over the length scale."""
    xp = namespace(squared_distances)
    distances = xp.sqrt(squared_distances)
    kernel = squared_distances * (1 / 3)  # in place from here, since new arrays cost more than the arithmetic
    kernel += distances
    kernel += 1
    distances *= -1
    kernel *= xp.exp(distances)
    return kernel


@dataclass(frozen=True, eq=False)
class Scalings(Part, name="scalings"):
    """What a view may divide a spectrum by: 1, its standard deviation, or the size of a derivative."""

    filters: np.ndarray  # (bands, outputs): the derivatives, side by side
    owners: np.ndarray  # (outputs, derivatives): 1 where an output belongs to a derivative

    def gains(self, x: Array) -> Array:
        xp = namespace(x)
        spread, slopes = deviation(x), x @ xp.asarray(self.filters)
        sizes = xp.sqrt((slopes * slopes) @ xp.asarray(self.owners) + 1e-30)
        return 1 / xp.concat([xp.ones_like(spread), spread, sizes], axis=1)


@dataclass(frozen=True, eq=False)
class Projection(Part, name="projection"):
    """Columns that are linear in the spectrum, each under one of the scalings."""

    matrix: np.ndarray  # (bands, columns)
    scaling: np.ndarray  # (scalings, columns): 1 for the column's own
    offset: np.ndarray

    def __call__(self, x: Array, gains: Array) -> Array:
        xp = namespace(x)
        return (x @ xp.asarray(self.matrix)) * (gains @ xp.asarray(self.scaling)) + xp.asarray(self.offset)


def side_by_side(projections: list[Projection]) -> Projection:
    return Projection(
        *(np.hstack([getattr(p, name) for p in projections]) for name in ("matrix", "scaling", "offset"))
    )


@dataclass(frozen=True, eq=False)
class Blend(Part, name="blend"):
    """The members for targets that share their training rows. A vote is one member's value for one target."""

    linear: Projection  # the linear members' votes
    scores: Projection  # the kernel members' coordinates, side by side
    landmarks: np.ndarray  # (kernel members, landmarks, coordinates)
    duals: np.ndarray  # (kernel members, landmarks, targets)
    intercepts: np.ndarray  # (kernel members * targets,)
    weights: np.ndarray  # (votes, targets)
    components: Projection  # the principal components of the best linear members
    precisions: np.ndarray  # (components, targets): leverage per squared component
    mean: np.ndarray  # (targets,)
    typical: np.ndarray  # (2, targets): the medians of 1 + leverage and of disagreement, held out

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self.landmarks)

    @cached_property
    def _projection(self) -> Projection:
        return side_by_side([self.linear, self.scores, self.components])

    def estimate(self, x: Array, gains: Array) -> tuple[Array, Array, Array]:
        """For each target: the value, and 1 + leverage and the members' disagreement over their medians."""
        xp = namespace(x)
        members, _, size = self.landmarks.shape
        columns = self._projection(x, gains)
        first = len(self.linear.offset)
        last = first + members * size
        components = columns[:, last:]
        points = xp.permute_dims(xp.reshape(columns[:, first:last], (-1, members, size)), (1, 0, 2))
        kernel = matern(self._landmarks.squared_distances(points)) @ xp.asarray(self.duals)
        kernel = xp.reshape(xp.permute_dims(kernel, (1, 0, 2)), (-1, len(self.intercepts)))
        votes = xp.concat([columns[:, :first], kernel + xp.asarray(self.intercepts)], axis=1)
        weights = xp.asarray(self.weights)
        value = votes @ weights
        inflation = 1 + (components * components) @ xp.asarray(self.precisions)
        disagreement = xp.abs((votes * votes) @ weights - value * value)
        inflation = inflation / xp.asarray(self.typical[0])
        disagreement = disagreement / xp.asarray(self.typical[1])
        return value + xp.asarray(self.mean), inflation, disagreement


def blend_estimate(value: Array, inflation: Array, disagreement: Array, share: float) -> Estimate:
    """Leverage ranks the errors of sound scans best. Disagreement rises most when a scan is faulty."""
    xp = namespace(value)
    doubt = xp.mean(xp.sqrt(inflation + disagreement), axis=1)
    return Estimate(value, xp.sqrt(inflation + share * disagreement), doubt=doubt)


@dataclass(frozen=True, eq=False)
class KernelBlend(Part, name="kernel-blend"):
    scalings: Scalings
    blends: tuple[Blend, ...]  # one for each pattern of missing lab values
    order: np.ndarray  # each target's place among the blends' targets
    disagreement_share: float  # of the spread's variance, beside the leverage
    binning: Binning | None = None  # the members then take its bins for bands

    def estimate(self, x: Array) -> Estimate:
        xp = namespace(x)
        x = x if self.binning is None else self.binning(x)
        gains = self.scalings.gains(x)
        if len(self.blends) == 1:
            return blend_estimate(*self.blends[0].estimate(x, gains), self.disagreement_share)
        order = xp.asarray(self.order)
        results = zip(*(blend.estimate(x, gains) for blend in self.blends), strict=True)
        value, inflation, disagreement = (
            xp.take(xp.concat(list(parts), axis=1), order, axis=1) for parts in results
        )
        return blend_estimate(value, inflation, disagreement, self.disagreement_share)
