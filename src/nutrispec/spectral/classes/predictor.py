"""A fitted classifier of spectra, as stored arrays."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nutrispec.method import Estimate, Predictor
from nutrispec.numerics import Array, Landmarks
from nutrispec.parts import Part
from nutrispec.spectral.preprocessing import with_snv


@dataclass(frozen=True, eq=False)
class Discriminant(Part, name="class-discriminant"):
    """Each class as a Student's t distribution of a method's scores, with one covariance for all."""

    whitening: np.ndarray  # (scores, coordinates)
    centres: np.ndarray  # (classes, coordinates)
    freedom: float

    @cached_property
    def _centres(self) -> Landmarks:
        return Landmarks(self.centres)

    def logits(self, scores: Array) -> Array:
        """Unlike a normal's, they draw together for a scan that is far from every class."""
        xp = scores.__array_namespace__()
        return -xp.log(self.freedom + self._centres.squared_distances(scores @ xp.asarray(self.whitening)))


@dataclass(frozen=True, eq=False)
class Resemblance(Part, name="class-resemblance"):
    """How far a scan is from a class: from its nearest training scan in several views, and from its scores."""

    projection: np.ndarray  # from `with_snv` to every view's coordinates, side by side
    centre: np.ndarray  # the mean of `with_snv`
    anchors: np.ndarray  # (views, training scans, coordinates)
    labels: np.ndarray  # of the anchors
    usual: np.ndarray  # (classes,): the held-out median of `remoteness`
    floor: float  # added to each squared distance, which is 0 for a training scan
    score_weight: float  # of the distance among the method's scores, beside that among the scans

    @cached_property
    def _anchors(self) -> Landmarks:
        return Landmarks(self.anchors)

    def remoteness(self, x: Array, logits: Array) -> Array:
        """(rows,): the logarithm of each row's distance from its likeliest class. `logits` are a `Discriminant`'s."""
        xp = x.__array_namespace__()
        views, _, size = self.anchors.shape
        points = (with_snv(x) - xp.asarray(self.centre)) @ xp.asarray(self.projection)
        points = xp.permute_dims(xp.reshape(points, (-1, views, size)), (1, 0, 2))
        own = xp.argmax(logits, axis=1)[:, None] == xp.asarray(self.labels)
        nearest = xp.min(xp.where(own, self._anchors.squared_distances(points), np.inf), axis=2)
        among_scans = xp.mean(xp.log(nearest + self.floor), axis=0)
        return (among_scans - self.score_weight * xp.max(logits, axis=1)) / 2

    def doubt(self, x: Array, logits: Array) -> Array:
        """(rows,): that distance, over the class's usual one."""
        xp = x.__array_namespace__()
        usual = xp.take(xp.asarray(self.usual), xp.argmax(logits, axis=1), axis=0)
        return xp.exp(self.remoteness(x, logits) - usual)


@dataclass(frozen=True, eq=False)
class Classifier(Part, name="spectral-classifier"):
    resemblance: Resemblance
    scorer: Predictor | None  # its values are one score for each class; None for a conformity model
    discriminant: Discriminant | None
    quantities: Predictor | None  # where there are targets too
    places: (
        np.ndarray
    )  # (taught classes, classes): 1 at each one's own. A fold's training rows may lack a class
    absent_logit: float

    def estimate(self, x: Array) -> Estimate:
        xp = x.__array_namespace__()
        logits = xp.zeros_like(x[:, :1])
        if self.scorer is not None and self.discriminant is not None:
            logits = self.discriminant.logits(self.scorer.estimate(x).value)
        doubt = self.resemblance.doubt(x, logits)
        quantities = Estimate(x[:, :0], x[:, :0]) if self.quantities is None else self.quantities.estimate(x)
        return self.joined(quantities, logits, doubt)

    def joined(self, quantities: Estimate, logits: Array, doubt: Array) -> Estimate:
        """One estimate of it all. The logit of a lone class says how typical of it the scan is."""
        xp = doubt.__array_namespace__()
        if self.discriminant is None:
            logits = -xp.log(doubt)[:, None]
        absent = self.absent_logit * (1 - self.places.sum(axis=0))
        return replace(quantities, logits=logits @ xp.asarray(self.places) + xp.asarray(absent), doubt=doubt)
