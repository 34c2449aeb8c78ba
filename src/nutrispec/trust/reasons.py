"""A verdict in words that a person can act on."""

import numpy as np

from nutrispec.trust.novelty import DISTANCES, Guard
from nutrispec.trust.signatures import CAUSES
from nutrispec.trust.verdict import Trust, Verdict

_REASONS = {
    Verdict.UNREADABLE: "gives no finite result; check the {thing}'s values",
    Verdict.RESIDUAL: "has features that no training {thing} had; check the {device} and the food, and repeat it",
    Verdict.LEVERAGE: "lies far outside the range of the training {thing}s; add such samples to the training set",
    Verdict.NEIGHBOUR: "is close to no training {thing}; add such samples to the training set",
    Verdict.IMPOSSIBLE: "gives a physically impossible amount; check the {device} and the food",
    Verdict.UNCERTAIN: "is much harder than the training {thing}s; repeat it, or measure the food another way",
    Verdict.ENERGY: "its energy and its macronutrients disagree; repeat it, or measure the food another way",
    Verdict.DOUBT: "fails the method's own check; repeat it, or measure the food another way",
    Verdict.CONFIDENCE: "no class is more likely than not; take another photo, closer and in good light",
    Verdict.USELESS: "this model predicts no target better than its mean; train it on more or other samples",
    Verdict.SIGNATURE: "has the shape of an instrument fault; check the {device}, and repeat it",
    Verdict.LIGHT: "is too dark or too bright, or has a dim LED; check the light, and repeat it",
    Verdict.REGISTER: "has a band that is out of register or from another object; check the files, and repeat it",
}


def reason(verdict: int, trust: Trust, spectral: bool) -> str:
    if verdict == Verdict.DOUBT and trust.doubt_reason:
        return trust.doubt_reason
    thing, device = ("scan", "instrument") if spectral else ("photo", "camera")
    return _REASONS.get(Verdict(verdict), "").format(thing=thing, device=device)


def diagnose(x: np.ndarray, novelty: Guard, signal: str) -> np.ndarray:
    """For rejected spectra, the likeliest cause, or ""."""
    with np.errstate(all="ignore"):
        causes, shapes = mix_ups(x, novelty, signal), novelty.scores(x)[:, DISTANCES:]
        flat = np.ptp(x, axis=1) == 0
    unexplained = causes == ""
    if novelty.filters:
        matched = unexplained & (shapes.max(axis=1) > 1)
        causes[matched] = np.array(CAUSES, dtype=object)[shapes[matched].argmax(axis=1)]
    causes[unexplained & (np.abs(_best_lags(x, novelty.centre)) > 1)] = CAUSES[0]
    stuck = np.maximum(*((x == edge(x, axis=1, keepdims=True)).sum(axis=1) for edge in (np.max, np.min)))
    usual = max((novelty.centre == edge(novelty.centre)).sum() for edge in (np.max, np.min))
    causes[unexplained & (stuck > usual + max(3, 0.02 * x.shape[1]))] = (
        "looks saturated: many bands have one extreme value; shorten the exposure and scan again"
    )
    causes[flat] = "is flat; check the lamp, the shutter and that a sample is in place"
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

    def swapped(found: str, wanted: str, option: str) -> str:
        stated = "" if signal == "unknown" else f", or give --signal {option}"
        return f"looks like {found}; this model was trained on {wanted}. Export it as {wanted}{stated}"

    causes = np.full(len(x), "", dtype=object)
    with np.errstate(all="ignore"):
        best = np.minimum(novelty.scores(x)[:, :DISTANCES].max(axis=1) / 2, 1.5)
        distance = np.linalg.norm(x - novelty.centre, axis=1)
        for repaired, cause in (
            (-np.log10(x), swapped("reflectance", "absorbance", "reflectance")),
            (2 - np.log10(x), swapped("reflectance in percent", "absorbance", "reflectance%")),
            (10.0**-x, swapped("absorbance", ratio, "absorbance")),
            (x / 100, "looks like percent; this model was trained on fractions. Divide it by 100"),
            (x * 100, "looks like fractions; this model was trained on percent. Multiply it by 100"),
            (x[:, ::-1], "looks reversed; check that the wavelengths are in the same order as the values"),
        ):
            score = novelty.scores(repaired)[:, :DISTANCES].max(axis=1)
            score[np.linalg.norm(repaired - novelty.centre, axis=1) > distance] = np.inf
            causes[score < best] = cause
            best = np.fmin(best, score)
    return causes
