"""Adding to a file that several processes share."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nutrispec.errors import InputError
from nutrispec.outputs.files import check_outputs

_PATIENCE = 60  # seconds; a writer holds the lock for milliseconds, or seconds if it adds columns


@contextmanager
def exclusively(path: Path, kind: str) -> Iterator[None]:
    """Hold off other writers of this file, which must be absent, empty or of this kind.

    The lock is the system's, so it ends with its process. It is on a hidden file, since `path` may be replaced.
    """
    from filelock import FileLock, Timeout

    check_outputs({path: kind})
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    # Whoever may write the file may lock it.
    mode: dict[str, Any] = {"mode": stat.S_IMODE(real.stat().st_mode)} if real.exists() else {}
    try:
        with FileLock(real.with_name(f".{real.name}.lock"), timeout=_PATIENCE, **mode):
            yield
    except Timeout as error:
        raise InputError(
            f"Another process has held {path} for {_PATIENCE} s. Try again once it ends."
        ) from error


def append(path: Path, data: bytes, after: int) -> None:
    """Put `data` after the file's first `after` bytes, and onto the disk. A failure leaves only those bytes."""
    with path.open("rb+", buffering=0) as file:
        try:
            file.truncate(after)
            file.seek(after)
            rest = memoryview(data)
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except BaseException:
            file.truncate(after)
            raise
