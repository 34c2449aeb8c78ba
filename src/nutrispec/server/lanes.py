"""Threads of its own for each kind of work, so that a queue of photos never holds up a scan."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from typing import Any

import pandas as pd
from starlette.responses import JSONResponse, Response

from nutrispec.outputs import csv_text
from nutrispec.progress import log
from nutrispec.server.schemas import Format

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

    def prepare(self, work: Callable[[], Answer]) -> None:
        """Start work that nobody waits for."""
        self._pool.submit(work)

    async def answer(self, work: Callable[[], Answer], form: Format = "json") -> Response:
        return await asyncio.wrap_future(self._pool.submit(copy_context().run, respond, work, form))


def respond(work: Callable[[], Answer], form: Format) -> Response:
    """Do the work in this thread. Its notes wait for `take_notes`."""
    before = _notes.set([])
    try:
        answer = work()
    finally:
        _notes.reset(before)
    return Response(answer["csv"], media_type="text/csv") if form == "csv" else JSONResponse(answer)


def as_csv(tables: Sequence[pd.DataFrame], form: Format) -> Answer:
    """An answer's `csv`, if the format needs it: the text that the command writes for these blocks of rows."""
    if form == "json":
        return {}
    return {"csv": "".join(csv_text(table, header=number == 0) for number, table in enumerate(tables))}
