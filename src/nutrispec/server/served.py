"""The models on offer, and their answers as plain values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nutrispec.errors import InputError
from nutrispec.model.image_input import ImageInput
from nutrispec.model.model import Model, load
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.outputs import records
from nutrispec.readers.conversion import Converter
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.scans import Scans
from nutrispec.samples.base import Samples
from nutrispec.samples.spectra import Spectra
from nutrispec.server.lanes import Answer, take_notes
from nutrispec.server.schemas import MAX_PLOTTED, MAX_ROWS, ScanRequest
from nutrispec.server.uploads import captures_in, spectra_files

_SOURCE = "The request"


@dataclass(frozen=True, eq=False)
class Served:
    name: str
    model: Model
    examples: Spectra | None = None

    def summary(self) -> Answer:
        return {"name": self.name} | self.model.summary()

    def details(self) -> Answer:
        details: Answer = self.summary() | {"examples": []}
        inputs = self.model.inputs
        if isinstance(inputs, SpectralInput):
            details |= {"axis": inputs.axis.tolist(), "envelope": inputs.envelope.tolist()}
        if self.examples is not None:
            details["examples"] = [
                {"ids": [name], "axis": self.examples.axis.tolist(), "values": [values.tolist()]}
                for name, values in zip(self.examples.ids, self.examples.values, strict=True)
            ]
        return details

    def predict_json(self, request: ScanRequest, show_rejected: bool, plotted: bool) -> Answer:
        if isinstance(self.model.inputs, ImageInput):
            raise InputError(f"The model '{self.name}' takes images. Send them to /predict/files.")
        return self._answer([_spectra(request)], show_rejected, plotted)

    def predict_files(
        self, paths: list[Path], signal: str | None, x_unit: str | None, show_rejected: bool, plotted: bool
    ) -> Answer:
        if isinstance(self.model.inputs, ImageInput):
            return self._answer([captures_in(paths, self.model.inputs.measured_bands)], show_rejected, False)
        return self._answer(
            self.model.blocks(spectra_files(paths), ReadOptions(signal, x_unit)), show_rejected, plotted
        )

    def _answer(self, blocks: Iterable[Samples], show_rejected: bool, plotted: bool) -> Answer:
        rows: list[Answer] = []
        spectra: list[list[float] | None] = []
        for block in blocks:
            if len(rows) + len(block) > MAX_ROWS:
                raise InputError(
                    f"The request holds over {MAX_ROWS:,} spectra, which is the limit. "
                    "Send it in parts, or use `nutrispec predict`."
                )
            rows += records(self.model.predict_samples(block, show_rejected))
            if plotted and len(spectra) < MAX_PLOTTED:
                spectra += self._as_seen(block[: MAX_PLOTTED - len(spectra)])
        answer = {"model": self.name, "predictions": rows, "notes": take_notes()}
        return answer | {"spectra": spectra} if plotted else answer

    def _as_seen(self, scans: Samples) -> list[list[float] | None]:
        if (scans.problems != "").all():
            return [None] * len(scans)
        x, problems = self.model.inputs.prepare(scans)
        return [
            row.tolist() if not problem and np.isfinite(row).all() else None
            for row, problem in zip(np.asarray(x), problems, strict=True)
        ]


def load_served(paths: Sequence[Path]) -> list[Served]:
    """Each model under its file's name or, with no paths, the demo model."""
    if not paths:
        from nutrispec.workflows.demos.spectra import demo_model, demo_scans

        return [Served("demo", demo_model(), demo_scans())]
    stems = [path.stem for path in paths]
    names = [p.stem if stems.count(p.stem) == 1 else f"{p.absolute().parent.name}-{p.stem}" for p in paths]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models would be served as '{repeated[0]}'. Rename one of the files.")
    return [Served(name, load(path)) for name, path in zip(names, paths, strict=True)]


def _spectra(request: ScanRequest) -> Spectra:
    """Through the converter that files go through, so that units and percent are treated alike."""
    count, points = len(request.values), len(request.axis)
    for number, row in enumerate(request.values, 1):
        if len(row) != points:
            raise InputError(f"Spectrum {number} has {len(row)} values, but the axis has {points} points.")
    ids = [str(number) for number in range(1, count + 1)] if request.ids is None else request.ids
    if len(ids) != count:
        raise InputError(f"There are {len(ids)} ids for {count} spectra. Give one for each, or none.")
    scans = Scans(_SOURCE, np.array(request.axis), np.array(request.values, dtype=float), ids=ids)
    return Converter.from_options(request.signal, request.x_unit).spectra(scans)
