"""A model as one ONNX file, traced from the code that `predict` runs."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partialmethod
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, cast
from unittest.mock import patch

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.method.contract import Estimate
from nutrispec.model.model import Model
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.model.traced_bands import with_predicted_bands
from nutrispec.numerics.linalg import Array
from nutrispec.outputs import replacing
from nutrispec.trust.reasons import reason
from nutrispec.trust.verdict import Assessment, Verdict

_OVERSHOOT = 0.25  # past 0 and 1, from a caller's bicubic resizing


class PixelPredictor(Protocol):
    """What an image method needs in order to be exported."""

    size: int

    def estimate_pixels(self, pixels: Array) -> Estimate: ...


def export(model: Model, path: str | Path, *, show_rejected: bool = False) -> None:
    """Write a graph from spectra or pixels to values, intervals and verdicts, for ONNX Runtime alone.

    Rejected rows and withheld targets are NaN unless `show_rejected`.
    """
    ndonnx, onnx = require("ndonnx", "export"), require("onnx", "export")
    name, example = "spectra" if model.inputs.kind == "spectra" else "pixels", _example(model)
    x = ndonnx.argument(shape=("rows", *example.shape[1:]), dtype=ndonnx.asarray(example).dtype)
    with patch.object(ndonnx.Array, "__matmul__", partialmethod(_product, ndonnx.Array.__matmul__)):
        graph = ndonnx.build({name: x}, _answer(model, x, example, show_rejected))
    for output in graph.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = "rows"
    graph.producer_name, graph.producer_version = "nutrispec", version("nutrispec")
    onnx.helper.set_model_props(graph, _metadata(model, show_rejected))
    with replacing(path) as draft:
        draft.write_bytes(graph.SerializeToString())
        del graph  # an encoder takes hundreds of megabytes
        _check(
            draft, {name: example}, _answer(model, example, example, show_rejected), model.inputs.tolerance
        )


def _product(left: Array, guarded: Callable[[Array, Array], Array], right: Array) -> Array:
    """A plain MatMul where that is safe.

    ndonnx wraps each product in an If, for ONNX Runtime's faults with empty vectors and empty sums. That takes
    most of the tracing time.
    """
    from spox.opset.ai.onnx import v21

    if min(left.ndim, right.ndim) < 2 or 0 in (*left.shape, *right.shape) or left.dtype != right.dtype:
        return guarded(left, right)
    return left.__array_namespace__().asarray(v21.matmul(left.unwrap_spox(), right.unwrap_spox()))


def _example(model: Model) -> np.ndarray:
    """One row of input. A photo is as large as any part of the model wants it."""
    if isinstance(model.inputs, SpectralInput):
        return model.inputs.example()
    side = cast(PixelPredictor, model.predictor).size
    if model.inputs.translator is not None and model.inputs.bands:
        side = max(side, model.inputs.translator.size)
    return replace(model.inputs.example(), bands=model.inputs.measured_bands).pixels(side)


def _answer(model: Model, x: Array, example: np.ndarray, show_rejected: bool) -> dict[str, Array]:
    """The graph's outputs. An unreadable row is swapped for the example, since Max and Relu may drop a NaN."""
    xp, inputs = x.__array_namespace__(), model.inputs
    usable = xp.isfinite(x) if isinstance(inputs, SpectralInput) else xp.abs(x - 0.5) < 0.5 + _OVERSHOOT
    readable = xp.all(usable, axis=tuple(range(1, x.ndim)))
    x = xp.where(readable[(..., *[None] * (x.ndim - 1))], x, xp.asarray(example))
    if isinstance(inputs, SpectralInput):
        return _outputs(model, model.assess(x), readable, show_rejected)
    predictor, pixels = cast(PixelPredictor, model.predictor), xp.clip(x, 0.0, 1.0)
    if inputs.translator is not None and inputs.bands:
        pixels = with_predicted_bands(pixels, inputs.translator, inputs.bands, predictor.size)
    return _outputs(model, model.assess_estimate(predictor.estimate_pixels(pixels)), readable, show_rejected)


def _outputs(model: Model, assessment: Assessment, readable: Array, show_rejected: bool) -> dict[str, Array]:
    xp = readable.__array_namespace__()
    verdict = xp.where(readable, assessment.verdict, int(Verdict.UNREADABLE))
    accepted, outputs = verdict == int(Verdict.ACCEPTED), {}
    shown = verdict != int(Verdict.UNREADABLE) if show_rejected else accepted
    if model.panel.targets:
        visible = shown[:, None] & xp.asarray(model.trust.useful | show_rejected)
        for name in ("value", "low", "high"):
            outputs[name] = xp.where(visible, getattr(assessment, name), np.nan)
    if assessment.probabilities is not None:
        outputs["label"] = xp.where(shown, xp.argmax(assessment.probabilities, axis=1), -1)
        outputs["confidence"] = xp.where(shown, xp.max(assessment.probabilities, axis=1), np.nan)
    for name in ("uncertainty", "energy_mismatch"):
        if (score := getattr(assessment, name)) is not None:
            outputs[name] = xp.where(readable & xp.isfinite(score), score, np.nan)
    return outputs | {"verdict": verdict, "accepted": accepted}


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
