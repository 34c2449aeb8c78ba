"""The images that a model takes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.imaging import heads
from nutrispec.method import Task
from nutrispec.parts import Part
from nutrispec.samples import ArrayCapture, Captures, Known, Samples, per_row, row_fields
from nutrispec.trust import capture

if TYPE_CHECKING:
    from nutrispec.imaging.correction import RigCorrection
    from nutrispec.imaging.heads import Vocabulary
    from nutrispec.imaging.translator import Translator
    from nutrispec.trust.capture import CaptureCheck


@dataclass(frozen=True, eq=False)
class ImageInput(Part, name="image-input"):
    bands: tuple[float, ...]  # nm, the channels after RGB that the method sees
    translator: Translator | None = None  # predicts those bands, so that only RGB is needed
    correction: RigCorrection | None = None  # of every capture, before anything else sees it
    known_quantity: Known | None = None  # a quantity that comes with each photo

    kind: ClassVar[str] = "images"
    tolerance: ClassVar[float] = 0.25  # quantised encoders differ between processors

    @property
    def measured_bands(self) -> tuple[float, ...]:
        return self.bands if self.translator is None else ()

    def prepare(self, samples: Samples) -> tuple[Captures, np.ndarray]:
        """The captures with the model's bands, and each row's problem, if any."""
        if not isinstance(samples, Captures):
            raise InputError(f"{samples.source} holds spectra, but this model takes images.")
        if missing := [band for band in self.measured_bands if band not in samples.bands]:
            columns = listing(f"band_{band:g}" for band in missing)
            raise InputError(
                f"{samples.source} lacks bands that this model needs. Give a manifest with {columns}."
            )
        if self.known_quantity is not None:
            samples = self.known_quantity.attach(samples)
        captures = samples if self.correction is None else self.correction.apply(samples)
        if self.translator is not None:
            captures = self.translator.apply(captures)
        return replace(captures, bands=self.bands), samples.problems

    @staticmethod
    def vocabulary() -> Vocabulary:
        """The shipped food texts, for `Task.vocabulary`. A model that uses them keeps its own copy."""
        from nutrispec.food.prompts import prompts

        texts = prompts("train")
        return heads.Vocabulary(texts.encoder["sha256"], texts.vectors)

    def capture_check(self, task: Task, predictor: Any) -> tuple[CaptureCheck, np.ndarray]:
        """The check of the measured channels that an image method uses, and its held-out scores."""
        bands = self.measured_bands if predictor.uses_bands else ()
        return capture.CaptureCheck.calibrate(
            task.x, predictor.size, bands, task.folds(), task.groups, predictor.reads_levels
        )

    def example(self) -> Captures:
        bands = self.measured_bands
        channel, row, column = np.indices((3 + len(bands), 64, 64))
        pattern = (0.5 + 0.4 * np.sin(row / 7 + channel) * np.cos(column / 11)).astype(np.float32)
        table = (
            None
            if self.known_quantity is None
            else {self.known_quantity.column: [self.known_quantity.typical]}
        )
        captures = Captures(
            captures=per_row([ArrayCapture(pattern, bands)]),
            bands=bands,
            **row_fields(1, "check", table=table),
        )
        return self.prepare(captures)[0]

    def examples(self) -> Captures:
        """One is enough, since a photo costs a pass of the encoder."""
        return self.example()

    def summary(self) -> dict[str, Any]:
        facts: dict[str, Any] = {"bands": list(self.bands), "bands_predicted": self.translator is not None}
        if self.known_quantity is not None:
            facts["known"] = self.known_quantity.column
        return facts if self.correction is None else facts | {"rig_correction": self.correction.summary()}
