"""Lab values as labs write them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.samples.base import Samples, per_row

_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) ?%?")
_MISSING = re.compile(
    r"|[<>≤≥].*|[-–—.?*/]+|#.*|n[./]? ?[admrt]\.?|nan|<na>|null|none|missing|trace?s?|tr\.?|b?(lod|loq|dl)"  # noqa: RUF001
    r"|not (detected|determined|available|measured|tested|analy[sz]ed)|pending"
)


def parse_lab_values(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """Numbers, NaN where missing (`<0.1`, `n.d.`, `NA`, blank); and which cells are neither."""
    codes, distinct = pd.factorize(per_row(map(str, cells)))
    texts = [cell.strip().casefold().replace("\N{MINUS SIGN}", "-") for cell in distinct]
    numbers = [_NUMBER.fullmatch(text) for text in texts]
    values = np.array([float(number[1]) if number else np.nan for number in numbers])
    unreadable = [
        not (number or _MISSING.fullmatch(text)) for number, text in zip(numbers, texts, strict=True)
    ]
    return values[codes], (np.array(unreadable, dtype=bool) | np.isinf(values))[codes]


class LabTable:
    """The columns of some samples as numbers. Each is parsed once."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self._parsed: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def numbers(self, name: str) -> np.ndarray:
        """NaN where a cell is missing or is text."""
        if name not in self._parsed:
            self._parsed[name] = parse_lab_values(self.samples.column(name))
        values, unreadable = self._parsed[name]
        return np.where(unreadable, np.nan, values)

    def checked(self, name: str) -> np.ndarray:
        """NaN where a cell is missing. Any other text is an error."""
        values = self.numbers(name)
        if (unreadable := self._parsed[name][1]).any():
            row = int(np.argmax(unreadable))
            raise InputError(
                f"{self.samples.place_of(row, name)}, column '{name}': found "
                f"'{self.samples.column(name)[row]}', which is not a number. "
                "Correct it, or leave the cell empty if the value is missing."
            )
        return values
