"""The one parallel map: local cores by default, or a Dask cluster."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import TypeVar

from nutrispec.errors import InputError, require
from nutrispec.progress import track
from nutrispec.wording import Interface, interface, speaking

A = TypeVar("A")
R = TypeVar("R")

_SMALL_ROWS = 3000  # kernels are low-rank, so up to here the matrices are small


def parallel_map(
    function: Callable[[A], R],
    items: Iterable[A],
    description: str,
    total: int | None = None,
    threads: bool = False,
) -> Iterator[R]:
    """`map`, in order, over joblib's workers. Each worker's thread pools get their share of the cores.

    With `threads`, local workers are threads, which suits work that stays inside NumPy.
    """
    import joblib
    from threadpoolctl import threadpool_limits

    total = len(items) if isinstance(items, list) else total
    jobs = 1 if total == 1 else int(os.environ.get("NUTRISPEC_JOBS", "-1"))
    run = joblib.Parallel(jobs, return_as="generator", prefer="threads" if threads else None, batch_size=1)
    # joblib takes a worker that has imported PyTorch for one that leaks, and replaces it. No job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
    # As one partial, a job travels whole. Dask would scatter its arguments, and lose them with a worker.
    calls = (joblib.delayed(partial(_call, interface(), function, item))() for item in items)
    with threadpool_limits(1 if threads and jobs != 1 else None):
        yield from track(run(calls), description, total)


def _call(through: Interface, function: Callable[[A], R], item: A) -> R:
    with speaking(through):
        return function(item)


def threads_for(rows: int) -> AbstractContextManager[object]:
    """One BLAS thread for small problems, on which more only wait for each other."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1 if rows <= _SMALL_ROWS else None, "blas")


@contextmanager
def cluster(address: str | None) -> Iterator[None]:
    """Run the folds, searches and long predictions of a `with` block on a Dask cluster.

    Parameters
    ----------
    address : str or None
        The scheduler, such as "tcp://127.0.0.1:8786". None keeps the work on this machine.
    """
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
