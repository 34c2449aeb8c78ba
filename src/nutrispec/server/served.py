"""The models on offer, and their answers as plain values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from fastapi import HTTPException

from nutrispec.errors import InputError, listing
from nutrispec.model import ImageInput, Model, SpectralInput, load
from nutrispec.outputs import records
from nutrispec.readers import Converter, ReadOptions, Scans
from nutrispec.samples import Samples, Spectra
from nutrispec.server.lanes import Answer, as_csv, take_notes
from nutrispec.server.schemas import LEAST_PLOTTED, MAX_PLOTTED_VALUES, MAX_ROWS, Format, ScanRequest
from nutrispec.server.uploads import captures_in, spectra_files
from nutrispec.wording import speaking
from nutrispec.workflows.meal import open_model

_SOURCE = "The request"


@dataclass(frozen=True)
class Wanted:
    """What a client wants in its answer."""

    show_rejected: bool
    spectra: bool
    form: Format
    known: Sequence[str] = ()  # for a model that takes a known quantity: its value for each photo


@dataclass(frozen=True, eq=False)
class Served:
    name: str
    model: Model
    examples: Spectra | None = None

    @property
    def takes_spectra(self) -> bool:
        return isinstance(self.model.inputs, SpectralInput)

    def summary(self) -> Answer:
        return {"name": self.name} | self.model.summary()

    def details(self) -> Answer:
        details: Answer = self.summary() | {"fits_meals": self._fits_meals(), "examples": []}
        inputs = self.model.inputs
        if isinstance(inputs, SpectralInput):
            details |= {"axis": inputs.axis.tolist(), "envelope": inputs.envelope.tolist()}
        if self.examples is not None:
            details["examples"] = [
                {"ids": [name], "axis": self.examples.axis.tolist(), "values": [values.tolist()]}
                for name, values in zip(self.examples.ids, self.examples.values, strict=True)
            ]
        return details

    def predict_json(self, request: ScanRequest, wanted: Wanted) -> Answer:
        if not self.takes_spectra:
            raise InputError(f"The model '{self.name}' takes images. Send them to /predict/files.")
        return self._answer(lambda: [spectra_in(request)], wanted)

    def predict_files(self, paths: list[Path], options: ReadOptions, wanted: Wanted) -> Answer:
        if isinstance(self.model.inputs, ImageInput):
            captures: Samples = captures_in(paths, self.model.inputs.measured_bands)
            if wanted.known:
                captures = self.model.with_known(captures, wanted.known)
            return self._answer(lambda: [captures], wanted)
        return self._answer(
            lambda: self.model.blocks(spectra_files(paths), options, wanted.known or None), wanted
        )

    def _fits_meals(self) -> bool:
        try:
            open_model(self.model)
        except InputError:
            return False
        return True

    def _answer(self, read: Callable[[], Iterable[Samples]], wanted: Wanted) -> Answer:
        most_plotted = self._most_plotted() if wanted.spectra else 0
        tables = []
        rows: list[Answer] = []
        spectra: list[list[float] | None] = []
        for block in read():
            if len(rows) + len(block) > MAX_ROWS:
                raise InputError(
                    f"The request holds over {MAX_ROWS:,} spectra, which is the limit. Send it in parts."
                )
            tables.append(self.model.predict_samples(block, wanted.show_rejected))
            rows += records(tables[-1])
            if len(spectra) < most_plotted:
                spectra += self._as_seen(block[: most_plotted - len(spectra)])
        answer: Answer = {
            "model": self.name,
            "identity": self.model.identity,
            "predictions": rows,
            "notes": take_notes(),
        }
        if most_plotted:
            answer["spectra"] = spectra
        if wanted.form != "json" and self.takes_spectra and not all(row["accepted"] for row in rows):
            # A reason may name a setting, and the CSV is the command's own, byte for byte.
            with speaking("command"):
                tables = [self.model.predict_samples(block, wanted.show_rejected) for block in read()]
        return answer | as_csv(tables, wanted.form)

    def _most_plotted(self) -> int:
        if not isinstance(self.model.inputs, SpectralInput):
            return 0
        return max(LEAST_PLOTTED, MAX_PLOTTED_VALUES // len(self.model.inputs.axis))

    def _as_seen(self, scans: Samples) -> list[list[float] | None]:
        if (scans.problems != "").all():
            return [None] * len(scans)
        x, problems = self.model.inputs.prepare(scans)
        return [
            row.tolist() if not problem and np.isfinite(row).all() else None
            for row, problem in zip(np.asarray(x), problems, strict=True)
        ]


@dataclass(frozen=True)
class Catalogue:
    served: tuple[Served, ...]

    def chosen(self, name: str | None) -> Served:
        """The model of that name. A lone model needs none."""
        names = [one.name for one in self.served]
        if name is None and len(names) > 1:
            raise InputError(f"Several models are served. Give `model`, with one of: {listing(names)}.")
        if name is not None and name not in names:
            raise HTTPException(404, f"There is no model '{name}'. The models are: {listing(names)}.")
        return self.served[0 if name is None else names.index(name)]


def load_served(paths: Sequence[Path]) -> list[Served]:
    """Each model under its file's name or, with no paths, the demo model."""
    if not paths:
        from nutrispec.workflows.demos import demo_model, demo_scans

        return [Served("demo", demo_model(), demo_scans())]
    stems = [path.stem for path in paths]
    names = [p.stem if stems.count(p.stem) == 1 else f"{p.absolute().parent.name}-{p.stem}" for p in paths]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise InputError(f"Two models would be served as '{repeated[0]}'. Rename one of the files.")
    return [Served(name, load(path)) for name, path in zip(names, paths, strict=True)]


def spectra_in(request: ScanRequest, default_id: str | None = None) -> Spectra:
    """Through the converter that files go through, so that units and percent are treated alike."""
    count = len(request.values)
    points = len(request.axis)
    for number, row in enumerate(request.values, 1):
        if len(row) != points:
            raise InputError(f"Spectrum {number} has {len(row)} values, but the axis has {points} points.")
    ids = (
        [default_id or str(number) for number in range(1, count + 1)] if request.ids is None else request.ids
    )
    if len(ids) != count:
        raise InputError(f"There are {len(ids)} ids for {count} spectra. Give one for each, or none.")
    scans = Scans(_SOURCE, np.array(request.axis), np.array(request.values, dtype=float), ids=ids)
    return Converter.from_options(request.signal, request.x_unit).spectra(scans)
