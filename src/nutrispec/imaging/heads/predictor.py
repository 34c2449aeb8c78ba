"""What `auto` and `encoder` store: a frozen encoder, and small heads on what it sees.

Everything from pixels to the estimate is written against the array API, so that `export` can trace it.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.imaging.heads.blend import Blend
from nutrispec.imaging.heads.views import CLASSES, KNOWN, POOLED, Viewer, Views
from nutrispec.imaging.heads.vocabulary import TaughtFoods
from nutrispec.method import Estimate
from nutrispec.numerics import Array, Landmarks, softmax
from nutrispec.parts import Part
from nutrispec.samples import Captures

KERNEL_WIDTH = 4.0  # acts almost linearly among the training photos, and levels off away from them
# Added before the logarithms of distance, class doubt and amount, so that no spread falls to zero.
CAUSE_FLOORS = (0.05, 0.01, 0.1)


def evidence(scores: Array) -> Array:
    """Class scores with heavy tails, since photos stray far more often than a Gaussian allows."""
    xp = scores.__array_namespace__()
    return -xp.log(1 + xp.max(scores, axis=1, keepdims=True) - scores)


def kernel(squared_distances: Array, width: float = KERNEL_WIDTH) -> Array:
    """A Gaussian kernel."""
    return squared_distances.__array_namespace__().exp(-squared_distances / width)


def kernels_of(squared: Views, width: float, known_width: float | None) -> Views:
    """Each view's kernel. With a known quantity, photos are alike only as far as their values of it are."""
    closeness = 1.0 if known_width is None else kernel(squared[KNOWN], known_width)
    return {name: closeness * kernel(one, width) for name, one in squared.items() if name != KNOWN}


def with_known(views: Views, known: Array | None) -> Views:
    return views if known is None else views | {KNOWN: known.__array_namespace__().log(known)[:, None]}


def known_misfit(views: Views, suggested: Array) -> Array:
    """For `Estimate`, from the logarithm that the photo alone suggests, as (rows, 1)."""
    return suggested.__array_namespace__().abs(views[KNOWN] - suggested)[:, 0]


@dataclass(frozen=True, eq=False)
class Anchors(Part, name="image-anchors"):
    """Training photos in one view, centred and scaled to a mean squared length of 1."""

    centre: np.ndarray
    scale: np.ndarray
    points: np.ndarray  # float16

    @cached_property
    def _landmarks(self) -> Landmarks:
        return Landmarks(self.points.astype(float))

    def scaled(self, view: Array) -> Array:
        xp = view.__array_namespace__()
        return (view - xp.asarray(self.centre)) / xp.asarray(self.scale)

    def squared_distances(self, view: Array) -> Array:
        return self._landmarks.squared_distances(self.scaled(view))


@dataclass(frozen=True, eq=False)
class ClassHead(Part, name="image-classes"):
    """A linear discriminant for each view, scaled so that the best class typically leads by 1."""

    weights: dict[str, np.ndarray]  # (features, classes)
    biases: dict[str, np.ndarray]
    shares: dict[str, float]
    offset: np.ndarray  # rules out a class that had no training photo

    def logits(self, views: Views) -> Array:
        xp = views[POOLED].__array_namespace__()
        logits = xp.asarray(self.offset)
        for name, share in self.shares.items():
            scores = views[name] @ xp.asarray(self.weights[name]) + xp.asarray(self.biases[name])
            logits = logits + share * evidence(scores)
        return logits


@dataclass(frozen=True, eq=False)
class Spread(Part, name="image-spread"):
    """The size of errors, as a power law of the amount, the distance to training photos and class doubt."""

    exponents: np.ndarray  # (4, targets), for the terms of `causes`
    reach: float  # the distance past which no held-out photo says how large errors are
    unmeasured: np.ndarray  # for each class, 1 where none of its photos had a reference
    span: np.ndarray  # the range of each target's references
    floors: tuple[float, ...] = CAUSE_FLOORS

    @staticmethod
    def causes(
        amount: Array, distance: Array, chances: Array | None, floors: tuple[float, ...] = CAUSE_FLOORS
    ) -> list[Array]:
        xp = amount.__array_namespace__()
        doubt = xp.zeros_like(distance) if chances is None else 1 - xp.sum(chances * chances, axis=1)
        rows = [xp.ones_like(distance), xp.log(distance + floors[0]), xp.log(doubt + floors[1])]
        return [*(row[:, None] for row in rows), xp.log(amount + floors[2])]

    def __call__(self, amount: Array, distance: Array, chances: Array | None) -> Array:
        xp = amount.__array_namespace__()
        causes = self.causes(amount, distance, chances, self.floors)
        known = xp.exp(
            sum(cause * xp.asarray(row) for cause, row in zip(causes, self.exponents, strict=True))
        )
        unknown = xp.clip(distance / self.reach - 1, 0.0, 1.0)
        if chances is not None:
            unknown = unknown + xp.sum(chances * xp.asarray(self.unmeasured), axis=1)
        return known + unknown[:, None] * xp.asarray(self.span)


@dataclass(frozen=True, eq=False)
class QuantityHead(Part, name="image-quantities"):
    """Kernel regression of `amount ** power`, where `amount = (value + shift) / unit`.

    With a known quantity, each target is learned a second time, per unit of that. A `blend` then joins these
    and any other estimates.
    """

    columns: tuple[int, ...]  # of the model's targets
    anchors: dict[str, Anchors]
    coefficients: dict[str, np.ndarray]  # (anchors, targets) for each view
    bias: np.ndarray
    power: np.ndarray
    unit: np.ndarray
    shift: np.ndarray
    spread: Spread
    kernel_width: float = KERNEL_WIDTH
    blend: Blend | None = None
    known_width: float | None = None  # of the kernel of a known quantity

    def estimate(self, views: Views) -> tuple[Array, Array]:
        xp = views[POOLED].__array_namespace__()
        squared = {name: anchors.squared_distances(views[name]) for name, anchors in self.anchors.items()}
        kernels = kernels_of(squared, self.kernel_width, self.known_width)
        terms = (kernels[name] @ xp.asarray(weights) for name, weights in self.coefficients.items())
        amount = xp.clip(sum(terms, xp.asarray(self.bias)), min=0.0) ** xp.asarray(1 / self.power)
        value = amount * xp.asarray(self.unit) - xp.asarray(self.shift)
        if self.blend is not None:
            count = len(self.columns)
            unit = xp.asarray(self.unit[:count])
            shift = xp.asarray(self.shift[:count])
            value = self.blend(value, views, kernels, unit, shift)
            amount = xp.clip((value + shift) / unit, min=0.0)
        nearest = sum(xp.min(squared[name], axis=1) for name in (POOLED, KNOWN) if name in squared)
        return value, self.spread(amount, xp.sqrt(nearest), views.get(CLASSES))


@dataclass(frozen=True, eq=False)
class EncoderModel(Part, name="image-head"):
    viewer: Viewer
    classes: ClassHead | None
    quantities: tuple[QuantityHead, ...]  # one for each set of targets that have references on the same rows
    familiar: dict[str, Anchors]  # the views that the guards against unfamiliar photos see
    foods: TaughtFoods | None  # None for an encoder without texts
    photo_weight: float  # in `doubt`, of the distance to the nearest training photo
    known_head: QuantityHead | None = None  # the logarithm of a known quantity, from the photo alone

    @property
    def size(self) -> int:
        return self.viewer.encoder.size

    @property
    def uses_bands(self) -> bool:
        return bool(self.viewer.bands)

    @property
    def reads_levels(self) -> bool:
        """Band statistics take brightness for evidence. A pretrained encoder all but ignores it."""
        return self.uses_bands

    def estimate(self, x: Captures) -> Estimate:
        return self.estimate_views(with_known(self.viewer.of_captures(x), x.known))

    def estimate_pixels(self, pixels: Array, known: Array | None = None) -> Estimate:
        """From (rows, 3 + bands, size, size), from 0 to 1. `export` can trace this."""
        return self.estimate_views(with_known(self.viewer.of_pixels(pixels), known))

    def estimate_views(self, views: Views) -> Estimate:
        xp = views[POOLED].__array_namespace__()
        logits = None if self.classes is None else self.classes.logits(views)
        if logits is not None:
            views = views | {CLASSES: softmax(logits)}
        value = spread = views[POOLED][:, :0]
        if self.quantities:
            order = xp.asarray(np.argsort([column for head in self.quantities for column in head.columns]))
            parts = zip(*(head.estimate(views) for head in self.quantities), strict=True)
            value, spread = (xp.take(xp.concat(list(part), axis=1), order, axis=1) for part in parts)
        misfit = (
            None
            if self.known_head is None
            else known_misfit(views, self.known_head.estimate({POOLED: views[POOLED]})[0])
        )
        return Estimate(value, spread, logits, self.features(views), self.doubt(views), misfit)

    def doubt(self, views: Views) -> Array:
        """How far a photo is from the nearest training photo and, in words, from the food that it is taken for."""
        xp = views[POOLED].__array_namespace__()
        nearest = xp.sqrt(xp.min(self.familiar[POOLED].squared_distances(views[POOLED]), axis=1))
        if self.foods is None:
            return self.photo_weight * nearest
        distances = self.foods.distances(views[POOLED])
        in_words = (
            xp.sum(views[CLASSES] * distances, axis=1) if CLASSES in views else xp.min(distances, axis=1)
        )
        return self.photo_weight * nearest + in_words

    def features(self, views: Views) -> Array:
        scaled = [anchors.scaled(views[name]) for name, anchors in self.familiar.items()]
        return scaled[0].__array_namespace__().concat(scaled, axis=1)
