"""`nutrispec photo` for uploads."""

from pathlib import Path

from fastapi import HTTPException

from nutrispec.errors import InputError
from nutrispec.food.plate.reader import plate_reader
from nutrispec.outputs import records
from nutrispec.server.lanes import Answer, take_notes
from nutrispec.server.uploads import captures_in
from nutrispec.workflows.photo import photo_captures


def name_foods(paths: list[Path], grams: float | None, food: str | None) -> Answer:
    captures = captures_in(paths, ())
    if food is None:
        try:
            plate_reader().prepare()  # the first time, this fetches and converts it
        except (InputError, OSError) as error:
            raise HTTPException(503, f"This server cannot recognise photos. {error}") from error
    return {"predictions": records(photo_captures(captures, grams, food)), "notes": take_notes()}
