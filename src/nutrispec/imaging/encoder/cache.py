"""What this machine keeps of an encoder. Each file has a checksum, and a damaged one counts as missing."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from nutrispec.outputs import cache_folder, replacing

Arrays = dict[str, np.ndarray]


def root() -> Path:
    """The number changes whenever the conversion does."""
    return cache_folder() / "encoders-1"


def read(path: Path) -> bytes | None:
    """The content of a file, if it is as it was when `seal` was called."""
    with suppress(OSError):
        content = path.read_bytes()
        if _seal_of(path).read_bytes() == _checksum(content):
            return content
    return None


def seal(path: Path) -> None:
    """Note the checksum of a finished file beside it."""
    with replacing(_seal_of(path)) as draft:
        draft.write_bytes(_checksum(path.read_bytes()))


def remembered(path: Path, names: Collection[str], compute: Callable[[], Arrays]) -> Arrays:
    """The arrays of these names in a file. If it is missing or damaged, they are computed and stored."""
    with suppress(OSError, safetensors.SafetensorError):
        stored = safetensors.numpy.load(path.read_bytes())
        checksum = stored.pop("checksum", None)
        complete = set(stored) == set(names) and all(np.isfinite(array).all() for array in stored.values())
        if complete and (checksum is None or checksum.tobytes() == _checksum_of_arrays(stored)):
            return stored
    arrays = compute()
    if os.environ.get("NUTRISPEC_KEEP_EMBEDDINGS") != "0":
        checksum = np.frombuffer(_checksum_of_arrays(arrays), np.uint8)
        with suppress(OSError, ValueError), replacing(path) as draft:  # a full cache only costs time
            draft.write_bytes(safetensors.numpy.save({**arrays, "checksum": checksum}))
    return arrays


def _seal_of(path: Path) -> Path:
    return path.with_name(f"{path.name}.crc32")


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content)


def _checksum_of_arrays(arrays: Arrays) -> bytes:
    return _checksum(safetensors.numpy.save(arrays))
