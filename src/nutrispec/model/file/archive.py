"""The model file: one zip of JSON, safetensors arrays and ONNX graphs. No pickle, no code."""

import dataclasses
import importlib
import json
import math
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from nutrispec.errors import InputError
from nutrispec.limits import MAX_MODEL_BYTES
from nutrispec.model.registry import PART_MODULES
from nutrispec.outputs import replacing
from nutrispec.parts import Part

P = TypeVar("P", bound=Part)

FORMAT_VERSION = 1
_MANIFEST, _ARRAYS = "nutrispec.json", "arrays.safetensors"
_DAMAGE = (zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, EOFError, RuntimeError, OSError)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


def save_part(part: Part, path: str | Path) -> None:
    """Write a model or a translator, with its `summary()` and its `check_output()` if it has them."""
    from importlib.metadata import version

    arrays: dict[str, np.ndarray] = {}
    graphs: dict[str, bytes] = {}
    manifest = {
        "format_version": FORMAT_VERSION,
        "versions": {name: version(name) for name in ("nutrispec", "numpy", "onnxruntime")},
        "summary": part.summary() if hasattr(part, "summary") else {},
        "check": _encode(part.check_output() if hasattr(part, "check_output") else None, arrays, graphs),
        "content": _encode(part, arrays, graphs),
    }
    members = {_MANIFEST: json.dumps(manifest, indent=1).encode(), _ARRAYS: safetensors.numpy.save(arrays)}
    members |= graphs
    _check_size(path, sum(map(len, members.values())))
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated, so equal models give equal files


def load_part(path: str | Path, kind: type[P]) -> P:
    with _opened(path) as (archive, manifest):
        if (found := manifest["content"]["part"]) != kind.stored_as:
            raise InputError(f"{path} holds a {found}, but a {kind.stored_as} is needed here.")
        arrays = safetensors.numpy.load(archive.read(_ARRAYS))
        part = _decode(manifest["content"], arrays, archive)
        expected = _decode(manifest["check"], arrays, archive)
        if expected is not None and not np.allclose(part.check_output(), expected, rtol=0, atol=1):
            raise InputError(f"{path} no longer gives its stored answer to its stored input. Train it again.")
    return part


def is_model_file(path: str | Path) -> bool:
    """By the name of the zip's first member, which a truncated file still shows."""
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(30 + len(_MANIFEST))[30:] == _MANIFEST.encode()


def describe_file(path: str | Path) -> dict[str, Any]:
    with _opened(path) as (_, manifest):
        about = {name: manifest[name] for name in ("format_version", "versions")}
        return (
            {"file": str(path), "format": f"nutrispec {manifest['content']['part']}"}
            | manifest["summary"]
            | about
        )


@contextmanager
def _opened(path: str | Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    if not Path(path).is_file():
        raise InputError(f"There is no model file at {path}. Make one with: nutrispec train DATA -o MODEL")
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
            manifest = json.loads(archive.read(_MANIFEST))
            if manifest["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {manifest['format_version']}, and this nutrispec reads up to "
                    f"{FORMAT_VERSION}. Upgrade to a newer nutrispec."
                )
            yield archive, manifest
    except InputError as error:
        raise error if str(path) in str(error) else InputError(f"{path}: {error}") from None
    except (*_DAMAGE, *_MALFORMED) as error:
        raise InputError(
            f"{path} is truncated, damaged or not a nutrispec model ({error}). Copy it again, or train a new one."
        ) from error


def _check_size(path: str | Path, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise InputError(
            f"{path} unpacks to {size:,} bytes, over the limit of {MAX_MODEL_BYTES:,} for a model."
        )


def _encode(value: Any, arrays: dict[str, np.ndarray], graphs: dict[str, bytes]) -> Any:
    def inner(item: Any) -> Any:
        return _encode(item, arrays, graphs)

    if isinstance(value, Part) and dataclasses.is_dataclass(value):
        stored = [f.name for f in dataclasses.fields(value) if f.init and f.metadata.get("stored", True)]
        return {"part": value.stored_as, "fields": {name: inner(getattr(value, name)) for name in stored}}
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = np.array(value, order="C")
        return {"array": name}
    if isinstance(value, bytes):
        graphs[name := f"graph{len(graphs)}.onnx"] = value
        return {"graph": name}
    if isinstance(value, tuple | list):
        return [inner(item) for item in value]
    if isinstance(value, dict):
        return {"dict": {key: inner(item) for key, item in value.items()}}
    if isinstance(value, np.generic):
        return inner(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    raise InputError(
        f"A {type(value).__name__} cannot be saved in a model file. This method is for `evaluate`."
    )


def _decode(node: Any, arrays: dict[str, np.ndarray], archive: zipfile.ZipFile) -> Any:
    def inner(items: dict[str, Any]) -> dict[str, Any]:
        return {key: _decode(item, arrays, archive) for key, item in items.items()}

    match node:
        case list():
            return tuple(_decode(item, arrays, archive) for item in node)
        case {"part": name, "fields": fields}:
            return _part_class(name)(**inner(fields))
        case {"array": name}:
            return arrays[name]
        case {"graph": name}:
            return archive.read(name)
        case {"dict": items}:
            return inner(items)
        case {"float": text}:
            return float(text)
    return node


def _part_class(name: str) -> type[Part]:
    for module in PART_MODULES:
        if name not in Part.known:
            importlib.import_module(f"nutrispec.{module}")
    if name not in Part.known:
        raise InputError(f"it holds a '{name}', which this nutrispec does not know. Upgrade nutrispec.")
    return Part.known[name]
