"""A hash of what a part computes."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from nutrispec.parts import Part
from nutrispec.storage.tree import stored_fields

# The metadata of a stored field that only describes its part, and changes no answer.
DESCRIPTIVE = {"descriptive": True}


def fingerprint(value: Any) -> str:
    """The SHA-256 of a part, or of anything that a part may hold. Saving and loading do not change it.

    A field at its default is left out, so that a field added in a later release keeps the hashes of older files.
    """
    digest = hashlib.sha256()
    for piece in _pieces(value):
        digest.update(len(piece).to_bytes(8, "little"))
        digest.update(piece)
    return digest.hexdigest()


def _pieces(value: Any) -> Iterator[bytes]:
    if isinstance(value, Part):
        yield f"part {value.stored_as}".encode()
        yield from _pieces(
            {one.name: getattr(value, one.name) for one in stored_fields(value) if _counts(value, one)}
        )
    elif isinstance(value, dict):
        yield f"dict {len(value)}".encode()
        for key in sorted(value):
            yield key.encode()
            yield from _pieces(value[key])
    elif isinstance(value, tuple | list):
        yield f"list {len(value)}".encode()
        for item in value:
            yield from _pieces(item)
    elif isinstance(value, np.ndarray):
        yield f"array {value.dtype.name} {value.shape}".encode()
        yield value.astype(value.dtype.newbyteorder("<"), copy=False).tobytes()
    elif isinstance(value, bytes):
        yield b"graph"
        yield value
    else:
        yield json.dumps(value.item() if isinstance(value, np.generic) else value, default=_pickled).encode()


def _pickled(value: Any) -> str:
    """A comparator's estimator is never saved, but its reports and logs need an identity too."""
    import joblib

    return str(joblib.hash(value))


def _counts(part: Part, one: dataclasses.Field[Any]) -> bool:
    if one.metadata.get("descriptive"):
        return False
    default = one.default if one.default_factory is dataclasses.MISSING else one.default_factory()
    if default is dataclasses.MISSING:
        return True
    value = getattr(part, one.name)
    return value is not None if default is None else list(_pieces(value)) != list(_pieces(default))
