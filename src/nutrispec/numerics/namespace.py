"""The array API namespace of an array, with less overhead for NumPy's.

One scan passes through some forty reductions of a few numbers each. NumPy's functions spend longer on checking
their arguments than on those, and the ufunc methods behind them give the same results in a third of the time.
"""

from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np


def _mean(x: np.ndarray, axis: int, keepdims: Any = False) -> np.ndarray:
    return np.add.reduce(x, axis=axis, keepdims=keepdims) / x.shape[axis]


def _stack(arrays: Sequence[np.ndarray], axis: int = 0) -> np.ndarray:
    return np.array(arrays).T if axis == 1 and arrays[0].ndim == 1 else np.stack(arrays, axis)


def _ones_like(x: np.ndarray) -> np.ndarray:
    ones = np.empty(x.shape, x.dtype)
    ones.fill(1)
    return ones


_QUICK = {
    "sum": partial(np.add.reduce, axis=None),
    "max": partial(np.maximum.reduce, axis=None),
    "min": partial(np.minimum.reduce, axis=None),
    "any": partial(np.logical_or.reduce, axis=None),
    "mean": _mean,
    "stack": _stack,
    "ones_like": _ones_like,
    "reshape": np.ndarray.reshape,
    "permute_dims": np.ndarray.transpose,
    "take": np.ndarray.take,
    "astype": np.ndarray.astype,
    "zeros_like": lambda x, dtype=None: np.zeros(x.shape, dtype or x.dtype),
}
_NUMPY = SimpleNamespace(**vars(np) | _QUICK)


def namespace(array: Any) -> Any:
    """For a NumPy array, or one that is being traced for export."""
    return _NUMPY if type(array) is np.ndarray else array.__array_namespace__()


def may_hold(mask: Any) -> bool:
    """False if every entry is False or 0, so that the work for others can be skipped. True for a traced mask."""
    return type(mask) is not np.ndarray or bool(np.count_nonzero(mask))
