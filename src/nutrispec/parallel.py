"""Work in parallel: long jobs on local cores or a Dask cluster, and the short steps of one fit on threads."""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any, TypeVar

from nutrispec.errors import InputError, require
from nutrispec.progress import track
from nutrispec.wording import Interface, interface, speaking

A = TypeVar("A")
R = TypeVar("R")

_SMALL_ROWS = 3000  # kernels are low-rank, so up to here the matrices are small
_MOST_THREADS = 4  # a fit's steps hold the interpreter's lock part of the time, so more would mostly wait
_threads = ContextVar("threads", default=1)
_limiting = threading.Lock()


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
    jobs = 1 if total == 1 else _jobs()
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


def _jobs() -> int:
    return int(os.environ.get("NUTRISPEC_JOBS", "-1"))


@contextmanager
def threads_for(rows: int) -> Iterator[None]:
    """On a small problem BLAS threads only wait for each other, so within this block `thread_map` has their cores."""
    if rows > _SMALL_ROWS:
        yield
        return
    blas = _blas()
    cores = max([_threads.get(), *(library["num_threads"] for library in blas.info())])
    token = _threads.set(min(cores, _jobs() if _jobs() > 0 else cores, _MOST_THREADS))
    try:
        with blas.limit(limits=1):
            yield
    finally:
        _threads.reset(token)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For a few small products between runs of a network. BLAS threads would spin on, and take its cores."""
    with _limiting, _first_blas().limit(limits=1):
        yield


def _blas() -> Any:
    """The libraries that are loaded now."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_first_blas = cache(_blas)  # the search takes milliseconds, and NumPy's library is there from the start


def thread_map(function: Callable[[A], R], items: Sequence[A]) -> Iterator[R]:
    """`map`, in order, on the threads that `threads_for` has freed. A map within a map gets none."""
    threads = min(_threads.get(), len(items))
    if threads <= 1:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    context = copy_context()  # with NumPy's error state, and the interface that messages speak of
    context.run(_threads.set, 1)
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(lambda item: context.copy().run(function, item), items)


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
