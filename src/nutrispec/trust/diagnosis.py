"""The likeliest cause of a rejected scan."""

from collections.abc import Callable

import numpy as np

from nutrispec.numerics import even_sample, row_blocks
from nutrispec.trust.novelty import DISTANCES, Guard, fault_columns
from nutrispec.trust.signatures import FAULTS, tied_extremes
from nutrispec.wording import option

# A fault is named as the cause only if it explains this share of a scan's squared distance. Another food always
# has a little of some fault's shape.
_CLEAR_SHARE = 0.6
_BLOCK_ROWS = 64  # each is tried in several ways at once
_SATURATED = "looks saturated: many bands have one extreme value; shorten the exposure and scan again"
_FLAT = "is flat; check the lamp, the shutter and that a sample is in place"


def diagnose(x: np.ndarray, novelty: Guard, signal: str) -> np.ndarray:
    """For rejected spectra, the likeliest cause, or ""."""
    with np.errstate(all="ignore"):
        causes = mix_ups(x, novelty, signal)
        unexplained = causes == ""
        causes[unexplained] = _faults(x[unexplained], novelty)
        causes[unexplained & (np.abs(_best_lags(x, novelty.centre)) > 1)] = FAULTS[0].reason
        usual_ties = tied_extremes(novelty.centre[None])
        causes[unexplained & (tied_extremes(x) > usual_ties + max(3, 0.02 * x.shape[1]))] = _SATURATED
        causes[np.ptp(x, axis=1) == 0] = _FLAT
    return causes


def _faults(x: np.ndarray, novelty: Guard) -> np.ndarray:
    causes = np.full(len(x), "", dtype=object)
    if not novelty.filters:
        return causes
    scores = novelty.scores(x)
    matched = scores[:, fault_columns(novelty)] > 1
    shares = np.where(matched, novelty.fault_shares(x), 0)
    near = scores[:, :DISTANCES].max(axis=1) <= 1
    for row in np.flatnonzero(matched.any(axis=1)):
        fault = FAULTS[shares[row].argmax()]
        if shares[row].max() > _CLEAR_SHARE:
            causes[row] = fault.reason
        elif near[row]:
            causes[row] = (
                f"may be another food, or have a fault such as {fault.name}; check both, and scan again"
            )
    return causes


def _best_lags(x: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """By how many bands each spectrum's peaks sit beside the training set's, or 0 where none match well."""
    step = max(1, len(centre) // 50)
    if (reach := min(12, len(centre) // 8)) < 2:
        return np.zeros(len(x), dtype=int)
    with np.errstate(all="ignore"):
        peaks, usual = (
            v[..., 2 * step :] - 2 * v[..., step:-step] + v[..., : -2 * step] for v in (x, centre)
        )
        inner = peaks[:, reach:-reach]
        moved = np.lib.stride_tricks.sliding_window_view(usual, inner.shape[1])
        likeness = inner @ moved.T / np.outer(np.linalg.norm(inner, axis=1), np.linalg.norm(moved, axis=1))
    clear = likeness.max(axis=1) > np.maximum(0.9, likeness[:, reach] + 0.05)
    return np.where(clear, likeness.argmax(axis=1) - reach, 0)


def mix_ups(x: np.ndarray, novelty: Guard, signal: str) -> np.ndarray:
    """For each spectrum, the wrong signal kind, scale or order whose undoing makes it ordinary, or ""."""
    ratio = signal if signal in ("reflectance", "transmittance") else "reflectance"

    def swapped(found: str, wanted: str, kind: str) -> str:
        stated = "" if signal == "unknown" else f", or give {option('signal', kind)}"
        return f"looks like {found}; this model was trained on {wanted}. Export it as {wanted}{stated}"

    repairs: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "": lambda x: x,
        swapped("reflectance", "absorbance", "reflectance"): lambda x: -np.log10(x),
        swapped("reflectance in percent", "absorbance", "reflectance%"): lambda x: 2 - np.log10(x),
        swapped("absorbance", ratio, "absorbance"): lambda x: 10.0**-x,
        "looks like percent; this model was trained on fractions. Divide it by 100": lambda x: x / 100,
        "looks like fractions; this model was trained on percent. Multiply it by 100": lambda x: x * 100,
        "looks reversed; check that the wavelengths are in the same order as the values": np.fliplr,
    }
    best = np.empty(len(x), dtype=int)
    with np.errstate(all="ignore"):
        for rows in row_blocks(len(x), _BLOCK_ROWS):
            repaired = np.stack([repair(x[rows]) for repair in repairs.values()])
            distances = np.linalg.norm(repaired - novelty.centre, axis=2)
            tried = distances <= distances[0]  # only a repair that brings the scan nearer
            scores = np.full(tried.shape, np.inf)
            scores[tried] = novelty.scores(repaired[tried])[:, :DISTANCES].max(axis=1)
            scores[0] = np.fmin(scores[0] / 2, 1.5)
            best[rows] = np.nanargmin(scores, axis=0)
    return np.array(list(repairs), dtype=object)[best]


def how_they_differ(x: np.ndarray, axis: np.ndarray, novelty: Guard) -> str:
    """A clause on where the scans' shared departure from the training scans is largest."""
    rest = np.median(novelty.whitened(x[even_sample(len(x), 300)]).rest, axis=0)
    if len(rest) != len(axis):  # a transferred model sees another instrument's axis
        return ""
    width = max(len(axis) // 20, 1)
    strongest = np.convolve(rest * rest, np.hanning(width + 2)[1:-1], "same").argmax()
    return f", most of all near {axis[strongest]:.0f} nm"
