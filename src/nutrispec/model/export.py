"""A model as one ONNX file, traced from the code that `predict` runs."""

from __future__ import annotations

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.method import Estimate
from nutrispec.model.model import Model, as_model
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.model.traced_bands import with_predicted_bands
from nutrispec.model.traced_products import plain_products
from nutrispec.numerics import Array
from nutrispec.outputs import Kind, check_outputs, writing
from nutrispec.trust import Verdict, Widened, disclose, reason, why_widened
from nutrispec.version import __version__

_OVERSHOOT = 0.25  # past 0 and 1, from a caller's bicubic resizing


class PixelPredictor(Protocol):
    """What an image method needs in order to be exported."""

    size: int

    def estimate_pixels(self, pixels: Array, known: Array | None = None) -> Estimate: ...


def export(model: Model | str | Path, path: str | Path, *, show_rejected: bool = False) -> None:
    """Write a graph from spectra or pixels to values, intervals and verdicts, for ONNX Runtime alone.

    The graph's metadata says what to feed it and what its outputs mean. It needs the `export` extra.

    Parameters
    ----------
    model : Model, str or Path
        The model, or its file.
    path : str or Path
        The ONNX file to write. It replaces only an earlier export.
    show_rejected : bool, default False
        Give the values of rejected rows and withheld targets too. By default they are NaN.

    Raises
    ------
    InputError
        If the graph does not give the model's own answer. Nothing is written then.
    """
    ndonnx = require("ndonnx", "export")
    onnx = require("onnx", "export")
    check_outputs({Path(path): Kind.EXPORT}, [model])
    model = as_model(model)
    example = _example(model)
    feed = {
        name: ndonnx.argument(shape=("rows", *row.shape[1:]), dtype=ndonnx.asarray(row).dtype)
        for name, row in example.items()
    }
    with plain_products(ndonnx.Array):
        graph = ndonnx.build(feed, _answer(model, feed, example, show_rejected))
    for output in graph.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = "rows"
    graph.producer_name = "nutrispec"
    graph.producer_version = __version__
    onnx.helper.set_model_props(graph, _metadata(model, show_rejected))
    with writing(path, Kind.EXPORT) as draft:
        draft.write_bytes(graph.SerializeToString())
        del graph  # an encoder takes hundreds of megabytes
        expected = _answer(model, example, example, show_rejected)
        _check(draft, example, expected, model.inputs.tolerance)


def _example(model: Model) -> dict[str, np.ndarray]:
    """One row of each input, by name. A photo is as large as any part of the model wants it."""
    if isinstance(model.inputs, SpectralInput):
        return {"spectra": model.inputs.example()}
    side = cast(PixelPredictor, model.predictor).size
    if model.inputs.translator is not None and model.inputs.bands:
        side = max(side, model.inputs.translator.size)
    photo = replace(model.inputs.example(), bands=model.inputs.measured_bands)
    known = {} if photo.known is None else {"known": photo.known.astype(np.float32)}
    return {"pixels": photo.pixels(side)} | known


def _answer(
    model: Model, feed: dict[str, Array], example: dict[str, np.ndarray], show_rejected: bool
) -> dict[str, Array]:
    """The graph's outputs. An unreadable row is swapped for the example, since Max and Relu may drop a NaN."""
    inputs = model.inputs
    name = "spectra" if isinstance(inputs, SpectralInput) else "pixels"
    x = feed[name]
    xp = x.__array_namespace__()
    usable = xp.isfinite(x) if isinstance(inputs, SpectralInput) else xp.abs(x - 0.5) < 0.5 + _OVERSHOOT
    readable = xp.all(usable, axis=tuple(range(1, x.ndim)))
    x = xp.where(readable[(..., *[None] * (x.ndim - 1))], x, xp.asarray(example[name]))
    if (known := feed.get("known")) is not None:
        readable = readable & xp.isfinite(known) & (known > 0)
        known = xp.astype(xp.where(readable, known, xp.asarray(example["known"])), xp.float64)
    if isinstance(inputs, SpectralInput):
        assessment = model.assess(x)
    else:
        predictor = cast(PixelPredictor, model.predictor)
        pixels = xp.clip(x, 0.0, 1.0)
        if inputs.correction is not None:
            pixels = inputs.correction(pixels, inputs.measured_bands)
        if inputs.translator is not None and inputs.bands:
            pixels = with_predicted_bands(pixels, inputs.translator, inputs.bands, predictor.size)
        capture = None if model.trust.capture is None else model.trust.capture.scores_of_pixels(pixels)
        assessment = model.assess_estimate(predictor.estimate_pixels(pixels, known), capture=capture)
    verdict = xp.where(readable, assessment.verdict, int(Verdict.UNREADABLE))
    return disclose(replace(assessment, verdict=verdict), show_rejected)


def _metadata(model: Model, show_rejected: bool) -> dict[str, str]:
    """What a program needs to feed the graph and to read its answer. Every value is JSON."""
    spectral = isinstance(model.inputs, SpectralInput)
    facts: dict[str, Any] = model.summary()
    del facts["validation"]
    if isinstance(model.inputs, SpectralInput):
        facts["axis"] = model.inputs.axis.tolist()
    facts["verdicts"] = {
        int(code): {"name": code.name.lower(), "reason": reason(code, model.trust, spectral)}
        for code in Verdict
    }
    facts["widened"] = {int(code): why_widened(code, spectral) for code in Widened if code != Widened.FILE}
    facts["show_rejected"] = show_rejected
    return {name: json.dumps(fact) for name, fact in facts.items()}


def _check(
    path: Path, feed: dict[str, np.ndarray], expected: dict[str, np.ndarray], tolerance: float
) -> None:
    """Run the file once before it takes its name, in case ndonnx or ONNX Runtime has changed."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    for (name, wanted), found in zip(expected.items(), session.run(list(expected), feed), strict=True):
        if not np.allclose(found, wanted, rtol=tolerance / 10, atol=tolerance / 10, equal_nan=True):
            raise InputError(
                f"The exported graph gives {found} for '{name}', where the model gives {wanted}. "
                "Nothing was written. Upgrade ndonnx and onnxruntime."
            )
