"""Dataclasses whose fields each hold one entry a row, or None."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

R = TypeVar("R", bound=Any)


def join_rows(parts: Sequence[R], order: Any = slice(None)) -> R:
    """The rows of all the parts end to end, then taken in `order`."""
    names = [name for name, rows in vars(parts[0]).items() if rows is not None]
    joined = {name: np.concatenate([getattr(part, name) for part in parts])[order] for name in names}
    return replace(parts[0], **joined)
