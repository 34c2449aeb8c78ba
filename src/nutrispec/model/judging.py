"""A model's verdicts for a block of rows, with their reasons, and the table that shows them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model.frame import quick_frame
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.numerics import join_rows, row_blocks
from nutrispec.progress import note, track
from nutrispec.samples import Samples
from nutrispec.trust import (
    DISTANCES,
    LEVERAGE,
    NEIGHBOUR,
    RESIDUAL,
    Assessment,
    Verdict,
    Widened,
    diagnose,
    disclose,
    how_they_differ,
    reason_texts,
    why_withheld,
    widening_texts,
)
from nutrispec.wording import command, option

if TYPE_CHECKING:
    from nutrispec.model.model import Model

_BLOCK_ROWS = 64  # keeps kernel matrices in the processor's cache
_DIAGNOSTICS = {"leverage": LEVERAGE, "residual": RESIDUAL, "neighbour_distance": NEIGHBOUR}


def judge(
    model: Model, samples: Samples, advise: bool = False, each_alone: bool = False
) -> tuple[Assessment, np.ndarray]:
    """Each row's assessment, and the reason for its rejection or "".

    Unless `each_alone`, intervals are wider if the input has moved as a whole. With `advise`, a note then says
    what to do.
    """
    x: Any = None
    problems = samples.problems
    if np.count_nonzero(problems == ""):
        x, problems = model.inputs.prepare(samples)
    good = problems == ""
    count = np.count_nonzero(good)
    with np.errstate(all="ignore"):
        if not count:
            return _with_unreadable(model.assess(model.inputs.example()), good), problems.copy()
        x = x if count == len(good) else x[good]
        found = _assess(model, x)
        features = x if found.features is None else found.features
        found.features = None
        if not each_alone:
            found = model.trust.with_file(found, features, samples.ids[good], model.panel)
    reasons = problems.copy()
    faulty = 0
    if np.count_nonzero(found.verdict):
        reasons[good], faulty = _reasons(model, found, x)
    if advise and found.widened is not None and int(found.widened[0]) == Widened.FILE and faulty < count / 2:
        note(_advice(model, samples.source, x[found.verdict != Verdict.UNREADABLE]))
    return found if count == len(good) else _with_unreadable(found, good), reasons


def _assess(model: Model, x: Any) -> Assessment:
    if len(x) <= _BLOCK_ROWS:
        return model.assess(x)
    return join_rows([model.assess(x[rows]) for rows in track(row_blocks(len(x), _BLOCK_ROWS), "Predicting")])


def _with_unreadable(found: Assessment, good: np.ndarray) -> Assessment:
    """The rows of `found` in the good places, and blank rows between them."""
    blanks = {
        name: np.full_like(rows[:1], np.nan if rows.dtype.kind == "f" else 0)
        for name, rows in vars(found).items()
        if rows is not None
    }
    blank = replace(found, **blanks | {"verdict": np.array([Verdict.UNREADABLE])})
    return join_rows([found, blank], np.where(good, np.cumsum(good) - 1, -1))


def _reasons(model: Model, found: Assessment, x: Any) -> tuple[np.ndarray, int]:
    """Each row's reason, and how many of them name a fault."""
    causes = np.full(len(x), "", dtype=object)
    rejected = found.verdict != Verdict.ACCEPTED
    inputs, trust = model.inputs, model.trust
    if isinstance(inputs, SpectralInput):
        causes[rejected] = diagnose(x[rejected], trust.novelty, inputs.signal)
    elif (
        trust.capture is not None and (bad := np.isin(found.verdict, (Verdict.LIGHT, Verdict.REGISTER))).any()
    ):
        causes[bad] = trust.capture.diagnose(x[bad])
    texts = reason_texts(trust, inputs.kind == "spectra")
    reasons = np.where(causes == "", texts[found.verdict], causes)
    if model.classes and isinstance(inputs, SpectralInput):  # "none of these" is an answer, so it comes first
        foreign = (np.asarray(found.doubt) > 1) & (found.verdict != Verdict.UNREADABLE)
        reasons[foreign] = trust.doubt_reason + np.where(causes == "", "", ". It " + causes)[foreign]
    return reasons, int(np.sum(causes != ""))


def _advice(model: Model, source: str, x: Any) -> str:
    if not isinstance(model.inputs, SpectralInput):
        return (
            f"{source} differs from the training photos as a whole, as after a change of camera, light or menu. "
            "Its intervals are wider. Add such photos to the training set."
        )
    where = how_they_differ(x, model.inputs.axis, model.trust.novelty)
    return (
        f"{source} differs from the training scans as a whole{where}, as after a change of food, season or "
        "instrument. Its intervals are wider. To narrow them, pick samples "
        f"for the lab with {command('suggest')}, and then run {command('transfer')}."
    )


def table(
    model: Model,
    ids: np.ndarray,
    found: Assessment,
    reasons: np.ndarray,
    show_rejected: bool,
    diagnostics: bool,
) -> pd.DataFrame:
    """The rows that `predict` gives."""
    answer = disclose(found, show_rejected)
    spectral = model.inputs.kind == "spectra"
    columns: dict[str, Any] = {"id": ids}
    for i, name in enumerate(model.panel.names):
        columns[name] = answer["value"][:, i]
        columns[f"{name}_low"] = answer["low"][:, i]
        columns[f"{name}_high"] = answer["high"][:, i]
    if "label" in answer:
        columns["label"] = np.array([*model.classes, None], dtype=object)[answer["label"]]
    columns |= {
        name: answer[name] for name in ("confidence", "uncertainty", "energy_mismatch") if name in answer
    }
    if diagnostics:
        columns |= _diagnostics(model, found)
    if "widened" in answer:
        columns["widened"] = widening_texts(spectral)[answer["widened"]]
    columns["basis"] = np.full(len(ids), model.panel.basis.text, dtype=object)
    columns["accepted"] = answer["accepted"]
    withheld = why_withheld(found, model.trust, model.panel.names, spectral)
    columns["reason"] = np.where(answer["accepted"], withheld, reasons)
    return quick_frame(columns)


def _diagnostics(model: Model, found: Assessment) -> dict[str, np.ndarray]:
    """Each distance over the one past which a row is rejected."""
    if taken := [name for name in _DIAGNOSTICS if name in model.panel.names]:
        raise InputError(f"{option('diagnostics')} would replace the model's own target {listing(taken)}.")
    distances = found.novelty[:, :DISTANCES] / model.trust.reach
    distances[~np.isfinite(distances)] = np.nan
    return {name: distances[:, i] for name, i in _DIAGNOSTICS.items()}
