"""Lists of ingredients in a manifest, such as "rice: 120; beef: 85" or "rice; beef"."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

_WEIGHED = re.compile(r"(.*?)[\s:=(]+(\d+(?:[.,]\d+)?)\s*g?\)?")
_MOSTLY = 0.9  # of the items: with fewer weights, a number is more likely part of a name


def ingredient_amounts(cells: Sequence[str] | np.ndarray) -> np.ndarray:
    """(rows, ingredients), commonest first: grams where the lists give them, and otherwise counts.

    Items are parted by semicolons or bars or, where no cell has those, by commas. An empty cell gives zeros.
    """
    separator = "[;|\n]" if any(re.search("[;|\n]", cell) for cell in cells) else r",(?!\d)"
    items = [
        (row, text)
        for row, cell in enumerate(cells)
        for part in re.split(separator, cell)
        if (text := " ".join(part.casefold().split()))
    ]
    matches = [_WEIGHED.fullmatch(text) for _, text in items]
    grams = np.array([float(match[2].replace(",", ".")) if match else np.nan for match in matches])
    names = [text for _, text in items]
    if np.isfinite(grams).sum() > _MOSTLY * len(items):
        names = [match[1] if match else text for match, text in zip(matches, names, strict=True)]
        grams = np.nan_to_num(grams, nan=np.nanmedian(grams))
    else:
        grams = np.ones(len(items))
    columns = {name: column for column, (name, _) in enumerate(Counter(names).most_common())}
    amounts = np.zeros((len(cells), len(columns)))
    for (row, _), name, amount in zip(items, names, grams, strict=True):
        amounts[row, columns[name]] += amount
    return amounts
