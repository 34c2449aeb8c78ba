"""The foods in uploaded photos."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from fastapi import HTTPException

from nutrispec.errors import InputError
from nutrispec.food import in_grams
from nutrispec.food.plate import plate_reader
from nutrispec.outputs import records
from nutrispec.server.lanes import Answer, take_notes
from nutrispec.server.uploads import captures_in
from nutrispec.workflows import photo_captures


def read_plates(paths: list[Path], weights: list[str | None], foods: list[str | None]) -> Answer:
    """The rows of `photo`, each with its own weight and food."""
    grams = [None if weight is None else in_grams(weight).count for weight in weights]
    captures = captures_in(paths, ())
    if len(captures) != len(paths):
        raise InputError("Send one file for each photo.")
    if None in foods:
        _prepare_encoder()
    rows = []
    for number, (weight, food) in enumerate(zip(grams, foods, strict=True)):
        rows += records(photo_captures(captures[np.array([number])], weight, food))
    return {"predictions": rows, "notes": take_notes()}


def _prepare_encoder() -> None:
    """A failure here is the server's, and the next photo tries again."""
    try:
        plate_reader().prepare()
    except (InputError, OSError) as error:
        raise HTTPException(503, f"The server cannot look at photos now. {error}") from error
