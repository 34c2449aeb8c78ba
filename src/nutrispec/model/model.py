"""A trained model: what it takes, how it estimates, and when it refuses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.method import Estimate, Predictor
from nutrispec.model import judging
from nutrispec.model.data import stream
from nutrispec.model.identity import IDENTITY_DIGITS, Provenance
from nutrispec.model.image_input import ImageInput
from nutrispec.model.performance import Performance
from nutrispec.model.record import TrainingRecord
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.nutrition import Panel
from nutrispec.outputs import notebook_html
from nutrispec.parallel import parallel_map
from nutrispec.parts import Part
from nutrispec.readers import NO_OPTIONS, ReadOptions, Wavelengths
from nutrispec.samples import KnownValues, Samples
from nutrispec.storage import DESCRIPTIVE, archive
from nutrispec.storage.fingerprint import fingerprint
from nutrispec.trust import Assessment, Trust
from nutrispec.wording import option

if TYPE_CHECKING:
    from nutrispec.model.data import Data


@dataclass(frozen=True, eq=False, repr=False)
class Model(Part, name="model"):
    """A trained model, from `train`, `transfer` or `load`.

    Attributes
    ----------
    method : str
        The method that made it.
    validation : Performance
        What it was tested on, and its held-out figures.
    classes : tuple of str
        Its labels, if it has any.
    label_column : str
        The column that they were learned from.
    withheld : list of str
        The targets that did not beat their own mean, and that it never gives.
    identity : str
        Sixteen hexadecimal digits that change whenever its answers could.
    provenance : Provenance
        Its date, its parent, and the names and hashes of its training files.
    """

    method: str
    inputs: SpectralInput | ImageInput
    predictor: Predictor
    panel: Panel
    trust: Trust
    validation: Performance = field(metadata=DESCRIPTIVE)
    classes: tuple[str, ...] = ()
    record: TrainingRecord | None = field(default=None, metadata={"stored": False})
    provenance: Provenance = field(default=Provenance(), metadata=DESCRIPTIVE)
    label_column: str = field(default="label", metadata=DESCRIPTIVE)

    @cached_property
    def identity(self) -> str:
        """A hash of all that decides its answers. It is the same before saving and after loading."""
        return fingerprint(self)[:IDENTITY_DIGITS]

    @property
    def identity_line(self) -> str:
        """The sentence by which reports name it."""
        return f"Model {self.identity}, {self.provenance}."

    def __repr__(self) -> str:
        return f"<Model {self.method} on {self.inputs.kind}: {listing(self.panel.names or self.classes)}>"

    def _repr_html_(self) -> str:
        main = ["target", "n", "rmse", "r2", "coverage", "accuracy", "acceptance"]
        scores = pd.DataFrame([scores.measured() for scores in self.validation.held_out]).filter(main)
        return notebook_html(f"Method {self.method} on {self.inputs.kind}. Held-out figures:", scores)

    def predict(
        self,
        data: Data,
        *,
        known: KnownValues | None = None,
        show_rejected: bool = False,
        diagnostics: bool = False,
        signal: str | None = None,
        x_unit: str | None = None,
        wavelengths: Wavelengths | None = None,
    ) -> pd.DataFrame:
        """Give values with intervals, or a reason for giving none.

        A row's values depend on that row alone. Its intervals are wider if the input as a whole has moved, and
        the column `widened` then says so.

        Parameters
        ----------
        data : path, list of paths, DataFrame, Spectra or images
            Images may be files, bytes, open files, Pillow images or arrays.
        known : float, sequence of float or str, optional
            For a model trained with `known`: its value for each photo, in their order, or the manifest's column
            of them. By default, the column with the name that it had in training.
        show_rejected : bool, default False
            Show the values of rejected rows and withheld targets too. Do not act on them.
        diagnostics : bool, default False
            Add `leverage`, `residual` and `neighbour_distance`. Each is over its limit, so a row past 1 is rejected.
        signal, x_unit, wavelengths : optional
            How to read `data`: see `read`.

        Returns
        -------
        DataFrame
            One row an input, in input order: `id`, each target with its `_low` and `_high`, `label` and
            `confidence` where there are classes, `uncertainty`, `widened`, `basis`, `accepted` and `reason`.
        """
        tables = list(
            self._tables(data, ReadOptions(signal, x_unit, wavelengths), known, show_rejected, diagnostics)
        )
        return tables[0] if len(tables) == 1 else pd.concat(tables, ignore_index=True)

    def predict_blocks(
        self,
        data: Data,
        *,
        known: KnownValues | None = None,
        show_rejected: bool = False,
        diagnostics: bool = False,
        signal: str | None = None,
        x_unit: str | None = None,
        wavelengths: Wavelengths | None = None,
    ) -> Iterator[pd.DataFrame]:
        """`predict`, a block of rows at a time, so that input of any length fits in memory.

        Parameters
        ----------
        data, known, show_rejected, diagnostics, signal, x_unit, wavelengths
            See `predict`.

        Yields
        ------
        DataFrame
            Up to 4,096 rows.
        """
        return self._tables(data, ReadOptions(signal, x_unit, wavelengths), known, show_rejected, diagnostics)

    def _tables(
        self,
        data: Any,
        options: ReadOptions,
        known: KnownValues | None,
        show_rejected: bool,
        diagnostics: bool,
    ) -> Iterator[pd.DataFrame]:
        blocks = self.blocks(data, options, known)
        predict = partial(self.predict_samples, show_rejected=show_rejected, diagnostics=diagnostics)
        yield from map(predict, islice(blocks, 1))
        for second in blocks:  # workers are started only for input of several blocks
            yield from parallel_map(predict, chain([second], blocks), "Predicting", threads=True)

    def blocks(
        self, data: Any, options: ReadOptions = NO_OPTIONS, known: KnownValues | None = None
    ) -> Iterator[Samples]:
        """The input in blocks. Among several, one that does not suit the model has its rows rejected."""
        source = stream(data, self.inputs, options)
        if known is not None:
            source = (self.with_known(block, known) for block in source)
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

    def with_known(self, samples: Samples, values: KnownValues) -> Samples:
        """The samples with these values of the known quantity."""
        if not isinstance(self.inputs, ImageInput) or self.inputs.known_quantity is None:
            raise InputError(f"This model was trained without {option('known')}, so it cannot use one.")
        return self.inputs.known_quantity.fill(samples, values)

    def predict_samples(
        self, samples: Samples, show_rejected: bool = False, diagnostics: bool = False
    ) -> pd.DataFrame:
        assessment, reasons = judging.judge(self, samples, advise=True)
        return self.table(samples.ids, assessment, reasons, show_rejected, diagnostics)

    def assess(self, x: Any) -> Assessment:
        """From prepared input to verdict codes, each row on its own. For spectra, `export` traces this."""
        capture = None if self.trust.capture is None else self.trust.capture.scores(x)
        return self.assess_estimate(self.predictor.estimate(x), x, capture)

    def assess_estimate(self, estimate: Estimate, x: Any = None, capture: Any = None) -> Assessment:
        features = x if estimate.features is None else estimate.features
        return self.trust.assess(estimate, self.trust.evidence(estimate, features, capture), self.panel)

    def judge(self, samples: Samples, each_alone: bool = False) -> tuple[Assessment, np.ndarray]:
        """Each row's assessment, by default in the light of the other rows, and the reason for its rejection or ""."""
        return judging.judge(self, samples, each_alone=each_alone)

    def table(
        self,
        ids: np.ndarray,
        assessment: Assessment,
        reasons: np.ndarray,
        show_rejected: bool,
        diagnostics: bool = False,
    ) -> pd.DataFrame:
        """The rows that `predict` gives."""
        return judging.table(self, ids, assessment, reasons, show_rejected, diagnostics)

    @property
    def withheld(self) -> list[str]:
        """Targets that did not beat their own mean out of fold."""
        return [name for name, useful in zip(self.panel.names, self.trust.useful, strict=True) if not useful]

    def save(self, path: str | Path) -> None:
        """Write the model file: a zip of JSON and arrays, with no code in it.

        Parameters
        ----------
        path : str or Path
            It replaces only an earlier model.
        """
        archive.save_part(self, path)

    def summary(self) -> dict[str, Any]:
        """What the model takes and gives, and how it did.

        Returns
        -------
        dict
            Plain values for JSON, as `inspect` and the service show them.
        """
        return {
            "identity": self.identity,
            "date": self.provenance.date,
            "parent": self.provenance.parent,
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
            "correction": [] if self.trust.correction is None else self.trust.correction.summary(self.panel),
            "validation": self.validation.summary(),
        }

    def check_output(self) -> np.ndarray:
        """The answers to stored inputs, in units of the difference allowed between machines.

        Files hold a beginning of this list, so anything new goes at its end.
        """
        with np.errstate(all="ignore"):
            found = self.assess(self.inputs.examples())
        half = self.trust.intervals.half_width(self.trust.intervals.typical) + 1e-9
        chances = [] if found.probabilities is None else found.probabilities[0]
        scores: list[Any] = [found.novelty, found.uncertainty, [] if found.doubt is None else found.doubt]
        logarithms = [np.arcsinh(np.nan_to_num(np.ravel(score), posinf=0)) for score in scores]
        answers = np.concatenate([found.value[0] / half, found.high[0] / half, chances, *logarithms])
        # Between machines a photo's scores can cross a limit, so there they stand in for its verdict.
        verdicts = 2 * found.verdict if self.inputs.kind == "spectra" else []
        return np.concatenate([answers / self.inputs.tolerance, verdicts])


def as_model(model: Model | str | Path) -> Model:
    """The model itself, or the one in its file."""
    return model if isinstance(model, Model) else load(model)


def load(path: str | Path) -> Model:
    """Open a model file of this release or any earlier one, and check that it still gives its stored answers.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the file is damaged, or comes from a newer release.
    """
    return archive.load_part(path, Model)
