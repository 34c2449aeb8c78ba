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
from nutrispec.model.data import stream
from nutrispec.model.frame import quick_frame
from nutrispec.model.image_input import ImageInput
from nutrispec.model.record import TrainingRecord
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.numerics.records import join_rows
from nutrispec.nutrition.panel import Panel
from nutrispec.parallel import parallel_map
from nutrispec.parts import Part
from nutrispec.progress import track
from nutrispec.readers.options import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.samples.base import Samples
from nutrispec.storage import archive
from nutrispec.trust.disclosure import disclose
from nutrispec.trust.reasons import diagnose, reason
from nutrispec.trust.verdict import Assessment, Trust, Verdict

_BLOCK_ROWS = 64  # keeps kernel matrices in the processor's cache


@dataclass(frozen=True, eq=False, repr=False)
class Model(Part, name="model"):
    method: str
    inputs: SpectralInput | ImageInput
    predictor: Predictor
    panel: Panel
    trust: Trust
    classes: tuple[str, ...] = ()
    validation: dict[str, Any] = field(default_factory=dict)  # rows, groups and held-out scores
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
        """From prepared input to verdict codes. For spectra this is a pure function that `export` traces."""
        capture = None if self.trust.capture is None else self.trust.capture.scores(x)
        return self.assess_estimate(self.predictor.estimate(x), x, capture)

    def assess_estimate(self, estimate: Estimate, x: Any = None, capture: Any = None) -> Assessment:
        features = x if estimate.features is None else estimate.features
        return self.trust.assess(estimate, self.trust.novelty.scores(features), self.panel, capture)

    def judge(self, samples: Samples) -> tuple[Assessment, np.ndarray]:
        """Each row's assessment, and the reason for its rejection or ""."""
        x: Any = None
        problems = samples.problems
        if (problems == "").any():
            x, problems = self.inputs.prepare(samples)
        good = problems == ""
        assessment = self._assess_rows(x if x is None or good.all() else x[good], good)
        reasons = problems.copy()
        rejected = good & (assessment.verdict != Verdict.ACCEPTED)
        if x is not None and rejected.any():
            spectral = self.inputs.kind == "spectra"
            codes = assessment.verdict[rejected]
            texts = np.array([reason(code, self.trust, spectral) for code in Verdict], dtype=object)[codes]
            if isinstance(self.inputs, SpectralInput):
                causes = diagnose(x[rejected], self.trust.novelty, self.inputs.signal)
                texts = np.where(causes == "", texts, causes)
            reasons[rejected] = texts
        faulty = np.isin(assessment.verdict, (Verdict.LIGHT, Verdict.REGISTER))
        if self.trust.capture is not None and faulty.any():
            reasons[faulty] = self.trust.capture.diagnose(x[faulty])
        return assessment, reasons

    def _assess_rows(self, x: Any, good: np.ndarray) -> Assessment:
        """Assess the good rows, which `x` holds, and mark the others as unreadable."""
        count = int(good.sum())
        with np.errstate(all="ignore"):
            if count == len(good) and 0 < count <= _BLOCK_ROWS:
                return self.assess(x)
            starts = range(0, count, _BLOCK_ROWS)
            parts = [self.assess(x[start : start + _BLOCK_ROWS]) for start in track(starts, "Predicting")]
            blank = asdict(parts[0] if parts else self.assess(self.inputs.example()))
        blank = {
            name: None if rows is None else np.full_like(rows[:1], np.nan if rows.dtype.kind == "f" else 0)
            for name, rows in blank.items()
        }
        parts.append(Assessment(**blank | {"verdict": np.array([Verdict.UNREADABLE])}))
        return join_rows(parts, np.where(good, np.cumsum(good) - 1, count))

    def table(
        self, ids: np.ndarray, assessment: Assessment, reasons: np.ndarray, show_rejected: bool
    ) -> pd.DataFrame:
        """The rows that `predict` gives."""
        answer = disclose(assessment, show_rejected)
        accepted = answer["accepted"]
        columns: dict[str, Any] = {"id": ids}
        for i, name in enumerate(self.panel.names):
            columns[name] = answer["value"][:, i]
            columns[f"{name}_low"] = answer["low"][:, i]
            columns[f"{name}_high"] = answer["high"][:, i]
        if "label" in answer:
            columns["label"] = np.array([*self.classes, None], dtype=object)[answer["label"]]
        columns |= {
            name: answer[name] for name in ("confidence", "uncertainty", "energy_mismatch") if name in answer
        }
        if withheld := self.withheld:
            reasons = np.where(
                accepted, f"withheld, as not shown to beat the mean: {listing(withheld)}", reasons
            )
        basis = np.full(len(ids), self.panel.basis.text, dtype=object)
        return quick_frame(columns | {"basis": basis, "accepted": accepted, "reason": reasons})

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
            "validation": self.validation,
        }

    def check_output(self) -> np.ndarray:
        """The answer to a stored input, in units of the difference allowed between machines."""
        result = self.assess(self.inputs.example())
        half = self.trust.intervals.half_width(self.trust.intervals.typical) + 1e-9
        chances = [] if result.probabilities is None else result.probabilities[0]
        return (
            np.concatenate([result.value[0] / half, result.high[0] / half, chances]) / self.inputs.tolerance
        )


def load(path: str | Path) -> Model:
    """Open a model file, and check that it still gives its stored answer."""
    return archive.load_part(path, Model)
