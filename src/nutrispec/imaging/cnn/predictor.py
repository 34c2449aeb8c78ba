"""What `cnn` and `vgg16` store: their networks as one graph. Using it needs no PyTorch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from nutrispec.method import Estimate, Graph
from nutrispec.numerics import Array, join_rows, row_blocks
from nutrispec.parts import Part
from nutrispec.samples import Captures

_BATCH = 32


def as_estimate(outputs: Array, targets: int, classes: int) -> Estimate:
    """Split (rows, columns) into values, spreads, logits, doubt and features, which lie in that order."""
    logits = 2 * targets
    doubt = logits + classes
    return Estimate(
        value=outputs[:, :targets],
        spread=outputs[:, targets:logits],
        logits=outputs[:, logits:doubt] if classes else None,
        doubt=outputs[:, doubt],
        features=outputs[:, doubt + 1 :],
    )


@dataclass(frozen=True, eq=False)
class ImageNetwork(Part, name="image-network"):
    graph: Graph  # from pixels to the columns of `as_estimate`
    size: int
    targets: int
    classes: int

    uses_bands: ClassVar[bool] = True
    reads_levels: ClassVar[bool] = True  # a network takes brightness for evidence

    def estimate(self, x: Captures) -> Estimate:
        return join_rows(
            [self.estimate_pixels(x[rows].pixels(self.size)) for rows in row_blocks(len(x), _BATCH)]
        )

    def estimate_pixels(self, pixels: Array, known: Array | None = None) -> Estimate:
        """From (rows, 3 + bands, size, size), from 0 to 1. `export` can trace this."""
        xp = pixels.__array_namespace__()
        return as_estimate(xp.astype(self.graph(pixels), xp.float64), self.targets, self.classes)
