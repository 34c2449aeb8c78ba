"""A model as one ONNX file, traced from the code that `predict` runs."""

from __future__ import annotations

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.errors import InputError, require
from nutrispec.method.contract import Array
from nutrispec.model.model import Model
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.outputs import replacing
from nutrispec.trust.reasons import reason
from nutrispec.trust.verdict import Assessment, Verdict


def export(model: Model, path: str | Path, *, show_rejected: bool = False) -> None:
    """Write a graph from spectra or pixels to values, intervals and verdicts, for ONNX Runtime alone.

    Rejected rows and withheld targets are NaN unless `show_rejected`. The file is run once, and compared with
    the model, before it takes its name.
    """
    ndonnx, onnx = require("ndonnx", "export"), require("onnx", "export")
    if isinstance(model.inputs, SpectralInput):
        name, example, assess = "spectra", model.inputs.example(), model.assess
    x = ndonnx.argument(shape=("rows", *example.shape[1:]), dtype=ndonnx.asarray(example).dtype)
    readable = _readable(x)
    # ONNX Runtime's Max, Min and Relu may drop a NaN, so none is let in.
    assessment = assess(ndonnx.where(readable[(..., *[None] * (x.ndim - 1))], x, ndonnx.asarray(example)))
    graph = ndonnx.build({name: x}, _outputs(model, assessment, readable, show_rejected))
    for output in graph.graph.output:
        output.type.tensor_type.shape.dim[0].dim_param = "rows"
    graph.producer_name, graph.producer_version = "nutrispec", version("nutrispec")
    onnx.helper.set_model_props(graph, _metadata(model, show_rejected))
    content = graph.SerializeToString()
    with replacing(path) as draft:
        draft.write_bytes(content)


def _readable(x: Array) -> Array:
    xp = x.__array_namespace__()
    return xp.all(xp.isfinite(x), axis=tuple(range(1, x.ndim)))


def _outputs(model: Model, assessment: Assessment, readable: Array, show_rejected: bool) -> dict[str, Array]:
    xp = readable.__array_namespace__()
    verdict = xp.where(readable, assessment.verdict, int(Verdict.UNREADABLE))
    accepted, readable = verdict == int(Verdict.ACCEPTED), verdict != int(Verdict.UNREADABLE)
    shown, outputs = readable if show_rejected else accepted, {}
    if model.panel.targets:
        visible = shown[:, None] & xp.asarray(model.trust.useful | show_rejected)
        for name in ("value", "low", "high"):
            outputs[name] = xp.where(visible, getattr(assessment, name), np.nan)
    if assessment.probabilities is not None:
        outputs["label"] = xp.where(shown, xp.argmax(assessment.probabilities, axis=1), -1)
        outputs["confidence"] = xp.where(shown, xp.max(assessment.probabilities, axis=1), np.nan)
    for name in ("uncertainty", "energy_mismatch"):
        if getattr(assessment, name) is not None:
            outputs[name] = xp.where(readable, getattr(assessment, name), np.nan)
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
