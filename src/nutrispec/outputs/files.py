"""Writing the files that users name. Only an earlier output of the same kind is ever replaced."""

from __future__ import annotations

import filecmp
import io
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from nutrispec.errors import InputError
from nutrispec.outputs.drafts import replacing_in_step
from nutrispec.outputs.kinds import Kind, kind_of
from nutrispec.outputs.streams import is_stream, open_stream

if TYPE_CHECKING:
    import numpy as np


def check_outputs(outputs: Mapping[Path, str], inputs: Iterable[object] = ()) -> None:
    """Before the work starts: each path can be written, and nothing would be lost by writing it.

    `outputs` gives each path's kind. Of `inputs` only the paths count, also within lists. Files in an input folder
    need not be listed: they are no outputs, since readers pass over those, so their kind protects them.
    """
    sources = {_identity(path) for path in _paths(inputs) if os.path.isfile(path)}  # noqa: PTH113 (never raises)
    taken: dict[str, Path] = {}
    for path, kind in outputs.items():
        real = Path(os.path.realpath(path))
        if real.is_file() and _identity(real) in sources:
            raise InputError(f"{path} is also an input, and would be lost. Write to another file.")
        if is_stream(path):
            continue
        if (twin := taken.setdefault(str(real).casefold(), path)) != path:
            raise InputError(f"{twin} and {path} would be one file. Choose another name.")
        _check_place(path, real)
        if kind != Kind.EXAMPLE:
            _check_kind(path, real, kind)


@contextmanager
def writing(path: str | Path, kind: str) -> Iterator[Path]:
    """Give a temporary path, with the same suffix. On success it becomes `path`, or is added to that stream."""
    path = Path(path)
    if is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            yield (draft := Path(folder, f"draft{path.suffix}"))
            with draft.open("rb") as file, open_stream(path) as stream:
                shutil.copyfileobj(file, stream)
        return
    check_outputs({path: kind})
    real = Path(os.path.realpath(path))
    with replacing_in_step(path) as draft:
        yield draft
        if not (kind == Kind.EXAMPLE and real.is_file() and filecmp.cmp(draft, real, shallow=False)):
            _check_kind(path, real, kind)  # again, since the work may have taken hours


@contextmanager
def writing_text(path: str | Path, kind: str) -> Iterator[TextIO]:
    """`writing`, as an open file of UTF-8 text. A stream gets the text as it comes."""
    if is_stream(path):
        with io.TextIOWrapper(open_stream(path), encoding="utf-8", newline="") as stream:
            yield stream
    else:
        with writing(path, kind) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            yield file


def write_text(path: str | Path, text: str, kind: str) -> None:
    with writing_text(path, kind) as file:
        file.write(text)


def write_png(path: str | Path, pixels: np.ndarray, kind: Kind) -> None:
    """8-bit colour or 16-bit grey pixels, marked with their kind."""
    from PIL import Image, PngImagePlugin

    marks = PngImagePlugin.PngInfo()
    marks.add_text("Software", kind.mark)
    with writing(path, kind) as draft:
        Image.fromarray(pixels).save(draft, "PNG", compress_level=1, pnginfo=marks)


def _paths(inputs: Iterable[object]) -> Iterator[Path]:
    for item in inputs:
        if isinstance(item, str | os.PathLike):
            yield Path(item)
        elif isinstance(item, list | tuple):
            yield from _paths(item)


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of a file: through links, `..` or another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _check_place(path: Path, real: Path) -> None:
    if real.is_dir():
        raise InputError(f"{path} is a folder. Give a file name to write to.")
    folder = next(parent for parent in real.parents if parent.exists())
    if not folder.is_dir():
        raise InputError(f"Cannot write {path}: {folder} is a file, not a folder. Choose another name.")
    if real.exists() and not (real.stat().st_mode & stat.S_IWUSR and os.access(real, os.W_OK)):
        raise InputError(f"{path} is read-only. Choose another name, or allow writing to it.")
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"\0")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from error


def _check_kind(path: Path, real: Path, kind: str) -> None:
    if not real.exists() or not real.stat().st_size or (found := kind_of(real)) == kind:
        return
    holds = f"holds {_with_article(found)}" if found else "is already there"
    raise InputError(
        f"{path} {holds}, and only an earlier {kind} would be replaced. Choose another output, or move that file."
    )


def _with_article(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"
