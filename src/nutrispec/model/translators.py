"""Where a model's extra bands come from: the captures, a given translator, or one trained for the purpose."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from nutrispec.errors import InputError, listing
from nutrispec.imaging.translator import Translator
from nutrispec.imaging.translator import training as translator_training
from nutrispec.model.registry import make_settings
from nutrispec.samples import Captures
from nutrispec.storage import load_part
from nutrispec.wording import command, option

_SHARED_OPTIONS = ("device", "size")  # of a method's options, those that mean the same to a translator


def load_translator(translator: Translator | str | Path) -> Translator:
    """Read a band translator that `Translator.save` or `nutrispec bands train` wrote.

    Parameters
    ----------
    translator : str, Path or Translator
        The file. A translator that is already loaded is returned as it is.

    Returns
    -------
    Translator

    Raises
    ------
    InputError
        If the file is missing or damaged, or holds something else, such as a model.
    """
    if isinstance(translator, Translator):
        return translator
    if not isinstance(translator, str | Path):
        raise InputError(
            f"{option('translator')} takes a Translator or its file, not a {type(translator).__name__}. "
            f"The result of {command('train_bands')} has one as `.translator`."
        )
    return load_part(translator, Translator)


def choose_bands(
    captures: Captures, wanted: Sequence[float] | None, translator: Translator | str | Path | None
) -> tuple[tuple[float, ...], Translator | None]:
    """The `wanted` bands, or else all that the translator or the captures have; and the loaded translator."""
    loaded = None if translator is None else load_translator(translator)
    available = captures.bands if loaded is None else loaded.bands
    bands = tuple(map(float, available if wanted is None else wanted))
    if missing := [f"{band:g}" for band in bands if band not in available]:
        known = listing(f"{band:g}" for band in available) or "none"
        raise InputError(f"There is no band at {listing(missing)} nm. The bands are: {known}.")
    return bands, loaded


def train_fold_translator(
    captures: Captures,
    groups: np.ndarray,
    seed: int,
    method_options: Mapping[str, Any],
    method: str = "auto",
    epochs: int | None = None,
) -> Translator:
    """A translator for `captures.bands` from one fold's training rows, so that it sees no test photo."""
    shared = {name: value for name, value in method_options.items() if name in _SHARED_OPTIONS}
    settings = make_settings(translator_training, shared | {"epochs": epochs})
    return translator_training.train_translator(
        captures, groups, method=method, seed=seed, **asdict(settings)
    )
