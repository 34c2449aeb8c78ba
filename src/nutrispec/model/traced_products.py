"""Plain matrix products in a traced graph.

ndonnx wraps each product in an If, for ONNX Runtime's faults with empty vectors and empty sums, and has no
setting for that. With the wrappers an export takes ten times as long, and its graph runs at half the speed.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nutrispec.numerics import Array

_one_at_a_time = threading.Lock()


@contextmanager
def plain_products(array_type: Any) -> Iterator[None]:
    """Within the block, `@` on ndonnx's `array_type` is one MatMul wherever those faults cannot arise."""
    from spox.opset.ai.onnx import v21

    def product(left: Array, right: Array) -> Array:
        if min(left.ndim, right.ndim) < 2 or 0 in (*left.shape, *right.shape) or left.dtype != right.dtype:
            return guarded(left, right)
        return left.__array_namespace__().asarray(v21.matmul(left.unwrap_spox(), right.unwrap_spox()))

    with _one_at_a_time:
        guarded = array_type.__matmul__
        array_type.__matmul__ = product
        try:
            yield
        finally:
            array_type.__matmul__ = guarded
