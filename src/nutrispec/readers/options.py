"""What the user says about spectra whose files leave it unsaid."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

# "FIRST:LAST", "850,852,854", the path of a file of wavelengths, or the numbers themselves.
Wavelengths: TypeAlias = str | os.PathLike[str] | Sequence[float] | np.ndarray


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """The public keywords `signal`, `x_unit` and `wavelengths`, as given. The readers check them."""

    signal: str | None = None
    x_unit: str | None = None
    wavelengths: Wavelengths | None = None

    def __bool__(self) -> bool:
        """Whether the user said anything."""
        return bool(self.signal or self.x_unit) or self.wavelengths is not None


NO_OPTIONS = ReadOptions()
