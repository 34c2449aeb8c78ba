"""Where files do not suit the chosen model, another served model that they do suit."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from nutrispec.errors import InputError
from nutrispec.outputs import records
from nutrispec.readers import ReadOptions
from nutrispec.server.lanes import Answer, take_notes
from nutrispec.server.responses import WrongModelError
from nutrispec.server.served import Catalogue, Served, Wanted
from nutrispec.server.uploads import spectra_files

_FITTING = 0.5  # a model fits if over this share of the rows are ordinary
_TRIED_ROWS = 100  # enough to tell, and quick for a large file


def predict_or_suggest(
    paths: list[Path], chosen: Served, catalogue: Catalogue, options: ReadOptions, wanted: Wanted
) -> Answer:
    """The chosen model's answer or error, with `suggested_model` if only another model fits."""
    others = [one for one in catalogue.served if one is not chosen and one.takes_spectra]
    if not chosen.takes_spectra or not others:
        return chosen.predict_files(paths, options, wanted)
    try:
        answer = chosen.predict_files(paths, options, wanted)
    except InputError as error:
        if name := _best(others, paths, options):
            raise WrongModelError(f"{error} The model '{name}' fits these scans.", name) from error
        raise
    if _ordinary_share(answer["predictions"]) <= _FITTING and (name := _best(others, paths, options)):
        return answer | {"suggested_model": name}
    return answer


def _best(others: Sequence[Served], paths: list[Path], options: ReadOptions) -> str | None:
    shares = {one.name: _tried(one, paths, options) for one in others}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] > _FITTING else None


def _tried(one: Served, paths: list[Path], options: ReadOptions) -> float:
    rows: list[Answer] = []
    try:
        for block in one.model.blocks(spectra_files(paths), options):
            rows += records(one.model.predict_samples(block[: _TRIED_ROWS - len(rows)]))
            if len(rows) == _TRIED_ROWS:
                break
    except InputError:
        return 0.0
    finally:
        take_notes()  # they speak of a model that was not asked for
    return _ordinary_share(rows)


def _ordinary_share(rows: Sequence[Answer]) -> float:
    return sum(row["accepted"] and not row.get("widened") for row in rows) / max(len(rows), 1)
