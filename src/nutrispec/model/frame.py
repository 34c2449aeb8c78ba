"""A quick DataFrame for predictions. For one scan, pandas' own constructor takes as long as the model."""

from functools import lru_cache

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks

_TEXT = pd.StringDtype(na_value=np.nan)  # what pandas infers for text


def quick_frame(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """From equally long arrays of floats, booleans or text objects."""
    arrays = list(columns.values())
    blocks = [(pd.array(a, dtype=_TEXT), np.array([i])) for i, a in enumerate(arrays) if a.dtype == object]
    for kind in "fb":
        if places := [i for i, array in enumerate(arrays) if array.dtype.kind == kind]:
            blocks.append((np.array([arrays[i] for i in places]), np.array(places)))
    return create_dataframe_from_blocks(blocks, pd.RangeIndex(len(arrays[0])), _header(tuple(columns)).view())


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names)
