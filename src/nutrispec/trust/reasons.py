"""A verdict in words that a person can act on."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from nutrispec.trust.rules import Trust
from nutrispec.trust.verdict import Assessment, Verdict, Widened

_REASONS = {
    Verdict.UNREADABLE: "gives no finite result; check the {thing}'s values",
    Verdict.RESIDUAL: "has features that no training {thing} had; check the food and the {device}, and repeat it",
    Verdict.LEVERAGE: "lies far outside the range of the training {thing}s; add such samples to the training set",
    Verdict.NEIGHBOUR: "is close to no training {thing}; add such samples to the training set",
    Verdict.IMPOSSIBLE: "gives a physically impossible amount; check the food and the {device}",
    Verdict.UNCERTAIN: "is too unlike the training {thing}s for a useful interval; add such samples to them",
    Verdict.ENERGY: "its energy and its macronutrients disagree; repeat it, or measure the food another way",
    Verdict.DOUBT: "fails the method's own check; repeat it, or measure the food another way",
    Verdict.CONFIDENCE: "no class is more likely than not; {again}",
    Verdict.USELESS: "this model predicts no target better than its mean; train it on more or other samples",
    Verdict.SIGNATURE: "has an unusual shape, as from another food or a faulty {device}; check both, and repeat it",
    Verdict.LIGHT: "is too dark or too bright, or has a dim LED; check the light, and repeat it",
    Verdict.REGISTER: "has a band that is out of register or from another object; check the files, and repeat it",
    Verdict.KNOWN: "its known value does not fit the {thing}; check the number and its unit, and tare a scale",
}
_WIDENED = {
    Widened.MOVED: "this {thing} is less like the training {thing}s than usual",
    Widened.BEYOND_RANGE: "an estimate lies beyond the range of the training lab values",
    Widened.FILE: "the file as a whole differs from the training {thing}s",
}
_WORDS = {
    True: {"thing": "scan", "device": "instrument", "again": "scan it again, or identify it another way"},
    False: {"thing": "photo", "device": "camera", "again": "take another photo, closer and in good light"},
}


def reason(verdict: int, trust: Trust, spectral: bool) -> str:
    if verdict == Verdict.DOUBT and trust.doubt_reason:
        return trust.doubt_reason
    return _REASONS.get(Verdict(verdict), "").format_map(_WORDS[spectral])


def reason_texts(trust: Trust, spectral: bool) -> np.ndarray:
    """The `reason` of each verdict, indexed by its code."""
    return np.array([reason(code, trust, spectral) for code in Verdict], dtype=object)


@cache
def widening_texts(spectral: bool) -> np.ndarray:
    """`why_widened` for each cause, indexed by its code."""
    return np.array([why_widened(code, spectral) for code in Widened], dtype=object)


def why_widened(code: int, spectral: bool) -> str:
    return _WIDENED.get(Widened(code), "").format_map(_WORDS[spectral])


def why_withheld(found: Assessment, trust: Trust, names: Sequence[str], spectral: bool) -> np.ndarray:
    """For each row, the targets that it lacks and why, or ""."""
    texts = np.full(len(found.verdict), "", dtype=object)
    if found.given is None or found.given.all():
        return texts
    thing = _WORDS[spectral]["thing"]
    causes = (
        "not shown to beat the mean",
        f"no training {thing} like this one had a lab value for it",
        "its interval would span all the training lab values, or lie far beyond them",
    )
    untaught = False if found.untaught is None else found.untaught
    codes = np.where(found.given, -1, np.where(trust.useful, np.where(untaught, 1, 2), 0))
    patterns, pattern_of = np.unique(codes, axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        texts[pattern_of == number] = "; ".join(
            f"withheld, as {cause}: {', '.join(np.array(names)[pattern == code])}"
            for code, cause in enumerate(causes)
            if code in pattern
        )
    return texts


def is_withheld(name: str, reason: str) -> bool:
    """Whether a text of `why_withheld` lists this target."""
    return re.search(rf"[:,] {re.escape(name)}(?:$|[,;])", reason) is not None
