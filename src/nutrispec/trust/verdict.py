"""What the trust layer says of each row."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

from nutrispec.numerics import Array
from nutrispec.nutrition import Panel


class Verdict(IntEnum):
    """Why a row is rejected. Exported models give these codes.

    Of those that apply, the first in `ROOT_CAUSES` is given, or else the lowest number.
    """

    ACCEPTED = 0
    UNREADABLE = 1
    RESIDUAL = 2
    LEVERAGE = 3
    NEIGHBOUR = 4
    IMPOSSIBLE = 5
    UNCERTAIN = 6
    ENERGY = 7
    DOUBT = 8
    CONFIDENCE = 9
    USELESS = 10
    SIGNATURE = 11
    LIGHT = 12
    REGISTER = 13
    KNOWN = 14


# These bring on the other failures.
ROOT_CAUSES = (Verdict.UNREADABLE, Verdict.REGISTER, Verdict.LIGHT, Verdict.KNOWN)


class Widened(IntEnum):
    """Why a row's intervals are wider than ordinary. Exported models give the first three codes."""

    NO = 0
    MOVED = 1
    BEYOND_RANGE = 2
    FILE = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the guards make of each row, before any limit is applied."""

    novelty: Array  # from `Guard.scores`
    level: Array | None = None  # (rows,), from `ScanShift.level`
    untaught: Array | None = None  # (rows, targets): True where the row is unlike those that had the target
    capture: Array | None = None  # from `CaptureCheck.scores`


@dataclass(eq=False)
class Assessment:
    """`Trust.assess` fills it in, step by step. Nothing is hidden here: `disclose` does that."""

    value: Array  # (rows, targets), within physical bounds
    low: Array
    high: Array
    uncertainty: Array  # (rows,): interval width over a typical one, and the chance of a wrong label
    verdict: Array  # (rows,) Verdict codes
    novelty: Array  # from `Guard.scores`
    energy_mismatch: Array | None = None
    probabilities: Array | None = None
    doubt: Array | None = None  # the method's own, over its limit
    features: Array | None = None  # for images
    # The rest are there where there are targets.
    ordinary: Array | None = None  # (rows, targets): the half-width before any widening
    given: Array | None = None  # (rows, targets): False where that target alone is withheld
    untaught: Array | None = None
    level: Array | None = None
    widened: Array | None = None  # (rows,) Widened codes


def reported(value: Array, panel: Panel, own_energy: bool) -> Array:
    """A method's values, with computed energy taken from its macronutrients unless it has its own."""
    return value if own_energy else panel.with_computed_energy(value)
