"""A quantity that is given with each photo, at prediction too, such as the weight from a tray scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from nutrispec.errors import InputError
from nutrispec.parts import Part
from nutrispec.samples.base import Samples, per_row
from nutrispec.samples.captures import Captures
from nutrispec.samples.lab_values import parse_lab_values
from nutrispec.wording import interface, option

# One number a photo, or the name of the manifest's column of them.
KnownValues: TypeAlias = float | str | Sequence[float | str] | np.ndarray


@dataclass(frozen=True)
class Known(Part, name="known"):
    column: str
    typical: float  # the median in training, for the stored check of a model file

    @classmethod
    def of(cls, samples: Samples, column: str) -> Known:
        return cls(samples.column_name(column), float(np.median(read_known(samples, column)[0])))

    def attach(self, captures: Captures) -> Captures:
        """The captures with their `known` values. A row without a usable one gets a problem."""
        if captures.find_column(self.column) is None:
            raise InputError(
                f"This model needs {self.column} for each photo. Give one number a photo in {option('known')}"
                + ("." if interface() == "service" else f", or a manifest with the column '{self.column}'.")
            )
        values, problems = read_known(captures, self.column)
        return replace(
            captures, known=values, problems=np.where(captures.problems == "", problems, captures.problems)
        )

    def fill(self, samples: Samples, given: KnownValues) -> Samples:
        """The samples with these values in the column, in place of any that a manifest has."""
        texts = [str(value).strip() for value in np.atleast_1d(np.asarray(given, dtype=object))]
        if len(texts) == 1 and samples.find_column(texts[0]):
            texts = list(samples.column(texts[0]))
        elif wrong := [text for text, bad in zip(texts, parse_lab_values(texts)[1], strict=True) if bad]:
            raise InputError(
                f"{option('known')} takes {self.column} as a plain number with a decimal point, such as "
                f"{self.typical:g}; found '{wrong[0]}'."
            )
        if len(texts) != len(samples):
            raise InputError(
                f"{option('known')} needs one value for each photo, in their order. Values: {len(texts)}; "
                f"photos: {len(samples)}."
            )
        column = samples.find_column(self.column) or self.column
        return replace(samples, table=samples.table.assign(**{column: texts}))


def read_known(samples: Samples, column: str) -> tuple[np.ndarray, np.ndarray]:
    """Each row's value, and why it cannot be used or ""."""
    name = samples.column_name(column)
    cells = samples.column(name)
    values, unreadable = parse_lab_values(cells)

    def problem(row: int) -> str:
        if unreadable[row] or values[row] <= 0:
            return f"its {name} is '{cells[row]}', which is not a number above 0"
        return f"has no {name}, which this model needs" if np.isnan(values[row]) else ""

    return values, per_row(map(problem, range(len(cells))))
