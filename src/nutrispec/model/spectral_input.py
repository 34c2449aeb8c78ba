"""The spectra that a model takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nutrispec.errors import InputError
from nutrispec.numerics import even_sample
from nutrispec.parts import Part
from nutrispec.progress import note
from nutrispec.samples import Samples, Spectra
from nutrispec.wording import option

_FEWEST_BANDS = 2


@dataclass(frozen=True, eq=False)
class SpectralInput(Part, name="spectral-input"):
    axis: np.ndarray  # nm
    signal: str
    envelope: np.ndarray  # (3, bands): the training scans' 1st percentile, median and 99th percentile

    kind: ClassVar[str] = "spectra"
    tolerance: ClassVar[float] = 0.01  # of an interval's half-width, between machines

    @classmethod
    def of(cls, spectra: Spectra, ranges: Sequence[tuple[float, float]] = ()) -> SpectralInput:
        axis = spectra.axis
        inside = [(axis >= min(ends)) & (axis <= max(ends)) for ends in ranges or [(0, np.inf)]]
        if min(bands.sum() for bands in inside) < _FEWEST_BANDS:
            raise InputError(
                f"{spectra.source} covers {axis[0]:g}-{axis[-1]:g} nm in {len(axis)} bands, and each of "
                f"{option('ranges')} must hold at least {_FEWEST_BANDS} of them."
            )
        kept = np.any(inside, axis=0)
        some = spectra.values[even_sample(len(spectra), 10_000), kept]
        return cls(axis[kept], spectra.signal, np.quantile(some, [0.01, 0.5, 0.99], axis=0))

    def check(self, samples: Samples) -> None:
        """Refuse samples whose axis or signal kind does not suit."""
        if isinstance(samples, Spectra) and (samples.problems == "").any():
            samples[:1].as_signal(self.signal).on_axis(self.axis)

    def prepare(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        """The rows on the model's axis and in its signal kind, and each row's problem, if any."""
        if not isinstance(samples, Spectra):
            raise InputError(f"{samples.source} holds images, but this model takes spectra.")
        spectra = samples.as_signal(self.signal)
        if spectra is not samples:
            note(f"{samples.source}: converted from {samples.signal} to {self.signal}.")
        resampled = spectra.on_axis(self.axis)
        if resampled is not spectra and not np.isin(self.axis, spectra.axis).all():
            note(
                f"{samples.source}: resampled from {len(spectra.axis)} bands onto the model's {len(self.axis)}."
            )
        return resampled.values, resampled.problems

    def example(self) -> np.ndarray:
        return self.envelope[1:2]

    def examples(self) -> np.ndarray:
        """The example, and then scans that leave it by ever more of a fault, so that each limit is put to work."""
        low, median, high = self.envelope
        bands = np.arange(len(median))
        faults = np.stack([bands >= len(bands) // 2, np.cos(bands * bands)]) * (high - low).mean()
        return np.vstack(
            [median, low, high, *(median + size * faults for size in 10.0 ** np.arange(-4, 1, 0.5))]
        )

    def summary(self) -> dict[str, Any]:
        first, last = self.axis[[0, -1]].tolist()
        return {
            "n_points": len(self.axis),
            "first_x": first,
            "last_x": last,
            "x_unit": "nm",
            "signal": self.signal,
        }
