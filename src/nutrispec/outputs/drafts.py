"""Writing under a temporary name, so that a failure leaves the earlier files whole."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

_Drafts = list[tuple[Path, Path]]  # each finished draft, and the file that it will become
_waiting: ContextVar[_Drafts | None] = ContextVar("drafts", default=None)


def cache_folder() -> Path:
    """Where this machine keeps what is safe to delete: encoders, embeddings and checkpoints."""
    return Path(os.environ.get("NUTRISPEC_CACHE", Path.home() / ".cache" / "nutrispec"))


@contextmanager
def together() -> Iterator[_Drafts]:
    """The outputs written in this block take their places once all are on the disk, or else none does."""
    if (outer := _waiting.get()) is not None:
        yield outer
        return
    with _drafts() as drafts:
        token = _waiting.set(drafts)
        try:
            yield drafts
        finally:
            _waiting.reset(token)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that takes the place of `path` as soon as the block succeeds.

    It replaces whatever is there, so it is for the cache. Files that users name go through `writing`.
    """
    with _drafts() as drafts, _drafting(Path(path), drafts) as draft:
        yield draft


@contextmanager
def replacing_in_step(path: Path) -> Iterator[Path]:
    """`replacing`, but within `together` the file waits for the others."""
    with together() as drafts, _drafting(path, drafts) as draft:
        yield draft


@contextmanager
def _drafts() -> Iterator[_Drafts]:
    drafts: _Drafts = []
    try:
        yield drafts
        for draft, path in drafts:
            draft.replace(path)
    finally:
        for draft, _ in drafts:
            draft.unlink(missing_ok=True)


@contextmanager
def _drafting(path: Path, drafts: _Drafts) -> Iterator[Path]:
    real = Path(os.path.realpath(path))
    real.parent.mkdir(parents=True, exist_ok=True)
    draft = real.with_name(f".{uuid.uuid4().hex[:12]}.part{real.suffix}")
    try:
        _create_like(draft, real)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
    except BaseException as error:
        draft.unlink(missing_ok=True)
        if isinstance(error, OSError) and error.errno and str(error.filename or draft) == str(draft):
            error.filename = str(path)  # users know no draft
        raise
    drafts.append((draft, real))


def _create_like(draft: Path, earlier: Path) -> None:
    """Give the draft the earlier file's mode, group and owner, before anything private is in it."""
    if not earlier.exists():
        return
    status = earlier.stat()
    draft.touch(0o600, exist_ok=False)
    if hasattr(os, "chown"):
        with suppress(OSError):  # only a member may give a group, and only root an owner
            os.chown(draft, -1, status.st_gid)
            os.chown(draft, status.st_uid, -1)
    with suppress(PermissionError):  # a memory card has no modes
        draft.chmod(stat.S_IMODE(status.st_mode))
