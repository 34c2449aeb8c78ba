"""Lab values as labs write them."""

import re
from typing import Any

import numpy as np

_NUMBER = re.compile(r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) ?%?")
_MISSING = re.compile(
    r"|[<>≤≥].*|[-–—.?*/]+|#.*|n[./]? ?[admrt]\.?|nan|<na>|null|none|missing|trace?s?|tr\.?|b?(lod|loq|dl)"  # noqa: RUF001
    r"|not (detected|determined|available|measured|tested|analy[sz]ed)|pending"
)


def parse_lab_values(cells: Any) -> tuple[np.ndarray, np.ndarray]:
    """Numbers, NaN where missing (`<0.1`, `n.d.`, `NA`, blank); and which cells are neither."""
    texts = [str(cell).strip().casefold().replace("\N{MINUS SIGN}", "-") for cell in cells]
    numbers = [_NUMBER.fullmatch(text) for text in texts]
    values = np.array([float(number[1]) if number else np.nan for number in numbers])
    unreadable = [
        not (number or _MISSING.fullmatch(text)) for number, text in zip(numbers, texts, strict=True)
    ]
    return values, np.array(unreadable, dtype=bool) | np.isinf(values)
