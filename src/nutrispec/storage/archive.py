"""The model file: one zip of JSON, safetensors arrays and ONNX graphs. No pickle, no code."""

import json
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
from nutrispec.outputs import Kind, writing
from nutrispec.parts import Part
from nutrispec.storage.tree import Payload, build, decode, encode, transform
from nutrispec.version import __version__

P = TypeVar("P", bound=Part)

FORMAT_VERSION = 2
_MANIFEST, _ARRAYS = "nutrispec.json", "arrays.safetensors"
_DAMAGE = (zipfile.BadZipFile, zlib.error, safetensors.SafetensorError, EOFError, RuntimeError, OSError)
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError)


def save_part(part: Part, path: str | Path) -> None:
    """Write a model or a translator, with its `summary()` and its `check_output()` if it has them."""
    from importlib.metadata import version

    payload = Payload()
    manifest = {
        "format_version": FORMAT_VERSION,
        "versions": {"nutrispec": __version__} | {name: version(name) for name in ("numpy", "onnxruntime")},
        "summary": part.summary() if hasattr(part, "summary") else {},
        "check": encode(part.check_output() if hasattr(part, "check_output") else None, payload),
        "content": encode(part, payload),
    }
    members = {
        _MANIFEST: json.dumps(manifest, indent=1).encode(),
        _ARRAYS: safetensors.numpy.save(payload.arrays),
    }
    members |= payload.graphs
    _check_size(path, sum(map(len, members.values())))
    kind = Kind.TRANSLATOR if part.stored_as == "translator" else Kind.MODEL
    with writing(path, kind) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # undated, so equal models give equal files


def load_part(path: str | Path, kind: type[P], check: bool = True) -> P:
    """Without `check` nothing is run, so the part can be described, but must not be used."""
    with _opened(path) as (archive, manifest):
        if (found := manifest["content"]["part"]) != kind.stored_as:
            raise InputError(f"{path} holds a {found}, but a {kind.stored_as} is needed here.")
        graphs = {name: archive.read(name) for name in archive.namelist() if name.endswith(".onnx")}
        payload = Payload(safetensors.numpy.load(archive.read(_ARRAYS)), graphs)
        content = decode(manifest["content"], payload)
        if manifest["format_version"] < FORMAT_VERSION:
            from nutrispec.storage.migration import migrated

            content = migrated(content, manifest["format_version"])
        part = transform(content, build)
        # Later releases may add to the end of the answer. A file is held to as much as it stored.
        expected = decode(manifest["check"], payload) if check else None
        if expected is not None and not np.allclose(
            part.check_output()[: len(expected)], expected, rtol=0, atol=1
        ):
            raise InputError(
                f"{path} does not give its stored answer to its stored input, so it cannot be trusted here. "
                "Copy it again, or open it with the library versions that `inspect` shows."
            )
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
