"""A nutrient map from a hyperspectral cube."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, SpectralInput, as_model
from nutrispec.numerics import even_sample, row_blocks
from nutrispec.outputs import notebook_html
from nutrispec.parallel import parallel_map
from nutrispec.progress import note
from nutrispec.readers import read_spectra
from nutrispec.readers.instruments import Cube, header_of, open_cube
from nutrispec.samples import Spectra
from nutrispec.trust import Verdict, Widened, disclose, reason_texts, widening_texts
from nutrispec.wording import option

_BLOCK_CELLS = 4_000_000
_ROWS = 256  # assessed at once
_TRIAL_LINES = 8  # enough to cross the sample, when the signal kind is tried out
_MARGIN = 8  # bands past the model's range, for resampling
_UNREADABLE = "is saturated, holds no data, or is no brighter than the dark reference"


@dataclass(frozen=True, eq=False, repr=False)
class NutrientMap:
    """A prediction for each pixel of a cube.

    Attributes
    ----------
    model : Model
        The model that made it.
    layers : dict of str to ndarray of shape (lines, samples)
        Each target, with its `_low` and `_high`, and `uncertainty`.
    verdict : ndarray of shape (lines, samples)
        0 where the pixel is accepted, or else a position in `reasons`.
    widened : ndarray of shape (lines, samples)
        0 where the pixel's intervals are ordinary or hidden, or else a position in `why_widened`.
    """

    model: Model
    layers: dict[str, np.ndarray]
    verdict: np.ndarray
    widened: np.ndarray

    def __repr__(self) -> str:
        lines, samples = self.verdict.shape
        accepted = (self.verdict == Verdict.ACCEPTED).mean()
        targets = listing(self.model.panel.names)
        return f"<NutrientMap of {targets}: {lines} x {samples} pixels, {accepted:.0%} accepted>"

    def _repr_html_(self) -> str:
        return notebook_html(repr(self)[1:-1], self.summary())

    @property
    def reasons(self) -> np.ndarray:
        """The words for each verdict code."""
        texts = reason_texts(self.model.trust, spectral=True)
        texts[Verdict.UNREADABLE] = _UNREADABLE
        return texts

    @property
    def why_widened(self) -> np.ndarray:
        """The words for each code of `widened`."""
        return widening_texts(spectral=True)

    def summary(self) -> pd.DataFrame:
        """For each target, the spread of the accepted pixels' values."""
        accepted = self.verdict == Verdict.ACCEPTED
        rows = []
        for name in self.model.panel.names:
            values = pd.Series(self.layers[name][accepted], dtype=float)
            counts = {
                "target": name,
                "pixels": accepted.size,
                "accepted": int(accepted.sum()),
                "widened": int((self.widened[accepted] != Widened.NO).sum()),
                "mean": values.mean(),
            }
            rows.append(
                counts | dict(zip(("p5", "median", "p95"), values.quantile([0.05, 0.5, 0.95]), strict=True))
            )
        return pd.DataFrame(rows).assign(basis=self.model.panel.basis.text)

    def rows(self) -> Iterator[pd.DataFrame]:
        """`predict`'s rows, a line of pixels at a time, with `line` and `sample` counted from 1."""
        width = self.verdict.shape[1]
        reasons = self.reasons
        causes = self.why_widened
        for line, codes in enumerate(self.verdict):
            samples = np.arange(1, width + 1)
            place = {"id": (line * width + samples).astype(str), "line": line + 1, "sample": samples}
            values = {name: layer[line].astype(float) for name, layer in self.layers.items()}
            verdict = {"basis": self.model.panel.basis.text, "accepted": codes == 0, "reason": reasons[codes]}
            yield pd.DataFrame(place | values | {"widened": causes[self.widened[line]]} | verdict)


def predict_cube(
    model: Model | str | Path,
    cube: str | Path,
    *,
    white: str | Path | None = None,
    dark: str | Path | None = None,
    show_rejected: bool = False,
    signal: str | None = None,
    x_unit: str | None = None,
) -> NutrientMap:
    """Predict each pixel of an ENVI cube.

    Parameters
    ----------
    model : Model or path
        A model of spectra.
    cube : path
        The cube's header.
    white, dark : path, optional
        The references, as cubes or spectra. With them the cube becomes (cube - dark) / (white - dark):
        reflectance, unless `signal` is transmittance.
    show_rejected : bool, default False
        Give values for rejected pixels too, in place of NaN. Do not act on them.
    signal, x_unit : str, optional
        How to read the cube: see `read`.

    Returns
    -------
    NutrientMap
    """
    model = as_model(model)
    if not isinstance(model.inputs, SpectralInput):
        raise InputError("A nutrient map needs a model of spectra, but this one takes images.")
    if not model.panel.targets:
        raise InputError("A nutrient map needs a model of quantities, but this one gives only a label.")
    scene = _Scene(Path(cube), model.inputs, white, dark, signal, x_unit)
    kind = model.inputs.signal
    if kind == "unknown" and scene.signal in ("reflectance", "transmittance", "absorbance"):
        kind = _likelier_signal(model, scene)
    lines, samples, bands = scene.cube.data.shape
    blocks = row_blocks(lines, max(_BLOCK_CELLS // (samples * bands), 1))
    names = [f"{name}{end}" for name in model.panel.names for end in ("", "_low", "_high")] + ["uncertainty"]
    layers = np.empty((len(names), lines, samples), np.float32)
    verdict = np.empty((lines, samples), np.uint8)
    widened = np.empty_like(verdict)
    jobs = ((model, scene.pixels(block, kind), show_rejected) for block in blocks)
    answers = parallel_map(_assess, jobs, "Mapping", len(blocks), threads=True)
    for block, (values, codes, causes) in zip(blocks, answers, strict=True):
        layers[:, block] = values.T.reshape(len(names), -1, samples)
        verdict[block] = codes.reshape(-1, samples)
        widened[block] = causes.reshape(-1, samples)
    result = NutrientMap(model, dict(zip(names, layers, strict=True)), verdict, widened)
    if (counts := np.bincount(verdict.ravel(), minlength=2)[1:]).any():
        commonest = result.reasons[1 + counts.argmax()]
        note(f"{counts.sum():,} of {verdict.size:,} pixels are rejected. The commonest reason: {commonest}.")
    return result


def _assess(job: tuple[Model, np.ndarray, bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's numbers, its verdict and why it is widened."""
    model, x, show_rejected = job
    values = np.full((len(x), 3 * len(model.panel.targets) + 1), np.nan, np.float32)
    codes = np.full(len(x), Verdict.UNREADABLE)
    causes = np.full(len(x), Widened.NO)
    readable = np.flatnonzero(np.isfinite(x).all(axis=1))
    for block in row_blocks(len(readable), _ROWS):
        rows = readable[block]
        with np.errstate(all="ignore"):
            answer = disclose(model.assess(x[rows]), show_rejected)
            layers = np.stack([answer["value"], answer["low"], answer["high"]], axis=2)
            values[rows] = np.column_stack([layers.reshape(len(rows), -1), answer["uncertainty"]])
        codes[rows] = answer["verdict"]
        causes[rows] = answer["widened"]
    return values, codes, causes


def _likelier_signal(model: Model, scene: _Scene) -> str:
    """A model from a bare table does not know its signal kind. Its guard against unlike scans can tell."""
    lines = even_sample(len(scene.cube.data), _TRIAL_LINES)
    novelty = {}
    for kind in (scene.signal, "reflectance" if scene.signal == "absorbance" else "absorbance"):
        with np.errstate(all="ignore"):
            scores = model.trust.novelty.scores(scene.pixels(lines, kind))[:, 0]
        novelty[kind] = np.quantile(np.nan_to_num(scores, nan=1e300), 0.05, method="lower")
    kind = min(novelty, key=novelty.__getitem__)
    note(
        f"The model was trained without {option('signal')}. Its scans look most like {kind}, "
        f"so the cube is read as that."
    )
    return kind


class _Scene:
    """A cube's pixels as the model reads them. Bands that it does not need are never looked at."""

    def __init__(
        self,
        path: Path,
        inputs: SpectralInput,
        white: str | Path | None,
        dark: str | Path | None,
        signal: str | None,
        x_unit: str | None,
    ) -> None:
        if white is None and dark is not None:
            raise InputError(
                f"{option('dark')} needs {option('white')} too: a scan of the white reference at the same exposure."
            )
        if white is not None and signal not in (None, "counts", "reflectance", "transmittance"):
            raise InputError(
                f"With {option('white')}, the cube becomes reflectance or transmittance, not {signal}."
            )
        self.path = path
        self.inputs = inputs
        self.x_unit = x_unit
        self.cube = open_cube(path, signal="counts" if white is not None else signal, x_unit=x_unit)
        first, last = np.searchsorted(self.cube.axis, inputs.axis[[0, -1]])
        self.bands = slice(max(first - _MARGIN, 0), last + _MARGIN)
        self.signal = self.cube.signal
        self.dark = np.zeros((1, 1, 1))
        self.white = np.ones((1, 1, 1))
        if white is None and self.signal == "counts" and inputs.signal != "counts":
            raise InputError(
                f"{path} holds raw counts. Give {option('white')} and {option('dark')}, "
                f"or state its kind with {option('signal')}."
            )
        if white is not None:
            self.signal = "transmittance" if "transmittance" in (signal, inputs.signal) else "reflectance"
            self.white = self._reference(white)
            if dark is None:
                note(f"Without {option('dark')}, the camera's dark current is taken as zero.")
            else:
                self.dark = self._reference(dark)
            if not (self.white > self.dark).mean() > 0.5:
                raise InputError(
                    f"{white} is saturated, or no brighter than the dark reference. Are the two swapped?"
                )
        Spectra.from_arrays(np.ones_like(self.cube.axis), self.cube.axis, source=str(path)).on_axis(
            inputs.axis
        )

    def _reference(self, path: str | Path) -> np.ndarray:
        """Pixel by pixel if it has the cube's size, column by column if it has its width, or else one spectrum."""
        if header_of(Path(path)) is None:
            scans = read_spectra(path, signal="counts", x_unit=self.x_unit)
            reference = Cube(scans.axis, "counts", scans.values[:, None])
        else:
            reference = open_cube(path, signal="counts", x_unit=self.x_unit)
        axis = self.cube.axis
        lines, samples, _ = reference.data.shape
        if reference.axis.shape != axis.shape or not np.allclose(reference.axis, axis, atol=0.1):
            raise InputError(
                f"{path} has {len(reference.axis)} bands from {reference.axis[0]:g} nm, but {self.path} has "
                f"{len(axis)} from {axis[0]:g} nm. Record the references with the same camera and settings."
            )
        rows = (reference.values(line, self.bands) for line in range(lines))
        if (lines, samples) == self.cube.data.shape[:2]:
            return np.stack([row.astype(np.float32) for row in rows])
        mean = np.asarray(sum(rows))[None] / lines
        if samples in (1, self.cube.data.shape[1]):
            return mean
        note(
            f"{path} differs in width from the cube, so its mean spectrum is used, and uneven light remains."
        )
        return np.ma.masked_invalid(mean).mean(axis=1, keepdims=True).filled(np.nan)

    def pixels(self, lines: slice, signal: str) -> np.ndarray:
        """(pixels, the model's bands), not finite where a pixel cannot be read."""
        white, dark = (part if len(part) == 1 else part[lines] for part in (self.white, self.dark))
        values = (self.cube.values(lines, self.bands) - dark) / np.where(white > dark, white - dark, np.nan)
        flat = values.reshape(-1, values.shape[2])
        spectra = Spectra.from_arrays(
            flat, self.cube.axis[self.bands], signal=self.signal, source=str(self.path)
        )
        return spectra.as_signal(signal).on_axis(self.inputs.axis).values
