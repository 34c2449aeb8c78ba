"""Pipes, devices and open descriptors such as /dev/stdout. They are added to, and never replaced."""

import os
import re
import sys
from pathlib import Path
from typing import BinaryIO

_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(\d+)(?:/task/\d+)?)/fd/(\d+)")
_MOST_LINKS = 40  # in a row, as Linux allows


def is_stream(path: str | Path) -> bool:
    path = Path(path)
    return _descriptor(path) is not None or (path.exists() and not path.is_file() and not path.is_dir())


def open_stream(path: str | Path) -> BinaryIO:
    """Write on from where the stream stands. Opening /dev/stdout anew would start at its beginning."""
    match = _descriptor(Path(path))
    if match is None or int(match[1] or os.getpid()) != os.getpid():
        return Path(path).open("ab")
    sys.stdout.flush()
    return os.fdopen(os.dup(int(match[2])), "wb")


def _descriptor(path: Path) -> re.Match[str] | None:
    """Follow links one at a time: past the descriptor, the last would lead to the file behind it."""
    for _ in range(_MOST_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if match := _DESCRIPTOR.fullmatch(str(path)):
            return match
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
