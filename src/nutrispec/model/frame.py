"""A quick DataFrame for predictions.

For one scan, pandas' own constructor takes 120 microseconds, a third of the whole prediction. Its documented
constructor from blocks takes under 40.
"""

from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

_TEXT = pd.StringDtype(na_value=np.nan)  # what pandas infers for text


def quick_frame(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """From equally long arrays of floats, booleans or text objects."""
    arrays = list(columns.values())
    rows = len(arrays[0])
    texts = [i for i, array in enumerate(arrays) if array.dtype == object]
    cells = pd.array(np.concatenate([arrays[i] for i in texts]), dtype=_TEXT)  # one conversion for them all
    blocks = [(cells[n * rows : (n + 1) * rows], np.array([i])) for n, i in enumerate(texts)]
    for kind in "fb":
        if places := [i for i, array in enumerate(arrays) if array.dtype.kind == kind]:
            blocks.append((np.array([arrays[i] for i in places]), np.array(places)))
    return create_dataframe_from_blocks(
        blocks, pd.RangeIndex.from_range(range(rows)), _header(tuple(columns)).view()
    )


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)
