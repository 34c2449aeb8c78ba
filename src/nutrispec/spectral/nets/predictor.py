"""A trained spectral network as the model file holds it. Nothing here needs PyTorch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.method import Estimate, Graph
from nutrispec.numerics import Array, ErrorScale
from nutrispec.nutrition import EnergyRule
from nutrispec.parts import Part
from nutrispec.spectral.whitening import Whitening


@dataclass(frozen=True, eq=False)
class Reading:
    value: Array  # (rows, targets), in the targets' units
    signs: list[Array]  # of a large error, each (rows,)
    doubt: Array | None


@dataclass(frozen=True, eq=False)
class Readout(Part, name="network-readout"):
    """Turns the members' outputs into one estimate.

    Their disagreement warns of a large error, as in deep ensembles (Lakshminarayanan, Pritzel and Blundell, 2017).
    """

    mean: np.ndarray
    deviation: np.ndarray
    energy: EnergyRule | None = None  # if set, the doubt is the paper's U

    def read(self, distance: Array, outputs: Array) -> Reading:
        """`outputs` is (members, rows, targets), in z-scores; a further column is a reconstruction error."""
        xp = distance.__array_namespace__()
        targets = len(self.mean)
        outputs = xp.astype(outputs, xp.float64)
        members = outputs[:, :, :targets]
        agreed = xp.mean(members, axis=0)
        value = agreed * xp.asarray(self.deviation) + xp.asarray(self.mean)
        disagreement = xp.sqrt(xp.mean((members - agreed) ** 2, axis=(0, 2)))
        doubt = None
        if self.energy is not None:
            doubt = self.energy.mismatch(value)
        elif outputs.shape[2] != targets:
            doubt = xp.mean(outputs[:, :, targets], axis=0)
        return Reading(value, [distance, disagreement], doubt)


@dataclass(frozen=True, eq=False)
class Network(Part, name="spectral-network"):
    whitening: Whitening
    graph: Graph  # scores in, each member's outputs out
    readout: Readout
    error_scale: ErrorScale

    def estimate(self, x: Array) -> Estimate:
        scores = self.whitening.scores(x)
        reading = self.readout.read(self.whitening.distance(scores), self.graph(scores))
        return Estimate(reading.value, self.error_scale.spread(reading.signs), doubt=reading.doubt)
