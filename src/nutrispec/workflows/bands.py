"""Training a band translator with a test on held-out objects, and writing the bands that it predicts."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from nutrispec.errors import InputError
from nutrispec.imaging.translator import training as translator_training
from nutrispec.imaging.translator.predictor import PredictedCapture, Translator
from nutrispec.imaging.translator.scores import score_translator
from nutrispec.model.registry import check_options, make_settings
from nutrispec.numerics.folds import group_folds
from nutrispec.outputs import replacing
from nutrispec.progress import note, track
from nutrispec.readers.images.manifest import read_captures
from nutrispec.samples.captures import Captures
from nutrispec.samples.groups import find_groups


@dataclass(frozen=True, eq=False)
class TranslatorTest:
    translator: Translator
    captures: Captures  # with real bands, of objects that the translator did not see; there may be none
    scores: pd.DataFrame  # one row a band; empty without captures
    remarks: tuple[str, ...]


def train_bands(
    data: Any,
    *,
    method: str = "auto",
    bands: Sequence[float] | None = None,
    group: str | None = None,
    fold_column: str | None = None,
    holdout: bool = True,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> TranslatorTest:
    """Train on four objects in five and score on the fifth, or without `holdout` train on all.

    A `fold_column` holds out the rows that are not marked `train` or, where none is, its first fold.
    """
    check_options([translator_training], options or {})
    settings = asdict(make_settings(translator_training, options or {}))
    captures = _captures(data, bands, strict=True)
    if not captures.bands:
        raise InputError(f"{captures.source} has only RGB images. Give a manifest with band_<nm> columns.")
    groups, grouping = find_groups(captures, group, [])
    held = np.zeros(len(captures), dtype=bool)
    if fold_column is not None:
        if not holdout:
            raise InputError("--fold-column holds rows out, and --no-holdout does not. Give one of them.")
        held = _held_by_column(captures, fold_column)
    elif holdout:
        held = group_folds(groups, 5, seed) == 0
    if held.all():
        raise InputError(
            f"{captures.source} has nothing to train on once the test rows are held out. "
            "Add objects, or train without a test by --no-holdout."
        )
    remarks = [
        f"Training rows: {(~held).sum()}. Test rows: {held.sum()}. Objects are told apart by {grouping}."
    ]
    if shared := len(np.intersect1d(groups[held], groups[~held])):
        remarks.append(f"{shared} objects sit on both sides of the split, so these figures are optimistic.")
    for remark in remarks:
        note(remark)
    translator = translator_training.train_translator(
        captures[~held], groups[~held], method=method, seed=seed, **settings
    )
    scores = score_translator(translator, captures[held], captures[~held]) if held.any() else pd.DataFrame()
    return TranslatorTest(translator, captures[held], scores, tuple(remarks))


def _captures(data: Any, bands: Sequence[float] | None, strict: bool) -> Captures:
    if not isinstance(data, Captures):
        return read_captures(data, bands=bands, strict=strict)
    return data if bands is None else replace(data, bands=tuple(map(float, bands)))


def _held_by_column(captures: Captures, column: str) -> np.ndarray:
    cells = np.array([cell.casefold() for cell in captures.column(column)])
    if (cells == "").any():
        place = captures.places[np.argmax(cells == "")]
        raise InputError(f"{place}: '{column}' is empty. Give each row a fold, or 'train'.")
    return cells != "train" if "train" in cells else cells == min(cells)


def predict_bands(translator: Translator, data: Any, folder: str | Path) -> pd.DataFrame:
    """Write each photo's bands as 16-bit PNG at its own size. Gives a row a photo: its files, or a `reason`.

    Folders and columns are `predicted_<nm>`, so that they neither replace real bands nor pass for them.
    """
    photos = _captures(data, (), strict=False)
    if len(photos) and (photos.problems != "").all():
        raise InputError(f"No photo can be read. The first: {photos.problems[0]}")
    columns = [f"predicted_{band:g}" for band in translator.bands]
    rows = []
    for row in track(range(len(photos)), "Predicting bands"):
        name, files = photos.ids[row], {}
        if not photos.problems[row]:
            stem = re.sub(r"[^\w.-]+", "-", name)[-50:]
            files = {column: f"{column}/{row + 1:04}-{stem}.png" for column in columns}
            photo = photos.captures[row]
            planes = PredictedCapture(photo, translator).planes(photo.read(None, ()), translator.bands)
            for file, plane in zip(files.values(), planes, strict=True):
                with replacing(Path(folder, file)) as draft:
                    Image.fromarray(np.round(plane * 65535).astype(np.uint16)).save(draft, compress_level=1)
        rows.append({"id": name, **dict.fromkeys(columns, ""), **files, "reason": photos.problems[row]})
    return pd.DataFrame(rows)


def compare_bands(translator: Translator, data: Any) -> TranslatorTest:
    """Score on the rows that have all of the real bands. Objects that the translator saw are left out."""
    if isinstance(data, Captures) and not set(translator.bands) <= set(data.bands):
        return TranslatorTest(translator, data[:0], pd.DataFrame(), ())
    captures = _captures(data, translator.bands, strict=False)
    captures = captures[captures.problems == ""]
    remarks: tuple[str, ...] = ()
    if len(captures) and (seen := translator.has_seen(captures)).any():
        groups = find_groups(captures, None, [])[0]
        known = np.isin(groups, groups[seen])
        captures = captures[~known]
        remarks = (
            f"{known.sum()} rows show objects that the translator was trained on, and are not scored.",
        )
        note(remarks[0])
    scores = score_translator(translator, captures) if len(captures) else pd.DataFrame()
    return TranslatorTest(translator, captures, scores, remarks)
