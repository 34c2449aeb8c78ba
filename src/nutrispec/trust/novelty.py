"""How unlike the training set a measurement is.

The residual and the leverage are the Q statistic (Jackson and Mudholkar, 1979) and Hotelling's T squared of a
principal component model, here a probabilistic one (Tipping and Bishop, 1999). With the distance to the nearest
neighbour, they are the three outlier tests of ASTM E1655.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from nutrispec.numerics import Array, Landmarks, even_sample, row_products
from nutrispec.numerics.namespace import may_hold, namespace
from nutrispec.parts import Part
from nutrispec.spectral import deviation
from nutrispec.trust.signatures import SLIGHT_STRAY_LIGHT, Signature, signatures, stray_light, tied_extremes

RESIDUAL, LEVERAGE, NEIGHBOUR = range(3)  # the first columns of the scores
DISTANCES = 3

_COMPONENTS = 50  # more would describe noise
_LEADING = 20  # of those, for leverage and neighbours; the rest count as residual
_MOST_NEIGHBOURS = 1000  # bounds the time for one scan
_CONTRAST_WEIGHT = 4.0  # a scan's contrast counts as this many components, so that a dark scan stands out
_INVERSION_PENALTY = 10.0  # takes even a central scan past every limit
_INVERSION_MARGIN = 1.5  # past the most upside-down training scan


class Guard(Protocol):
    """What prediction needs of `Novelty`. A transferred model has a guard of its own."""

    @property
    def centre(self) -> np.ndarray: ...

    @property
    def filters(self) -> tuple[Signature, ...]: ...

    def scores(self, features: Array, whitened: Whitened | None = None) -> Array: ...

    def components(self, features: Array) -> Array: ...

    def whitened(self, features: Array) -> Whitened: ...

    def fault_shares(self, features: np.ndarray) -> np.ndarray: ...


class Whitened(NamedTuple):
    """Features in units of the training rows' deviations."""

    components: Array  # (rows, components)
    rest: Array  # (rows, features): what those leave out


@dataclass(frozen=True, eq=False)
class Novelty(Part, name="novelty"):
    """A Gaussian picture of the training features: principal axes, and a floor of variance beyond them."""

    centre: np.ndarray
    axes: np.ndarray  # (features, components)
    deviations: np.ndarray  # along each axis
    floor: float  # the deviation in every other direction
    neighbours: np.ndarray  # training rows, whitened, on the leading axes
    limits: np.ndarray  # one for each column of `scores`
    # The rest are for spectra.
    # For each kind of fault, (features, shapes): its matched filters. Many shapes are stored as their recipe.
    filters: tuple[Signature, ...] = ()
    harmless: np.ndarray | None = None  # for each kind: a match under this moves no prediction much
    contrast: tuple[float, float] | None = None  # the mean and deviation of `_log_contrast`
    contrast_weight: float = 0.0
    watches_saturation: bool = False
    least_uprightness: float = 0.0
    inversion_penalty: float = 1.0  # on the distances of a scan under that

    @classmethod
    def of(
        cls,
        features: np.ndarray,
        sizes: np.ndarray,
        axes: np.ndarray,
        spectral: bool,
        components: int | None = None,
    ) -> Novelty:
        """The picture alone, with limits of 1, from the rows and their `principal_axes`."""
        centre = features.mean(axis=0)
        if not len(sizes):  # identical rows
            sizes = np.array([1e-12])
            axes = np.eye(len(centre), 1)
        count = components or min(_COMPONENTS, len(sizes) // 2, len(features) // 3)
        count = max(1, min(count, len(sizes) - 1))
        sizes = sizes / np.sqrt(len(features))
        floor = float(sizes[min(count, len(sizes) - 1)])
        deviations = np.hypot(sizes[:count], floor)
        leading = max(1, min(_LEADING, count // 2))
        some = features[even_sample(len(features), _MOST_NEIGHBOURS)]
        neighbours = (some - centre) @ axes[:, :leading] / deviations[:leading]
        guard = cls(centre, axes[:, :count], deviations, floor, neighbours, np.ones(DISTANCES))
        return guard._for_scans(some) if spectral else guard

    def _for_scans(self, scans: np.ndarray) -> Novelty:
        filters = [self._matched(one) if isinstance(one, np.ndarray) else one for one in signatures(scans)]
        contrast = _log_contrast(scans)
        return replace(
            self,
            limits=np.ones(DISTANCES + len(filters) + 1),
            filters=tuple(filters),
            contrast=(float(contrast.mean()), float(contrast.std()) + 0.01),
            contrast_weight=_CONTRAST_WEIGHT,
            watches_saturation=True,
        )

    def _matched(self, shapes: np.ndarray) -> np.ndarray:
        """(features, shapes): the matched filters for (shapes, features)."""
        beyond = self.floor**-2
        weighted = (shapes @ self.axes * (self.deviations**-2 - beyond)) @ self.axes.T
        weighted += beyond * shapes
        squares = np.abs(row_products(weighted, shapes)) + 1e-300
        weighted *= squares[:, None] ** -0.5
        return weighted.T

    @cached_property
    def matched_filters(self) -> list[np.ndarray]:
        """`filters`, each as an array."""
        bands = len(self.centre)
        return [
            one if isinstance(one, np.ndarray) else self._matched(one.shapes(bands)) for one in self.filters
        ]

    @cached_property
    def _neighbours(self) -> Landmarks:
        return Landmarks(self.neighbours)

    def components(self, features: Array) -> Array:
        """Those of `whitened`, at less cost."""
        xp = namespace(features)
        return (features - xp.asarray(self.centre)) @ xp.asarray(self.axes) / xp.asarray(self.deviations)

    def whitened(self, features: Array) -> Whitened:
        return self._whiten(features - namespace(features).asarray(self.centre))

    def _whiten(self, changes: Array) -> Whitened:
        xp = namespace(changes)
        along = changes @ xp.asarray(self.axes)
        rest = changes - along @ xp.asarray(self.axes.T)
        return Whitened(along / xp.asarray(self.deviations), rest / self.floor)

    def scores(self, features: Array, whitened: Whitened | None = None) -> Array:
        """Each over its limit: residual, leverage and nearest neighbour; for spectra each fault, then saturation.

        Give `whitened` where it is at hand.
        """
        xp = namespace(features)
        whitened = whitened or self.whitened(features)
        leading = whitened.components[:, : self.neighbours.shape[1]]
        leverage = row_products(leading, leading)
        total = _product(whitened, whitened)
        residual = xp.abs(total - leverage)
        if self.contrast is not None:  # to a Gaussian, a dark scan is merely a sound one with little gain
            mean, spread = self.contrast
            leverage = leverage + self.contrast_weight * ((_log_contrast(features) - mean) / spread) ** 2
        nearest = xp.min(self._neighbours.squared_distances(leading), axis=1)
        distances = xp.sqrt(xp.stack([residual, leverage, nearest], axis=1))
        if self.inversion_penalty != 1 and may_hold(
            inverted := self.uprightness(features) < self.least_uprightness
        ):
            distances = xp.where(inverted, distances * self.inversion_penalty, distances)
        scores = [distances / xp.asarray(self.limits[:DISTANCES])]
        if self.filters:
            matches = self._matches(features, whitened)
            faults = matches / xp.sqrt(total + 1)[:, None] / xp.asarray(self.limits[fault_columns(self)])
            if self.harmless is not None:
                faults = xp.minimum(faults, matches / xp.asarray(self.harmless))
            scores.append(faults)
        if self.watches_saturation:
            scores.append(tied_extremes(features)[:, None] / float(self.limits[-1]))
        return xp.concat(scores, axis=1)

    @cached_property
    def _mean_shape(self) -> np.ndarray:
        return (self.centre - self.centre.mean())[:, None]

    def uprightness(self, scans: Array) -> Array:
        """(rows, 1): under 0 if it falls where the mean scan rises, as reflectance does beside absorbance.

        Where the scans have only a few broad bands, the distances alone hardly show that.
        """
        return scans @ namespace(scans).asarray(self._mean_shape)

    def refusing_inverted(self, scans: np.ndarray) -> Novelty:
        """This guard, for which a scan is far out if it is more upside down than any of these."""
        least = _INVERSION_MARGIN * min(float(self.uprightness(scans).min()), 0.0)
        return replace(self, least_uprightness=least, inversion_penalty=_INVERSION_PENALTY)

    def lengths(self, scores: np.ndarray) -> np.ndarray:
        """Each row's whole whitened distance, from its scores."""
        return np.hypot(*(scores[:, i] * self.limits[i] for i in (RESIDUAL, LEVERAGE)))

    def fault_shares(self, features: np.ndarray) -> np.ndarray:
        """(rows, faults): the share of each scan's squared distance that has that fault's shape."""
        whitened = self.whitened(features)
        return self._matches(features, whitened) ** 2 / (_product(whitened, whitened) + 1)[:, None]

    @cached_property
    def _filters(self) -> tuple[np.ndarray, list[slice]]:
        """All the filters side by side, and each kind's columns."""
        counts = [one.shape[1] for one in self.matched_filters]
        ends = np.cumsum(counts).tolist()
        columns = [slice(end - count, end) for end, count in zip(ends, counts, strict=True)]
        return np.hstack(self.matched_filters), columns

    def _matches(self, features: Array, whitened: Whitened) -> Array:
        """(rows, faults): the size of the best match, in deviations."""
        xp = namespace(features)
        filters, columns = self._filters
        sizes = xp.abs((features - xp.asarray(self.centre)) @ xp.asarray(filters))
        matches = [
            sizes[:, kind] if kind.stop - kind.start == 1 else xp.max(sizes[:, kind], axis=1, keepdims=True)
            for kind in columns
        ]
        if len(matches) > SLIGHT_STRAY_LIGHT:
            shape = self._whiten(stray_light(features))
            signed = (_product(whitened, shape) / xp.sqrt(_product(shape, shape) + 1e-300))[:, None]
            matches[SLIGHT_STRAY_LIGHT] = xp.maximum(signed, 0.0)
        return xp.concat(matches, axis=1)


def fault_columns(guard: Guard) -> slice:
    """The columns of its scores that go with FAULTS. Any after them is for saturation."""
    return slice(DISTANCES, DISTANCES + len(guard.filters))


def _product(one: Whitened, other: Whitened) -> Array:
    return row_products(one.components, other.components) + row_products(one.rest, other.rest)


def _log_contrast(scans: Array) -> Array:
    return namespace(scans).log(deviation(scans)[:, 0])
