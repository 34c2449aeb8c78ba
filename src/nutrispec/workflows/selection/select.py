"""Which few LEDs are worth fitting: bands of images, real or predicted, or wavelengths of spectra."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.imaging.translator.predictor import Translator
from nutrispec.method.contract import Estimate
from nutrispec.model.plan import Plan, kind_of, read_training_data
from nutrispec.model.registry import check_options, find_method
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.parallel import parallel_map
from nutrispec.progress import note
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References
from nutrispec.samples.spectra import Spectra
from nutrispec.spectral.leds import Leds, candidate_centres, is_measured
from nutrispec.storage.archive import load_part
from nutrispec.workflows.evaluation.evaluate import Split, make_splits
from nutrispec.workflows.selection.fold import FoldChoice, Search, search_fold
from nutrispec.workflows.selection.scores import Losses

MOST_BANDS = 40
RGB, FULL = "RGB only", "full spectrum"


@dataclass(frozen=True, eq=False)
class Selection:
    table: pd.DataFrame  # the baseline, and then one row for each count
    chosen: list[tuple[float, ...]]  # nm, for each count from 1, chosen on all rows
    by_fold: dict[str, list[tuple[float, ...]]]  # the same, from each outer fold's training rows
    candidates: tuple[float, ...]
    measures: tuple[str, ...]  # the table's columns that are scores
    remarks: tuple[str, ...]

    @property
    def correlations(self) -> pd.DataFrame:
        """Pearson's r of the count, PSNR and SSIM with each score, over the counts. It takes three counts."""
        rows, columns = (
            self.table.iloc[1:],
            [name for name in ("count", "psnr", "ssim") if name in self.table],
        )
        found = (
            rows[[*columns, *self.measures]]
            .astype(float)
            .corr(min_periods=3)
            .loc[columns, list(self.measures)]
        )
        return found.dropna(how="all").rename_axis("correlation_with").reset_index()


def select(
    data: Any,
    *,
    count: int,
    predicted: bool = False,
    retrain: bool = False,
    bandwidth: float | None = None,
    noise: float | None = None,
    method: str | None = None,
    fold_column: str | None = None,
    folds: int | None = None,
    **choices: Any,
) -> Selection:
    """The best sets of 1 to `count` bands. Each outer fold makes its own choice, and is scored on that.

    The search uses a quick model, or with `retrain` the method. For images, naming a `method` has it score the
    chosen sets; for spectra, it reads the full spectrum. `bands` lists the candidates, in nm.
    The other keywords are those of `train`.
    """
    plan = Plan(**choices)
    if not 1 <= count <= MOST_BANDS:
        raise InputError(f"--count must be from 1 to {MOST_BANDS}; found {count}.")
    samples, references = read_training_data(data, plan)
    spectral = isinstance(samples, Spectra)
    plan = replace(plan, method=method or ("auto" if spectral else "cnn"))
    check_options([find_method(kind_of(samples), plan.method)], plan.options)
    splits, remarks = make_splits(samples, references, fold_column, folds or 5, plan.seed)
    leds = {name: value for name, value in (("bandwidth", bandwidth), ("noise", noise)) if value is not None}
    predicted, by_method = predicted or plan.translator is not None, retrain or method is not None
    search = Search(plan, (), count, predicted, retrain, by_method, Leds(**leds))
    if isinstance(samples, Spectra):
        search = _among_wavelengths(search, samples)
    elif leds:
        raise InputError(f"--bandwidth and --noise are for spectra, but {samples.source} holds images.")
    else:
        assert isinstance(samples, Captures)
        search = _among_bands(search, samples, splits)
    if count > len(search.candidates):
        raise InputError(f"--count is {count}, but there are only {len(search.candidates)} candidates.")
    note(description := _description(search, spectral))

    jobs = [(search, samples[s.train], references[s.train], samples[s.test]) for s in splits]
    *tested, final = parallel_map(
        search_fold, [*jobs, (search, samples, references, samples[:0])], "Selecting"
    )
    chosen, *by_fold = ([tuple(search.candidates[i] for i in s) for s in f.subsets] for f in (final, *tested))
    rows = np.concatenate([np.flatnonzero(split.test) for split in splits])
    table, measures = _table(tested, references[rows], spectral, plan.seed)
    whole = len(SpectralInput.of(samples, plan.ranges).axis) if isinstance(samples, Spectra) else 0
    table.insert(0, "count", [whole, *range(1, count + 1)])
    table.insert(
        1, "bands", [FULL if spectral else RGB, *(" ".join(f"{nm:g}" for nm in one) for one in chosen)]
    )
    named = {split.name: sets for split, sets in zip(splits, by_fold, strict=True)}
    return Selection(table, chosen, named, search.candidates, measures, (description, *remarks))


def _among_wavelengths(search: Search, spectra: Spectra) -> Search:
    if search.predicted:
        raise InputError(f"--predicted and --translator are for images, but {spectra.source} holds spectra.")
    axis, bandwidth = SpectralInput.of(spectra, search.plan.ranges).axis, search.leds.bandwidth
    if not 0 <= search.leds.noise < 1:
        raise InputError(f"--noise is a share of the reading, such as 0.001; found {search.leds.noise:g}.")
    if not 0 <= bandwidth < np.ptp(axis):
        raise InputError(
            f"--bandwidth must be from 0 to under the {np.ptp(axis):g} nm scanned; found {bandwidth:g}."
        )
    centres = (
        candidate_centres(axis, bandwidth) if search.plan.bands is None else np.unique(search.plan.bands)
    )
    if len(outside := centres[~is_measured(centres, axis, bandwidth)]):
        raise InputError(
            f"{spectra.source} covers {axis[0]:g}-{axis[-1]:g} nm, which does not hold an LED {bandwidth:g} nm wide "
            f"at {listing(f'{nm:g}' for nm in outside)} nm. Leave it out of --bands."
        )
    return replace(search, candidates=tuple(map(float, centres)))


def _among_bands(search: Search, captures: Captures, splits: list[Split]) -> Search:
    plan, translator = search.plan, search.plan.translator
    if translator is not None:
        translator = translator if isinstance(translator, Translator) else load_part(translator, Translator)
        if (seen := translator.has_seen(captures) & np.any([split.test for split in splits], axis=0)).any():
            raise InputError(
                f"The translator was trained on {seen.sum()} of the test photos (the first is "
                f"{captures.places[seen][0]}). Give --predicted in its place, so that each fold trains its own."
            )
    available = captures.bands if translator is None else translator.bands
    if not available:
        raise InputError(f"{captures.source} has only RGB images. Give a manifest with band_<nm> columns.")
    candidates = tuple(sorted(set(map(float, available if plan.bands is None else plan.bands))))
    if missing := [f"{nm:g}" for nm in candidates if nm not in available]:
        known = listing(f"{nm:g}" for nm in available)
        raise InputError(f"There is no band at {listing(missing)} nm. The bands are: {known}.")
    return replace(search, plan=replace(plan, translator=translator), candidates=candidates)


def _description(search: Search, spectral: bool) -> str:
    number, method = len(search.candidates), search.plan.method
    if spectral:
        return (
            f"{number} simulated LEDs, {search.leds.bandwidth:g} nm wide with {100 * search.leds.noise:g}% noise, "
            f"read by {method if search.retrain else 'quadratic ridge regression'}, against {method} on the "
            "full spectrum. Real LEDs also drift, so expect larger errors."
        )
    bands = f"{number} {'predicted' if search.predicted else 'real'} bands beside RGB"
    if search.retrain:
        return f"{bands}, chosen and scored by {method}, trained anew for each set."
    scored = (
        f" and scored by {method}."
        if search.by_method
        else ". The scores are its own: --method cnn gives a network's."
    )
    return f"{bands}, chosen by a quick model of band statistics{scored}"


def _table(
    tested: list[FoldChoice], references: References, spectral: bool, seed: int
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The scores of the pooled test rows, and the names of the measures."""
    pooled = [_pool(parts) for parts in zip(*(found.estimates for found in tested), strict=True)]
    losses = Losses(references, relative=not spectral)
    table = pd.DataFrame([losses.row(estimate, pooled[0], seed) for estimate in pooled])
    measures = tuple(name for name in table.columns if name in ("accuracy", *losses.names))
    qualities = [
        [found.quality.iloc[list(subset)].mean() for subset in found.subsets]
        for found in tested
        if found.quality is not None
    ]
    if qualities:
        means = np.average(qualities, axis=0, weights=[len(found.estimates[0].value) for found in tested])
        table.loc[1:, ["psnr", "ssim"]] = means
    return table, measures


def _pool(parts: tuple[Estimate, ...]) -> Estimate:
    value = np.concatenate([part.value for part in parts])
    logits = None if parts[0].logits is None else np.concatenate([np.asarray(part.logits) for part in parts])
    return Estimate(value, np.ones_like(value), logits)
