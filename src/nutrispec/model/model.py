"""A trained model: what it takes, how it estimates, and when it refuses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.method.contract import Estimate, Predictor
from nutrispec.model import judging
from nutrispec.model.data import stream
from nutrispec.model.image_input import ImageInput
from nutrispec.model.performance import Performance
from nutrispec.model.record import TrainingRecord
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.nutrition.panel import Panel
from nutrispec.parallel import parallel_map
from nutrispec.parts import Part
from nutrispec.readers.options import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.samples.base import Samples
from nutrispec.storage import archive
from nutrispec.trust.rules import Trust
from nutrispec.trust.verdict import Assessment


@dataclass(frozen=True, eq=False, repr=False)
class Model(Part, name="model"):
    method: str
    inputs: SpectralInput | ImageInput
    predictor: Predictor
    panel: Panel
    trust: Trust
    validation: Performance
    classes: tuple[str, ...] = ()
    record: TrainingRecord | None = field(default=None, metadata={"stored": False})

    def __repr__(self) -> str:
        return f"<Model {self.method} on {self.inputs.kind}: {listing(self.panel.names or self.classes)}>"

    def predict(
        self,
        data: Any,
        *,
        show_rejected: bool = False,
        signal: str | None = None,
        x_unit: str | None = None,
        wavelengths: Wavelengths | None = None,
    ) -> pd.DataFrame:
        """One row per input, in input order. Rejected rows have no values unless `show_rejected`."""
        tables = list(self._tables(data, ReadOptions(signal, x_unit, wavelengths), show_rejected))
        return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)

    def predict_blocks(
        self,
        data: Any,
        *,
        show_rejected: bool = False,
        signal: str | None = None,
        x_unit: str | None = None,
        wavelengths: Wavelengths | None = None,
    ) -> Iterator[pd.DataFrame]:
        """`predict`, a block of rows at a time, so that input of any length fits in memory."""
        return self._tables(data, ReadOptions(signal, x_unit, wavelengths), show_rejected)

    def _tables(self, data: Any, options: ReadOptions, show_rejected: bool) -> Iterator[pd.DataFrame]:
        blocks = self.blocks(data, options)
        predict = partial(self.predict_samples, show_rejected=show_rejected)
        yield from map(predict, islice(blocks, 1))
        for second in blocks:  # workers are started only for input of several blocks
            yield from parallel_map(predict, chain([second], blocks), "Predicting", threads=True)

    def blocks(self, data: Any, options: ReadOptions = NO_OPTIONS) -> Iterator[Samples]:
        """The input in blocks. Among several, one that does not suit the model has its rows rejected."""
        source = stream(data, self.inputs, options)
        first = list(islice(source, 2))
        if len(first) < 2 or not isinstance(self.inputs, SpectralInput):
            yield from chain(first, source)
            return
        refusals, suited = [], False
        for block in chain(first, source):
            try:
                self.inputs.check(block)
                suited = True
            except InputError as error:
                refusals.append(error)
                block = replace(block, problems=np.where(block.problems == "", str(error), block.problems))
            yield block
        if not suited:
            raise refusals[0]

    def predict_samples(self, samples: Samples, show_rejected: bool = False) -> pd.DataFrame:
        assessment, reasons = self.judge(samples)
        return self.table(samples.ids, assessment, reasons, show_rejected)

    def assess(self, x: Any) -> Assessment:
        """From prepared input to verdict codes, each row on its own. For spectra, `export` traces this."""
        capture = None if self.trust.capture is None else self.trust.capture.scores(x)
        return self.assess_estimate(self.predictor.estimate(x), x, capture)

    def assess_estimate(self, estimate: Estimate, x: Any = None, capture: Any = None) -> Assessment:
        features = x if estimate.features is None else estimate.features
        return self.trust.assess(estimate, self.trust.evidence(estimate, features, capture), self.panel)

    def judge(self, samples: Samples) -> tuple[Assessment, np.ndarray]:
        """Each row's assessment, in the light of the other rows, and the reason for its rejection or ""."""
        return judging.judge(self, samples)

    def table(
        self, ids: np.ndarray, assessment: Assessment, reasons: np.ndarray, show_rejected: bool
    ) -> pd.DataFrame:
        """The rows that `predict` gives."""
        return judging.table(self, ids, assessment, reasons, show_rejected)

    @property
    def withheld(self) -> list[str]:
        """Targets that did not beat their own mean out of fold."""
        return [name for name, useful in zip(self.panel.names, self.trust.useful, strict=True) if not useful]

    def save(self, path: str | Path) -> None:
        archive.save_part(self, path)

    def summary(self) -> dict[str, Any]:
        """Plain values for `inspect` and the service."""
        return {
            "method": self.method,
            "takes": self.inputs.kind,
            **self.inputs.summary(),
            "targets": [asdict(target) for target in self.panel.targets],
            "withheld": self.withheld,
            "constants": self.panel.constants,
            "basis": self.panel.basis.text,
            "carbohydrate_includes_fibre": self.panel.carbohydrate_includes_fibre,
            "classes": list(self.classes),
            "coverage": self.trust.intervals.coverage,
            "validation": self.validation.summary(),
        }

    def check_output(self) -> np.ndarray:
        """The answer to a stored input, in units of the difference allowed between machines."""
        result = self.assess(self.inputs.example())
        half = self.trust.intervals.half_width(self.trust.intervals.typical) + 1e-9
        chances = [] if result.probabilities is None else result.probabilities[0]
        return (
            np.concatenate([result.value[0] / half, result.high[0] / half, chances]) / self.inputs.tolerance
        )


def as_model(model: Model | str | Path) -> Model:
    """The model itself, or the one in its file."""
    return model if isinstance(model, Model) else load(model)


def load(path: str | Path) -> Model:
    """Open a model file, and check that it still gives its stored answer."""
    return archive.load_part(path, Model)
