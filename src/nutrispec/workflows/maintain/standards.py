"""The samples of a transfer: the new instrument's scans, and what each should be predicted as."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, SpectralInput, read_samples
from nutrispec.numerics import group_count
from nutrispec.progress import note
from nutrispec.readers import ReadOptions
from nutrispec.samples import Spectra, find_groups
from nutrispec.spectral import is_measured
from nutrispec.spectral.transfer import resampling
from nutrispec.wording import command, option
from nutrispec.workflows.maintain.lab_columns import find_lab_values, no_lab_values, refuse_other_unit

FEWEST_SAMPLES = 5
MOST_SAMPLES = 1000
_LEAST_OVERLAP = 0.5
_FAULTY = 8.0  # times the median residual
_GROSS = 8.0  # robust standard deviations


@dataclass(frozen=True, eq=False)
class TransferSamples:
    inputs: SpectralInput  # of the new instrument
    x: np.ndarray
    y: np.ndarray  # lab values, or else the old model's answers for the old instrument's scans
    borrowed: bool  # some of `y` are such answers
    old_scans: np.ndarray | None  # each row's sample on the old instrument, NaN where it was not scanned
    groups: np.ndarray
    grouping: str


def read_transfer_samples(
    old: Model,
    data: Any,
    source: Any,
    references: Any,
    targets: Mapping[str, str] | None,
    group: str | None,
    options: ReadOptions,
) -> TransferSamples:
    scans = _comparable(old, read_samples(data, options, references))
    y, columns = find_lab_values(old.panel, scans, targets)
    rough = old.predictor.estimate(_roughly_moved(old, scans)).value
    refuse_other_unit(old.panel, y, rough)
    old_scans, borrowed = None, np.zeros(y.shape, dtype=bool)
    if source is not None:
        old_scans, answers = _on_old_instrument(old, scans, read_samples(source), group)
        borrowed = np.isnan(y) & np.isfinite(answers)
        y = old.panel.with_computed_energy(np.where(borrowed, answers, y))
    elif not np.isfinite(y).any():
        advice = f", or give the same samples on the old instrument with {option('source')}"
        raise no_lab_values(scans, old.panel.names, advice)
    groups, grouping = find_groups(scans, group, columns)
    kept = np.isfinite(y).any(axis=1)
    if (slips := mixed_up(old, rough - y)).any():
        note(f"Left out, as its scan is far from its lab value or its pair: {listing(scans.ids[slips])}.")
        kept &= ~slips
    count = group_count(groups[kept])
    if not FEWEST_SAMPLES <= count <= MOST_SAMPLES:
        raise InputError(
            f"{scans.source} has {count} usable samples (by {grouping}). A transfer takes from {FEWEST_SAMPLES} to "
            f"{MOST_SAMPLES:,}, and 15 to 30 are usual. With hundreds, train a new model."
        )
    if (
        old_scans is not None
        and (pairs := len(np.unique(groups[kept & np.isfinite(old_scans[:, 0])]))) < FEWEST_SAMPLES
    ):
        raise InputError(
            f"{scans.source}: {pairs} samples are on both instruments, and {FEWEST_SAMPLES} are needed."
        )
    note(f"Transferring with {kept.sum()} scans of {count} samples, by {grouping}.")
    y[:, [group_count(groups[kept & known]) < FEWEST_SAMPLES for known in np.isfinite(y).T]] = np.nan
    old_scans = None if old_scans is None else old_scans[kept]
    return TransferSamples(
        SpectralInput.of(scans),
        scans.values[kept],
        y[kept],
        bool(borrowed.any()),
        old_scans,
        groups[kept],
        grouping,
    )


def _comparable(old: Model, samples: Any) -> Spectra:
    """The sound scans, in the old model's signal kind, on those of their own bands that it has a use for."""
    if not isinstance(samples, Spectra):
        raise InputError(f"{samples.source} holds images, but this model takes spectra.")
    assert isinstance(old.inputs, SpectralInput)
    axis, wanted = samples.axis, old.inputs.axis
    overlap = is_measured(wanted, axis, 0).mean()
    covers = f"{samples.source} covers {overlap:.0%} of the model's {wanted[0]:g}-{wanted[-1]:g} nm"
    if overlap < _LEAST_OVERLAP:
        raise InputError(
            f"{covers}. Check {option('x_unit')}, or train the model again with {option('ranges')} on the part "
            "that both scan."
        )
    if overlap < 1:
        note(f"{covers}. A model trained with {option('ranges')} on the shared part would transfer better.")
    bands = np.union1d(np.flatnonzero(is_measured(axis, wanted, 0)), resampling(axis, wanted).neighbours)
    scans = replace(samples, values=samples.values[:, bands], axis=axis[bands]).as_signal(old.inputs.signal)
    if scans.signal == "unknown":
        scans = replace(scans, signal=old.inputs.signal)
    sound = (scans.problems == "") & (np.ptp(scans.values, axis=1) > 0)
    if not sound.any():
        raise InputError(
            f"{scans.source} has no usable scan. Check it with {command('inspect')}, and check {option('signal')}."
        )
    residuals = old.trust.novelty.scores(_roughly_moved(old, scans[sound]))[:, 0]
    sound[sound] = residuals <= max(_FAULTY * np.median(residuals), 3)
    if not sound.all():
        note(f"Left out scans that are unreadable or unlike all others: {listing(scans.ids[~sound])}.")
    return scans[sound]


def _roughly_moved(old: Model, scans: Spectra) -> np.ndarray:
    """Onto the old instrument, in a way that a few bad scans cannot steer."""
    assert isinstance(old.inputs, SpectralInput)
    mapped = resampling(scans.axis, old.inputs.axis)(scans.values)
    return mapped - np.median(mapped, axis=0) + old.trust.novelty.centre


def mixed_up(old: Model, errors: np.ndarray) -> np.ndarray:
    """Rows whose error is gross beside both the others' and the model's own: a swapped label or a typing slip."""
    table = pd.DataFrame(errors)
    sizes = (table - table.median()).abs()
    own = [old.validation.scores(name).rmse for name in old.panel.names]
    return (sizes > _GROSS * np.maximum(1.48 * sizes.median(), own)).any(axis=1).to_numpy()


def _on_old_instrument(
    old: Model, scans: Spectra, source: Any, group: str | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each new scan, the mean of its sample's accepted old scans, and of the model's answers for them."""
    keys, old_keys = (
        pd.Index(one.ids if group is None else one.column(group)).str.casefold() for one in (scans, source)
    )
    shared = old_keys.isin(keys) & (old_keys != "")
    if not shared.any():
        raise InputError(
            f"{scans.source} ({listing(keys, 3)}) and {source.source} ({listing(old_keys, 3)}) share no sample. "
            f"Give a sample the same id on both instruments, or name a shared column with {option('group')}."
        )
    assessment, reasons = old.judge(source := source[shared])
    if (accepted := reasons == "").mean() < 0.25:
        raise InputError(
            f"The model rejects {(~accepted).sum()} of the {len(source)} scans in {source.source}. "
            f"{option('source')} takes the scans of the instrument that it was trained on."
        )
    x = old.inputs.prepare(source[accepted])[0]
    means = (
        pd.DataFrame(rows).groupby(old_keys[shared][accepted]).mean().reindex(keys).to_numpy()
        for rows in (x, assessment.value[accepted])
    )
    old_scans, answers = means
    answers = np.where(old.trust.useful, answers, np.nan)
    if len(alone := pd.unique(scans.ids[np.isnan(old_scans[:, 0])])):
        note(f"No accepted scan in {source.source}, so used only with lab values: id {listing(alone)}.")
    return old_scans, answers
