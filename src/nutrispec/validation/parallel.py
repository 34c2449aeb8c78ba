"""The one parallel map: local cores by default, or a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from nutrispec.errors import InputError, require
from nutrispec.progress import track

A = TypeVar("A")
R = TypeVar("R")


def parallel_map(
    function: Callable[[A], R], items: Iterable[A], description: str, total: int | None = None
) -> Iterator[R]:
    """`map`, in order, over joblib's workers. Each worker's thread pools get their share of the cores."""
    import joblib

    jobs = int(os.environ.get("NUTRISPEC_JOBS", "-1"))
    if isinstance(items, list):
        total = len(items)
    run = joblib.Parallel(n_jobs=1 if total == 1 else jobs, return_as="generator")
    return track(run(joblib.delayed(function)(item) for item in items), description, total)


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Send every `parallel_map` in this block to the Dask scheduler at `address`."""
    if address is None:
        yield
        return
    import joblib

    try:
        client = require("distributed", "cluster").Client(address, timeout=10)
    except OSError as error:
        raise InputError(f"No Dask scheduler answers at {address}. Start one with: dask scheduler") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
