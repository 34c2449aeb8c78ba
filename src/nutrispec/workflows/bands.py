"""Training a band translator with a test on held-out objects, and writing the bands that it predicts."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, check_range, listing
from nutrispec.imaging.translator import PredictedCapture, Translator, score_translator
from nutrispec.imaging.translator import training as translator_training
from nutrispec.model import check_options, corrected, load_translator, make_settings
from nutrispec.numerics import group_folds
from nutrispec.outputs import Kind, check_outputs, write_png
from nutrispec.progress import note, track
from nutrispec.readers.images import Sources, read_captures
from nutrispec.samples import Captures, find_groups
from nutrispec.trust.capture import check_pairs
from nutrispec.wording import interface, option
from nutrispec.workflows.fold_column import column_splits

_FOLDS = 5  # one is held out
_MOST_FOREIGN = 0.5  # of a band's rows; past this the manifest is wrong, and the rest may match by chance
_LONGEST_STEM = 50  # characters of an id in a file name


@dataclass(frozen=True, eq=False, repr=False)
class TranslatorTest:
    """A translator, and how it did on objects that it had not seen.

    Attributes
    ----------
    translator : Translator
        Give it to `train` or `predict_bands`, or keep it with its `save` method.
    captures : Captures
        The test rows, with their real bands. There may be none.
    scores : pandas.DataFrame
        One row a band, with `psnr` in dB and `ssim`, and the same for two baselines. Empty without test rows.
    remarks : tuple of str
        How the rows were split, and which were left out.
    """

    translator: Translator
    captures: Captures
    scores: pd.DataFrame
    remarks: tuple[str, ...]

    def __repr__(self) -> str:
        bands = listing(f"{band:g}" for band in self.translator.bands)
        score = (
            f"PSNR {self.scores.psnr.mean():.1f} dB on {len(self.captures)} rows"
            if len(self.captures)
            else ""
        )
        return f"<TranslatorTest for {bands} nm: {score or 'not tested'}>"


def train_bands(
    data: Captures | Sources,
    *,
    method: str = "auto",
    bands: Sequence[float] | None = None,
    group: str | None = None,
    fold_column: str | None = None,
    holdout: bool = True,
    register: bool = False,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> TranslatorTest:
    """Train a translator from RGB to extra bands, and score it on held-out objects.

    Rows with a band that does not fit its photo are left out, and named. It needs the `deep` extra.

    Parameters
    ----------
    data : path, list of paths or Captures
        A manifest with the columns `rgb` and `band_<nm>`, or what `nutrispec.read` made of one.
    method : {"auto", "unet"}, default "auto"
        One small network for all bands, or the paper's U-Net for each.
    bands : sequence of float, optional
        The wavelengths to learn, in nm. By default, all.
    group : str, optional
        The column that names each physical object. By default it is found as in `train`.
    fold_column : str, optional
        Test on the rows that this column does not mark `train` or, where it marks none so, on its first fold.
    holdout : bool, default True
        Keep one object in five out of training, to score on. If false, train on all.
    register : bool, default False
        Move each band onto its photo first. The predicted bands are then in register too.
    seed : int, default 0
        For the split and the network.
    options : mapping, optional
        Any of `epochs`, `batch_size`, `learning_rate`, `weight_decay`, `size` and `device`.

    Returns
    -------
    TranslatorTest
        The translator, with its scores.

    Raises
    ------
    InputError
        If there are no bands, or a band does not belong to its photo in most rows.
    """
    check_range("seed", seed, 0)
    check_options([translator_training], options or {})
    settings = asdict(make_settings(translator_training, options or {}))
    if fold_column is not None and not holdout:
        raise InputError(
            f"{option('fold_column')} holds rows out, and {_no_holdout()} does not. Give one of them."
        )
    captures = _captures(data, bands, strict=True)
    if not captures.bands:
        raise InputError(f"{captures.source} has only RGB images. Give a manifest with band_<nm> columns.")
    groups, grouping = find_groups(captures, group, [])
    if register:
        captures = corrected(captures, register=True)
    sound, remarks = _sound_pairs(captures, groups)
    held = np.zeros(len(captures), dtype=bool)
    if fold_column is not None:
        held = ~column_splits(captures, fold_column)[0].train
    elif holdout:
        held = group_folds(groups, _FOLDS, seed) == 0
    taught = sound & ~held
    tested = sound & held
    if not taught.any():
        raise InputError(
            f"{captures.source} has nothing to train on once the test rows are held out. "
            f"Add objects, or train without a test by {_no_holdout()}."
        )
    remarks.append(
        f"Training rows: {taught.sum()}. Test rows: {tested.sum()}. Objects are told apart by {grouping}."
    )
    if shared := len(np.intersect1d(groups[tested], groups[taught])):
        remarks.append(f"{shared} objects sit on both sides of the split, so these figures are optimistic.")
    for remark in remarks:
        note(remark)
    translator = translator_training.train_translator(
        captures[taught], groups[taught], method=method, seed=seed, **settings
    )
    scores = (
        score_translator(translator, captures[tested], captures[taught]) if tested.any() else pd.DataFrame()
    )
    return TranslatorTest(translator, captures[tested], scores, tuple(remarks))


def _no_holdout() -> str:
    return option("no_holdout") if interface() == "command" else option("holdout", False)


def _captures(data: Captures | Sources, bands: Sequence[float] | None, strict: bool) -> Captures:
    if not isinstance(data, Captures):
        return read_captures(data, bands=bands, strict=strict)
    return data if bands is None else replace(data, bands=tuple(map(float, bands)))


def _sound_pairs(captures: Captures, groups: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The rows whose bands all fit their photo, and remarks on the others."""
    pairing = check_pairs(captures, groups)
    misfits = pairing.foreign | pairing.displaced
    remarks = []
    for at, band in enumerate(captures.bands):
        if pairing.foreign[:, at].mean() >= _MOST_FOREIGN:
            raise InputError(
                f"{captures.source}: band {band:g} does not belong to its photo in {pairing.foreign[:, at].sum()} "
                f"of {len(captures)} rows, where it matches another object's photo better. Check that each row "
                f"names the right files, in register, or choose other bands with {option('bands')}."
            )
        if misfits[:, at].any():
            remarks.append(
                f"Band {band:g} does not match its photo, or is out of register, in {misfits[:, at].sum()} of "
                f"{len(captures)} rows. They are left out: {listing(captures.ids[misfits[:, at]])}."
            )
        if pairing.offsets[at]:
            remarks.append(
                f"Band {band:g} is out of register in most rows, by about {pairing.offsets[at]:.0%} of the "
                f"image's side. Give {option('register', True)} for a sharper translator."
            )
    return ~misfits.any(axis=1), remarks


def predict_bands(
    translator: Translator | str | Path, data: Captures | Sources, folder: str | Path
) -> pd.DataFrame:
    """Write each photo's predicted bands as 16-bit PNG files, at the photo's own size.

    Parameters
    ----------
    translator : Translator, str or Path
        A translator, or its file.
    data : path, image, list of them or Captures
        Photos, folders or a manifest.
    folder : str or Path
        It gets a folder `predicted_<nm>` for each band, so that no file replaces a real band or passes for one.

    Returns
    -------
    pandas.DataFrame
        One row a photo: its `id`, a column `predicted_<nm>` for each band with the file's path within `folder`,
        and the `reason` for a photo that cannot be read.

    Raises
    ------
    InputError
        If no photo can be read, or a file that is no earlier predicted band would be replaced.
    """
    translator = load_translator(translator)
    photos = _captures(data, (), strict=False)
    readable = photos.problems == ""
    if len(photos) and not readable.any():
        raise InputError(f"No photo can be read. The first: {photos.problems[0]}")
    stems = [re.sub(r"[^\w.-]+", "-", name)[-_LONGEST_STEM:] for name in photos.ids]
    names = np.array([f"/{number:04}-{stem}.png" for number, stem in enumerate(stems, 1)], dtype=object)
    columns = [f"predicted_{band:g}" for band in translator.bands]
    files = pd.DataFrame({column: np.where(readable, column + names, "") for column in columns})
    check_outputs(
        {Path(folder, file): Kind.PREDICTED_BAND for file in files[readable].to_numpy().ravel()}, [data]
    )
    for row in track(np.flatnonzero(readable), "Predicting bands"):
        photo = photos.captures[row]
        planes = PredictedCapture(photo, translator).planes(photo.read(None, ()), translator.bands)
        for file, plane in zip(files.iloc[row], planes, strict=True):
            write_png(Path(folder, file), np.round(plane * 65535).astype(np.uint16), Kind.PREDICTED_BAND)
    return pd.DataFrame({"id": photos.ids, **files, "reason": photos.problems})


def compare_bands(translator: Translator | str | Path, data: Captures | Sources) -> TranslatorTest:
    """Score on the rows that have all of the real bands. Objects that the translator saw are left out."""
    translator = load_translator(translator)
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
