"""Caches that last for one reading. The files of a folder share their headings, but headings can name samples."""

from __future__ import annotations

from collections.abc import Callable, Generator, Hashable
from contextvars import ContextVar, copy_context
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])

_MOST_RESULTS = (
    256  # of one function: far more than the kinds of file in a folder, and under 10 MB of headers
)

_caches: ContextVar[dict[object, Callable[..., Any]] | None] = ContextVar("caches", default=None)


def remembered(function: Function) -> Function:
    """Cache the results within one `remembering`. Anywhere else, nothing is kept."""

    @wraps(function)
    def recall(*arguments: Hashable) -> Any:
        caches = _caches.get()
        if caches is None:
            return function(*arguments)
        if function not in caches:
            caches[function] = lru_cache(_MOST_RESULTS)(function)
        return caches[function](*arguments)

    return cast(Function, recall)


def remembering(reading: Generator[T, None, None]) -> Generator[T, None, None]:
    """The items of a reading, whose caches are emptied when it ends, fails or is closed.

    It runs in a context of its own, so any thread may ask for the next item, and no other reading sees it.
    """
    caches: dict[object, Callable[..., Any]] = {}
    context = copy_context()
    context.run(_caches.set, caches)
    try:
        while (item := context.run(next, reading, None)) is not None:
            yield item
    finally:
        context.run(reading.close)
        caches.clear()
