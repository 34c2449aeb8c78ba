"""Notes and progress bars. Both go to standard error."""

import logging
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("nutrispec")
_bar = threading.Lock()


def note(message: str) -> None:
    """Tell the user of a choice made for them. The command prints these; Python logs them at INFO."""
    log.info("%s", message)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate with a progress bar, if this is the outermost loop and standard error is a terminal."""
    if not (sys.stderr and sys.stderr.isatty() and _bar.acquire(blocking=False)):
        yield from items
        return
    try:
        from rich import progress
        from rich.console import Console
        from rich.markup import escape

        console = Console(stderr=True)
        columns = progress.Progress.get_default_columns()
        with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=escape(description))
    finally:
        _bar.release()
