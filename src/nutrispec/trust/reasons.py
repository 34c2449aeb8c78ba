"""A verdict in words that a person can act on."""

import numpy as np

from nutrispec.trust.novelty import DISTANCES, Novelty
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
}


def reason(verdict: int, trust: Trust, spectral: bool) -> str:
    if verdict == Verdict.DOUBT and trust.doubt_reason:
        return trust.doubt_reason
    thing, device = ("scan", "instrument") if spectral else ("photo", "camera")
    return _REASONS.get(Verdict(verdict), "").format(thing=thing, device=device)


def diagnose(x: np.ndarray, novelty: Novelty, signal: str) -> np.ndarray:
    """For rejected spectra, a likely cause, or "". A cause is named only if undoing it explains the scan."""
    causes = np.full(len(x), "", dtype=object)
    scores = novelty.scores(x)
    best, shapes = scores[:, :DISTANCES].max(axis=1), scores[:, DISTANCES:]
    best = np.minimum(best / 3, 2)
    ratio = signal if signal in ("reflectance", "transmittance") else "reflectance"
    swap = "looks like {0}; this model was trained on {1}. Export it as {1}"
    to_absorbance = swap.format("reflectance", "absorbance")
    stated = ", or give --signal {}" if signal != "unknown" else ""
    bands = np.arange(x.shape[1])
    with np.errstate(all="ignore"):
        repairs = [
            (-np.log10(x), to_absorbance + stated.format("reflectance")),
            (2 - np.log10(x), to_absorbance.replace("reflectance", "reflectance in percent")),
            (10.0**-x, swap.format("absorbance", ratio) + stated.format("absorbance")),
            (x / 100, "looks like percent; this model was trained on fractions. Divide it by 100"),
            (x * 100, "looks like fractions; this model was trained on percent. Multiply it by 100"),
            (x[:, ::-1], "looks reversed; check that the wavelengths are in the same order as the values"),
        ]
        for repaired, cause in repairs:
            score = novelty.scores(repaired)[:, :DISTANCES].max(axis=1)
            causes[score < best] = cause
            best = np.fmin(best, score)
    unexplained = causes == ""
    if novelty.filters:
        matched = unexplained & (shapes.max(axis=1) > 1)
        causes[matched] = np.array(CAUSES, dtype=object)[shapes[matched].argmax(axis=1)]
    stuck = np.maximum(*((x == edge(x, axis=1, keepdims=True)).sum(axis=1) for edge in (np.max, np.min)))
    typical = max((novelty.centre == edge(novelty.centre)).sum() for edge in (np.max, np.min))
    causes[unexplained & (stuck > typical + max(2, 0.02 * len(bands)))] = (
        "looks saturated: many bands have one extreme value; shorten the exposure and scan again"
    )
    causes[np.ptp(x, axis=1) == 0] = "is flat; check the lamp, the shutter and that a sample is in place"
    return causes
