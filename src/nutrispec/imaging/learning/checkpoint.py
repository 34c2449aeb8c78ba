"""The saved state of a long training, found again by a hash of its data and settings."""

from __future__ import annotations

import hashlib
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from nutrispec.outputs import cache_folder, replacing
from nutrispec.progress import note
from nutrispec.version import __version__

INTERVAL_SECONDS = 30.0  # little work to lose, and long beside the time that a write takes


class Checkpoint:
    """The states of one training's networks, by name. They reach the disk at most every 30 seconds."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.states: dict[str, Any] = {}
        self._due = time.monotonic() + INTERVAL_SECONDS
        if path.is_file():
            try:
                self.states = _read(path)
                note(f"Resuming an interrupted training from {path}.")
            except Exception:  # damage can make the unpickler raise anything
                note(f"The checkpoint {path} cannot be read, so training starts afresh.")

    def keep(self, name: str, state: dict[str, Any]) -> None:
        self.states[name] = state
        if time.monotonic() < self._due:
            return
        try:
            with replacing(self.path) as draft, draft.open("wb") as file:
                torch.save(self.states, file)
            self._due = time.monotonic() + INTERVAL_SECONDS
        except (OSError, RuntimeError) as error:
            note(f"Training goes on without checkpoints: {self.path} cannot be written ({error}).")
            self._due = float("inf")


def _read(path: Path) -> dict[str, Any]:
    """PyTorch stores checksums but does not check them, so a changed byte would pass for a weight."""
    with zipfile.ZipFile(path) as archive:
        if (member := archive.testzip()) is not None:
            raise zipfile.BadZipFile(member)
    return dict(torch.load(path, map_location="cpu", weights_only=True))


@contextmanager
def checkpointed(settings: object, *data: np.ndarray) -> Iterator[Checkpoint]:
    """The checkpoint for exactly these settings (by `repr`) and arrays. It is removed on success."""
    shapes = [(array.shape, array.dtype.str) for array in data]
    digest = hashlib.sha256(repr((__version__, torch.__version__, settings, shapes)).encode())
    for array in data:
        digest.update(np.ascontiguousarray(array).reshape(-1).data)
    checkpoint = Checkpoint(cache_folder() / "checkpoints" / f"{digest.hexdigest()[:32]}.pt")
    yield checkpoint
    with suppress(OSError):  # none was written
        checkpoint.path.unlink()
