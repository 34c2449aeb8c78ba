"""A quick DataFrame for predictions.

For one scan, pandas' own constructor takes 120 microseconds, a third of the whole prediction. Its documented
constructor from blocks takes under 40.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

_TEXT = pd.StringDtype(na_value=np.nan)  # what pandas infers for text


class _Layout(NamedTuple):
    header: pd.Index
    texts: list[int]  # the places of the text columns
    numbers: list[list[int]]  # and those of each other kind


def quick_frame(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """From equally long arrays of floats, booleans or text objects."""
    arrays = list(columns.values())
    rows = len(arrays[0])
    header, texts, numbers = _layout(tuple(columns), tuple([array.dtype for array in arrays]))
    cells = pd.array(np.concatenate([arrays[i] for i in texts]), dtype=_TEXT)  # one conversion for them all
    blocks = [(cells[n * rows : (n + 1) * rows], np.array([i])) for n, i in enumerate(texts)]
    blocks += [(np.array([arrays[i] for i in places]), np.array(places)) for places in numbers]
    return create_dataframe_from_blocks(blocks, pd.RangeIndex.from_range(range(rows)), header.view())


@lru_cache(maxsize=64)
def _layout(names: tuple[str, ...], types: tuple[np.dtype, ...]) -> _Layout:
    texts, *numbers = ([i for i, dtype in enumerate(types) if dtype.kind == kind] for kind in "Ofb")
    return _Layout(pd.Index(names), texts, [places for places in numbers if places])
