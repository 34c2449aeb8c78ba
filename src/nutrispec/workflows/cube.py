"""A nutrient map from a hyperspectral cube."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.model.model import Model, load
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.parallel import parallel_map
from nutrispec.progress import note
from nutrispec.readers.instruments.envi import Cube, header_of, open_cube
from nutrispec.readers.spectra import read_spectra
from nutrispec.samples.spectra import Spectra
from nutrispec.trust.reasons import reason
from nutrispec.trust.verdict import Verdict

_BLOCK_CELLS = 4_000_000
_ROWS = 256  # assessed at once
_MARGIN = 8  # bands past the model's range, for resampling
_UNREADABLE = "is saturated, holds no data, or is no brighter than the dark reference"


@dataclass(frozen=True, eq=False)
class NutrientMap:
    model: Model
    layers: dict[str, np.ndarray]  # (lines, samples): each target, its interval's ends, and `uncertainty`
    verdict: np.ndarray  # (lines, samples) Verdict codes; 0 is accepted

    @property
    def reasons(self) -> np.ndarray:
        """The words for each verdict code."""
        texts = [
            _UNREADABLE if code == Verdict.UNREADABLE else reason(code, self.model.trust, True)
            for code in Verdict
        ]
        return np.array(texts, dtype=object)

    def summary(self) -> pd.DataFrame:
        """For each target, the spread of the accepted pixels' values."""
        accepted, rows = self.verdict == Verdict.ACCEPTED, []
        for name in self.model.panel.names:
            values = pd.Series(self.layers[name][accepted], dtype=float)
            counts = {
                "target": name,
                "pixels": accepted.size,
                "accepted": int(accepted.sum()),
                "mean": values.mean(),
            }
            rows.append(
                counts | dict(zip(("p5", "median", "p95"), values.quantile([0.05, 0.5, 0.95]), strict=True))
            )
        return pd.DataFrame(rows).assign(basis=self.model.panel.basis)

    def rows(self) -> Iterator[pd.DataFrame]:
        """`predict`'s rows, a line of pixels at a time, with `line` and `sample` counted from 1."""
        width, reasons = self.verdict.shape[1], self.reasons
        for line, codes in enumerate(self.verdict):
            samples = np.arange(1, width + 1)
            place = {"id": (line * width + samples).astype(str), "line": line + 1, "sample": samples}
            values = {name: layer[line].astype(float) for name, layer in self.layers.items()}
            verdict = {"basis": self.model.panel.basis, "accepted": codes == 0, "reason": reasons[codes]}
            yield pd.DataFrame(place | values | verdict)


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
    """Predict each pixel of an ENVI cube. Rejected pixels are NaN unless `show_rejected`.

    With references, the cube becomes (cube - dark) / (white - dark): reflectance, unless `signal` is transmittance.
    """
    model = model if isinstance(model, Model) else load(model)
    if not isinstance(model.inputs, SpectralInput):
        raise InputError("A nutrient map needs a model of spectra, but this one takes images.")
    scene = _Scene(Path(cube), model.inputs, white, dark, signal, x_unit)
    kind = model.inputs.signal
    if kind == "unknown" and scene.signal in ("reflectance", "transmittance", "absorbance"):
        kind = _likelier_signal(model, scene)
    lines, samples, bands = scene.cube.data.shape
    starts = range(0, lines, step := max(_BLOCK_CELLS // (samples * bands), 1))
    names = [f"{name}{end}" for name in model.panel.names for end in ("", "_low", "_high")] + ["uncertainty"]
    layers, verdict = np.empty((len(names), lines, samples), np.float32), np.empty((lines, samples), np.uint8)
    jobs = ((model, scene.pixels(slice(start, start + step), kind), show_rejected) for start in starts)
    for start, (values, codes) in zip(
        starts, parallel_map(_assess, jobs, "Mapping", len(starts), threads=True), strict=True
    ):
        layers[:, start : start + step] = values.T.reshape(len(names), -1, samples)
        verdict[start : start + step] = codes.reshape(-1, samples)
    result = NutrientMap(model, dict(zip(names, layers, strict=True)), verdict)
    if (counts := np.bincount(verdict.ravel(), minlength=2)[1:]).any():
        commonest = result.reasons[1 + counts.argmax()]
        note(f"{counts.sum():,} of {verdict.size:,} pixels are rejected. The commonest reason: {commonest}.")
    return result


def _assess(job: tuple[Model, np.ndarray, bool]) -> tuple[np.ndarray, np.ndarray]:
    model, x, show_rejected = job
    values = np.full((len(x), 3 * len(model.panel.targets) + 1), np.nan, np.float32)
    codes, readable = np.full(len(x), Verdict.UNREADABLE), np.flatnonzero(np.isfinite(x).all(axis=1))
    for start in range(0, len(readable), _ROWS):
        rows = readable[start : start + _ROWS]
        with np.errstate(all="ignore"):
            result = model.assess(x[rows])
            accepted = (result.verdict == Verdict.ACCEPTED)[:, None] & model.trust.useful
            shown = accepted | (show_rejected & (result.verdict != Verdict.UNREADABLE))[:, None]
            answers = np.where(shown, (result.value, result.low, result.high), np.nan).transpose(1, 2, 0)
            values[rows] = np.column_stack([answers.reshape(len(rows), -1), result.uncertainty])
        codes[rows] = result.verdict
    return values, codes


def _likelier_signal(model: Model, scene: _Scene) -> str:
    """A model from a bare table does not know its signal kind. Its guard against unlike scans can tell."""
    lines, novelty = slice(None, None, -(-len(scene.cube.data) // 8)), {}
    for kind in (scene.signal, "reflectance" if scene.signal == "absorbance" else "absorbance"):
        with np.errstate(all="ignore"):
            scores = model.trust.novelty.scores(scene.pixels(lines, kind))[:, 0]
        novelty[kind] = np.quantile(np.nan_to_num(scores, nan=1e300), 0.05, method="lower")
    kind = min(novelty, key=novelty.__getitem__)
    note(
        f"The model was trained without --signal. Its scans look most like {kind}, so the cube is read as that."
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
            raise InputError("--dark needs --white too: a scan of the white reference at the same exposure.")
        if white is not None and signal not in (None, "counts", "reflectance", "transmittance"):
            raise InputError(f"With --white, the cube becomes reflectance or transmittance, not {signal}.")
        self.path, self.inputs, self.x_unit = path, inputs, x_unit
        self.cube = open_cube(path, signal="counts" if white is not None else signal, x_unit=x_unit)
        first, last = np.searchsorted(self.cube.axis, inputs.axis[[0, -1]])
        self.bands = slice(max(first - _MARGIN, 0), last + _MARGIN)
        self.signal = self.cube.signal
        self.dark, self.white = np.zeros((1, 1, 1)), np.ones((1, 1, 1))
        if white is None and self.signal == "counts" and inputs.signal != "counts":
            raise InputError(
                f"{path} holds raw counts. Give --white and --dark, or state its kind with --signal."
            )
        if white is not None:
            self.signal = "transmittance" if "transmittance" in (signal, inputs.signal) else "reflectance"
            self.white = self._reference(white)
            if dark is None:
                note("Without --dark, the camera's dark current is taken as zero.")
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
        axis, (lines, samples, _) = self.cube.axis, reference.data.shape
        if reference.axis.shape != axis.shape or not np.allclose(reference.axis, axis, atol=0.1):
            raise InputError(
                f"{path} has {len(reference.axis)} bands from {reference.axis[0]:g} nm, but {self.path} has "
                f"{len(axis)} from {axis[0]:g} nm. Record the references with the same camera and settings."
            )
        rows = (_values(reference, line, self.bands) for line in range(lines))
        if reference.data.shape == self.cube.data.shape:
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
        values = (_values(self.cube, lines, self.bands) - dark) / np.where(white > dark, white - dark, np.nan)
        axis, flat = self.cube.axis[self.bands], values.reshape(-1, values.shape[2])
        spectra = Spectra.from_arrays(flat, axis, signal=self.signal, source=str(self.path))
        return spectra.as_signal(signal).on_axis(self.inputs.axis).values


def _values(cube: Cube, lines: slice | int, bands: slice) -> np.ndarray:
    """NaN where a value fills its integer type, or a pixel is marked as holding no data."""
    stored = cube.data[lines, :, bands]
    values = np.divide(stored, cube.scale, dtype=float, order="C")
    if stored.dtype.kind in "iu":
        values[stored == np.iinfo(stored.dtype).max] = np.nan
    if cube.ignore is not None:
        values[(stored == cube.ignore).all(axis=-1)] = np.nan
    return values
