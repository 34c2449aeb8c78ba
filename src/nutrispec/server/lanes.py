"""Threads of its own for each kind of work, so that a queue of photos never holds up a scan."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

from starlette.responses import JSONResponse

from nutrispec.progress import log

Answer = dict[str, Any]

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def _divert(record: logging.LogRecord) -> bool:
    """A note made during a request goes to its client. It may name an upload, so it is not logged."""
    if (notes := _notes.get()) is not None:
        notes.append(record.getMessage())
    return notes is None


def take_notes() -> list[str]:
    """The notes made so far during this request, each once."""
    notes = _notes.get() or []
    taken = list(dict.fromkeys(notes))
    notes.clear()
    return taken


class Lane:
    def __init__(self, name: str, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix=name)
        log.setLevel(logging.INFO)
        log.addFilter(_divert)

    async def answer(self, work: Callable[[], Answer]) -> JSONResponse:
        return await asyncio.wrap_future(self._pool.submit(respond, work))


def respond(work: Callable[[], Answer]) -> JSONResponse:
    """Do the work in this thread, and keep its notes for `take_notes`."""
    before = _notes.set([])
    try:
        return JSONResponse(work())
    finally:
        _notes.reset(before)
