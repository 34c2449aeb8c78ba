"""Whether a capture was lit as the training captures were: its exposure, and the strength of each LED.

A gain changes a channel's level and leaves its shape alone. So the levels are predicted from the shapes, and
what is left over is searched for each fault by a matched filter (Kay, Detection Theory, 1998).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array, cross_validated_ridge, group_blocks
from nutrispec.parts import Part

RGB = 3  # the first channels

_PENALTIES = np.array([0.1, 1.0, 10.0, 100.0, 1e4])  # from almost none to almost the plain mean
_LEAST_SCALE = 0.01  # of a shape statistic, so that one that hardly varied in training counts little
# The deviation of the log gain that is allowed on top of what the training captures show.
_DRIFT = 0.015  # lets about 5% pass on the steadiest rig
_HARMLESS_DRIFT = 0.08  # for a method that ignores brightness; lets a quarter more or less light pass
# The shares of sound captures that may be refused. Smaller ones let through gains that already mislead `cnn`.
_EXPOSURE_ALARMS = 0.01
_BAND_ALARMS = 0.015  # for all bands together
_COLOUR_ALARMS = 0.003  # for the three together
_LEAST_FREEDOM = 8  # degrees, for a set of very few objects; fewer would let a third of the light go missing


@dataclass(frozen=True)
class LightMeter(Part, name="light-meter"):
    """Each channel's log level, and statistics of its shape that no gain changes."""

    # Regions, as powers of R, G and B over their means: bright, dark, green, warm and cool parts.
    tints: tuple[tuple[float, float, float], ...] = (
        (1.3, 1.3, 1.3),
        (-1.3, -1.3, -1.3),
        (-6.0, 12.0, -6.0),
        (6.0, 0.0, -6.0),
        (-6.0, 0.0, 6.0),
    )
    strongest_tint: float = 8.0  # the log weight of a pixel, so that no region shrinks to a few of them
    middle: float = 6.0  # how quickly the middle region fades towards the rim
    powers: tuple[float, ...] = (-8.0, 4.0, 16.0)  # means that lean to the shadows and to the highlights
    shadow: float = 0.05  # of the channel's mean, added before a logarithm to keep noise out
    black: float = 1e-5  # under one step of a 16-bit file
    white: float = 0.98  # from here on a cell counts as burnt out

    def burnt(self, cells: Array) -> Array:
        """(rows, 1 + bands): the share of the photo, and of each band, that is burnt out."""
        xp = cells.__array_namespace__()
        shares = xp.mean(xp.clip((cells - self.white) / (1 - self.white), 0.0, 1.0), axis=(2, 3))
        return xp.concat([xp.mean(shares[:, :RGB], axis=1, keepdims=True), shares[:, RGB:]], axis=1)

    def measure(self, cells: Array, channels: int, side: int) -> tuple[Array, Array]:
        """(rows, channels) levels and (rows, statistics) shapes, from (rows, channels, side, side)."""
        xp = cells.__array_namespace__()
        means = xp.mean(cells, axis=(2, 3), keepdims=True) + self.black
        planes = cells / means + self.shadow
        flat = xp.reshape(planes, (-1, channels, side * side))
        logs = xp.log(flat)

        radius = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, side)] * 2)).ravel()
        places = np.column_stack([radius > 1, np.exp(-self.middle * radius**2)])
        tinted = xp.matrix_transpose(logs[:, :RGB, :]) @ xp.asarray(np.transpose(self.tints))
        regions = xp.exp(xp.clip(tinted, -self.strongest_tint, self.strongest_tint))
        grey = xp.mean(flat[:, :RGB, :], axis=1, keepdims=True)
        steps = xp.abs(planes[:, :, 1:, 1:] - planes[:, :, :-1, :-1])
        sizes = [xp.std(flat, axis=2), xp.std(flat - grey, axis=2), xp.mean(steps, axis=(2, 3))]
        columns = [xp.log(size + self.shadow) for size in sizes]
        columns += [xp.log(xp.mean(xp.exp(power * logs), axis=2)) / power for power in self.powers]
        columns.append(xp.mean(logs, axis=2))
        shapes = [
            xp.log(flat @ xp.asarray(places / places.sum(axis=0))),
            xp.log(flat @ (regions / xp.sum(regions, axis=1, keepdims=True))),
            xp.stack(columns, axis=2),
        ]
        count = channels * (places.shape[1] + len(self.tints) + len(columns))
        return xp.log(means[:, :, 0, 0]), xp.reshape(xp.concat(shapes, axis=2), (-1, count))


def fault_patterns(channels: int) -> np.ndarray:
    """(faults, channels), 1 where a fault acts: on all channels, on each, on the photo and on all bands."""
    is_band = np.arange(channels) >= RGB
    patterns = [np.ones(channels), *np.eye(channels)]
    if is_band.sum() > 0:
        patterns.append(~is_band)
    if is_band.sum() > 1:
        patterns.append(is_band)
    return np.array(patterns, dtype=float)


@dataclass(frozen=True, eq=False)
class Lighting(Part, name="lighting"):
    """The levels to expect for a capture's shapes, and the filters that find a wrong gain in the rest."""

    centre: np.ndarray  # of the shapes
    scale: np.ndarray
    weights: np.ndarray  # (statistics, channels)
    bias: np.ndarray
    patterns: np.ndarray  # from `fault_patterns`
    filters: np.ndarray  # (channels, faults): from the leftover levels to each fault's log gain
    limits: np.ndarray  # the largest log gain that passes, for each fault
    most_leeway: float = 2.0  # odd shapes widen the limits, but not so far that a dead band passes

    @classmethod
    def calibrate(
        cls, levels: np.ndarray, shapes: np.ndarray, folds: np.ndarray, group_count: int, reads_levels: bool
    ) -> tuple[Lighting, np.ndarray]:
        """The check, and the training rows' held-out `faults`. `reads_levels`: brightness sways the method."""
        centre = shapes.mean(axis=0)
        scale = shapes.std(axis=0) + _LEAST_SCALE
        standard = (shapes - centre) / scale
        patterns = fault_patterns(levels.shape[1])
        # Differences between channels vary far less than the exposure does, and need their own penalties.
        basis = np.linalg.svd(levels - levels.mean(axis=0), full_matrices=len(levels) < levels.shape[1])[2]
        terms = np.column_stack([np.ones(len(levels)), standard])
        penalties = np.outer(_PENALTIES, np.arange(terms.shape[1]) > 0)
        fit = cross_validated_ridge(terms, levels @ basis.T, group_blocks(folds), penalties)
        weights = fit.coefficients @ basis
        held_out = fit.held_out @ basis

        leftover = (levels - held_out) / _leeway(standard, cls.most_leeway)
        drift = _DRIFT if reads_levels else _HARMLESS_DRIFT
        covariance = leftover.T @ leftover / len(leftover) + drift**2 * patterns.T @ patterns
        matched = np.linalg.solve(covariance, patterns.T)
        precisions = np.sum(matched * patterns.T, axis=0)
        filters = matched / precisions
        limits = _limits(leftover @ filters, precisions**-0.5, group_count)
        lighting = cls(centre, scale, weights[1:], weights[0], patterns, filters, limits)
        return lighting, leftover @ filters / limits

    def faults(self, levels: Array, shapes: Array) -> Array:
        """(rows, faults): each fault's log gain over its limit. Under -1 is too dark, and over 1 too bright."""
        xp = levels.__array_namespace__()
        standard = (shapes - xp.asarray(self.centre)) / xp.asarray(self.scale)
        expected = standard @ xp.asarray(self.weights) + xp.asarray(self.bias)
        leftover = (levels - expected) / _leeway(standard, self.most_leeway)
        return leftover @ xp.asarray(self.filters / self.limits)


def _limits(gains: np.ndarray, deviations: np.ndarray, group_count: int) -> np.ndarray:
    """Student's t limit for each column of held-out gains, or further out where its tail is heavier."""
    from scipy.special import stdtrit

    of_bands = len(deviations) - 1 - RGB
    alarms = np.array(
        [_EXPOSURE_ALARMS, *[_COLOUR_ALARMS / RGB] * RGB, *[_BAND_ALARMS / max(of_bands, 1)] * of_bands]
    )
    factors = stdtrit(
        max(group_count / 2, _LEAST_FREEDOM), 1 - alarms / 2
    )  # the regression spends some of the groups
    tails = [
        np.quantile(np.abs(gain), 1 - max(2 * alarm, 2 / len(gain)))
        for gain, alarm in zip(gains.T, alarms, strict=True)
    ]
    return np.maximum(factors * deviations, tails)


def _leeway(standard: Array, most: float) -> Array:
    """(rows, 1): a regression errs more far from the centre of its training rows, as in a studentised residual."""
    xp = standard.__array_namespace__()
    return xp.clip(xp.sqrt(xp.mean(standard * standard, axis=1, keepdims=True)), 1.0, most)
