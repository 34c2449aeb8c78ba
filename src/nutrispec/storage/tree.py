"""Parts as a tree of JSON values, with their arrays and graphs set apart, and back again."""

import dataclasses
import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.parts import Part

# Where the parts of a model file are defined. Each is imported only when a file needs it.
PART_MODULES = (
    "model.model",
    "spectral.blend.predictor",
    "spectral.pls.predictor",
    "spectral.classes.predictor",
    "spectral.nets.predictor",
    "spectral.transfer.predictor",
    "trust.transferred",
    "trust.capture.check",
    "imaging.correction.rig",
    "imaging.translator.predictor",
    "imaging.heads.predictor",
    "imaging.cnn.predictor",
    "imaging.wi_hsnn.predictor",
)


@dataclass
class Node:
    """A part as a file has it, which a migration may change before the part is built."""

    name: str
    fields: dict[str, Any]


@dataclass
class Payload:
    """What JSON does not hold, by name."""

    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    graphs: dict[str, bytes] = field(default_factory=dict)


def stored_fields(kind: Any) -> list[dataclasses.Field[Any]]:
    """The fields of a part, or of its class, that go into a file."""
    return [one for one in dataclasses.fields(kind) if one.init and one.metadata.get("stored", True)]


def encode(value: Any, payload: Payload) -> Any:
    """The JSON for `value`. Its arrays and graphs are added to `payload`."""
    if isinstance(value, Part):
        fields = {one.name: encode(getattr(value, one.name), payload) for one in stored_fields(value)}
        return {"part": value.stored_as, "fields": fields}
    if isinstance(value, np.ndarray):
        name = str(len(payload.arrays))
        payload.arrays[name] = np.array(value, order="C")
        return {"array": name}
    if isinstance(value, bytes):
        name = f"graph{len(payload.graphs)}.onnx"
        payload.graphs[name] = value
        return {"graph": name}
    if isinstance(value, tuple | list):
        return [encode(item, payload) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: encode(item, payload) for key, item in value.items()}}
    if isinstance(value, np.generic):
        return encode(value.item(), payload)
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise InputError(
        f"A {type(value).__name__} cannot be saved in a model file. This method is for `evaluate`."
    )


def decode(json: Any, payload: Payload) -> Any:
    """The inverse of `encode`, with a `Node` in the place of each part."""
    match json:
        case list():
            return tuple(decode(item, payload) for item in json)
        case {"part": name, "fields": fields}:
            return Node(name, {key: decode(item, payload) for key, item in fields.items()})
        case {"array": name}:
            return payload.arrays[name]
        case {"graph": name}:
            return payload.graphs[name]
        case {"dict": items}:
            return {key: decode(item, payload) for key, item in items.items()}
        case {"float": text}:
            return float(text)
    return json


def transform(value: Any, change: Callable[[Node], Any]) -> Any:
    """`value` with each node replaced by what `change` makes of it, from the leaves up."""
    match value:
        case tuple():
            return tuple(transform(item, change) for item in value)
        case dict():
            return {key: transform(item, change) for key, item in value.items()}
        case Node():
            return change(Node(value.name, transform(value.fields, change)))
    return value


def build(node: Node) -> Part:
    """The part itself. A name or a field that is not known comes from a newer release."""
    for module in PART_MODULES:
        if node.name not in Part.known:
            importlib.import_module(f"nutrispec.{module}")
    if node.name not in Part.known:
        raise InputError(f"it holds a '{node.name}', which this nutrispec does not know. Upgrade nutrispec.")
    kind = Part.known[node.name]
    if unknown := set(node.fields) - {one.name for one in stored_fields(kind)}:
        raise InputError(
            f"its '{node.name}' has {listing(sorted(unknown))}, which this nutrispec does not know. "
            "Upgrade nutrispec."
        )
    return kind(**node.fields)
