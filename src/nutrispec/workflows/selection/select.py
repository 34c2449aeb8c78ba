"""Which few LEDs are worth fitting: bands of images, real or predicted, or wavelengths of spectra."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.imaging.translator import Translator
from nutrispec.model import (
    NETWORKS,
    Plan,
    SpectralInput,
    check_options,
    choose_bands,
    find_method,
    kind_of,
    read_training_data,
)
from nutrispec.numerics import join_rows
from nutrispec.outputs import notebook_html
from nutrispec.parallel import parallel_map
from nutrispec.progress import note
from nutrispec.readers import Wavelengths
from nutrispec.samples import Captures, References, Samples, Spectra
from nutrispec.spectral import Leds, candidate_centres, is_measured
from nutrispec.wording import option
from nutrispec.workflows.evaluation import check_unseen, make_splits
from nutrispec.workflows.fold_column import Split
from nutrispec.workflows.selection.fold import FoldChoice, Search, search_fold
from nutrispec.workflows.selection.scores import Losses, correlations

if TYPE_CHECKING:
    from nutrispec.model import Data, Table

MOST_BANDS = 40  # the search grows with the square of the count, and no rig has more LEDs
RGB = "RGB only"
FULL = "full spectrum"
_FOLDS = 5  # as in `evaluate`


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """The best sets of bands or LEDs of each size, from `select`.

    Attributes
    ----------
    table : DataFrame
        The baseline, and then one row for each count, with its bands and its scores on the test folds.
    chosen : list of tuple of float
        For each count from 1, the wavelengths in nm that were chosen on all rows.
    by_fold : dict
        The same for each outer fold, chosen on its training rows.
    candidates : tuple of float
        The wavelengths that the search chose among.
    measures : tuple of str
        The columns of `table` that are scores.
    remarks : tuple of str
        Sentences on the set-up and the folds.
    """

    table: pd.DataFrame
    chosen: list[tuple[float, ...]]
    by_fold: dict[str, list[tuple[float, ...]]]
    candidates: tuple[float, ...]
    measures: tuple[str, ...]
    remarks: tuple[str, ...]

    def __repr__(self) -> str:
        best = listing(f"{nm:g}" for nm in self.chosen[-1])
        return f"<Selection of {len(self.chosen[-1])} from {len(self.candidates)} candidates: {best} nm>"

    def _repr_html_(self) -> str:
        return notebook_html(self.remarks[0], self.table)

    @property
    def correlations(self) -> pd.DataFrame:
        """Pearson's r of the count, PSNR and SSIM with each score. `over` says which rows it rests on."""
        return correlations(self.table, self.measures, with_rgb=self.table["bands"][0] == RGB)


def select(
    data: Data,
    *,
    count: int,
    bands: Sequence[float] | None = None,
    predicted: bool = False,
    translator: Translator | str | Path | None = None,
    retrain: bool = False,
    bandwidth: float | None = None,
    noise: float | None = None,
    method: str | None = None,
    fold_column: str | None = None,
    folds: int | None = None,
    targets: Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    nutrients: Mapping[str, str | float] | None = None,
    basis: str | None = None,
    carbohydrate: str | None = None,
    coverage: float = 0.9,
    seed: int = 0,
    ranges: Sequence[tuple[float, float]] = (),
    exclude: Sequence[str] = (),
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: Table | None = None,
    white: Data | None = None,
    dark: Data | None = None,
    flat: Data | None = None,
    register: bool = False,
    options: Mapping[str, Any] | None = None,
) -> Selection:
    """Find the best sets of 1 to `count` bands of images, or of LEDs for spectra.

    Each outer fold makes its own choice and is scored on that, so the scores include the risk of a poor choice.

    Parameters
    ----------
    data : path, list of paths, DataFrame or samples
        Spectra or images with lab values or labels, as for `train`.
    count : int
        The size of the largest set, from 1 to 40.
    bands : sequence of float, optional
        The candidates, in nm. By default all bands of images, or about three LEDs to a bandwidth for spectra.
    predicted : bool, default False
        For images: choose among bands predicted from RGB. Each fold trains its own translator.
    translator : Translator, str or Path, optional
        Predict the bands with this one instead. It is refused if it was trained on a test photo.
    retrain : bool, default False
        Train `method` anew for each set that the search tries, in place of a quick ridge model. This is slow.
    bandwidth : float, default 30
        For spectra: each LED's full width at half power, in nm. 0 takes single wavelengths.
    noise : float, default 0.0001
        For spectra: the relative standard deviation of a reading.
    method : str, optional
        For images, the method that scores the chosen sets; without it, the quick model does, or "cnn" with
        `retrain`. For spectra, the method that reads the full spectrum, "auto" by default.
    fold_column : str, optional
        A column that names each row's test fold, or "train".
    folds : int, default 5
        The number of outer folds, where there is no `fold_column`.
    targets, label, group, batch, nutrients, basis, carbohydrate
        What to learn, and which rows belong together, as for `train`. The search serves all targets and the label.
    ranges, exclude, signal, x_unit, wavelengths, references, white, dark, flat, register
        How to read the data, as for `train`.
    coverage, seed, options
        As for `train`. The options are those of `method`.

    Returns
    -------
    Selection

    Raises
    ------
    InputError
        If the data cannot be read, or a setting does not suit it.
    """
    if not (isinstance(count, Integral) and 1 <= count <= MOST_BANDS):
        raise InputError(f"{option('count')} must be a whole number from 1 to {MOST_BANDS}; found {count!r}.")
    plan = Plan.of(locals())
    samples, lab_values = read_training_data(data, plan)
    spectral = isinstance(samples, Spectra)
    plan = replace(plan, method=method or ("auto" if spectral else "cnn"))
    check_options([find_method(kind_of(samples), plan.method)], plan.options)
    splits, remarks = make_splits(
        samples, lab_values, fold_column, _FOLDS if folds is None else folds, plan.seed
    )
    for remark in remarks:
        note(remark)
    leds = {name: value for name, value in (("bandwidth", bandwidth), ("noise", noise)) if value is not None}
    search = Search(
        plan,
        candidates=(),
        count=count,
        predicted=predicted or translator is not None,
        retrain=retrain,
        by_method=retrain or method is not None,
        leds=Leds(**leds),
    )
    if isinstance(samples, Spectra):
        search = _among_wavelengths(search, samples)
    elif leds:
        raise InputError(f"{option(next(iter(leds)))} is for spectra, but {samples.source} holds images.")
    else:
        assert isinstance(samples, Captures)
        search = _among_bands(search, samples, splits)
    if count > len(search.candidates):
        raise InputError(
            f"{option('count')} is {count}, but there are only {len(search.candidates)} candidates."
        )
    note(description := _description(search, spectral))
    if (search.by_method or spectral) and plan.method in NETWORKS:
        note(luck := f"The intervals leave out the luck of training: repeat with another {option('seed')}.")
        remarks = (*remarks, luck)
    return _run(search, samples, lab_values, splits, (description, *remarks))


def _run(
    search: Search, samples: Samples, references: References, splits: list[Split], remarks: tuple[str, ...]
) -> Selection:
    jobs = [(search, samples[split.train], references[split.train], samples[split.test]) for split in splits]
    jobs.append((search, samples, references, samples[:0]))
    *tested, final = parallel_map(search_fold, jobs, "Selecting")

    def in_nm(choice: FoldChoice) -> list[tuple[float, ...]]:
        return [tuple(search.candidates[at] for at in subset) for subset in choice.subsets]

    spectral = isinstance(samples, Spectra)
    rows = np.concatenate([np.flatnonzero(split.test) for split in splits])
    table, measures = _table(tested, references[rows], spectral, search.plan.seed)
    chosen = in_nm(final)
    whole = len(SpectralInput.of(samples, search.plan.ranges).axis) if isinstance(samples, Spectra) else 0
    names = [" ".join(f"{nm:g}" for nm in one) for one in chosen]
    table.insert(0, "count", [whole, *range(1, search.count + 1)])
    table.insert(1, "bands", [FULL if spectral else RGB, *names])
    by_fold = {split.name: in_nm(choice) for split, choice in zip(splits, tested, strict=True)}
    return Selection(table, chosen, by_fold, search.candidates, measures, remarks)


def _among_wavelengths(search: Search, spectra: Spectra) -> Search:
    if search.predicted:
        given = option("predicted" if search.plan.translator is None else "translator")
        raise InputError(f"{given} is for images, but {spectra.source} holds spectra.")
    if search.plan.label is not None:
        raise InputError(
            f"Wavelengths are chosen for quantities only. Give {option('targets')} and no label."
        )
    axis = SpectralInput.of(spectra, search.plan.ranges).axis
    bandwidth = search.leds.bandwidth
    if not 0 <= search.leds.noise < 1:
        raise InputError(
            f"{option('noise')} is a share of the reading, such as 0.001; found {search.leds.noise:g}."
        )
    if not 0 <= bandwidth < np.ptp(axis):
        raise InputError(
            f"{option('bandwidth')} must be from 0 to under the {np.ptp(axis):g} nm scanned; found {bandwidth:g}."
        )
    centres = (
        candidate_centres(axis, bandwidth) if search.plan.bands is None else np.unique(search.plan.bands)
    )
    if len(outside := centres[~is_measured(centres, axis, bandwidth)]):
        raise InputError(
            f"{spectra.source} covers {axis[0]:g}-{axis[-1]:g} nm, which does not hold an LED {bandwidth:g} nm wide "
            f"at {listing(f'{nm:g}' for nm in outside)} nm. Leave it out of {option('bands')}."
        )
    return replace(search, candidates=tuple(map(float, centres)))


def _among_bands(search: Search, captures: Captures, splits: list[Split]) -> Search:
    if not captures.bands and search.plan.translator is None:
        raise InputError(f"{captures.source} has only RGB images. Give a manifest with band_<nm> columns.")
    bands, translator = choose_bands(captures, search.plan.bands, search.plan.translator)
    if translator is not None:
        check_unseen(translator, captures, splits, f"Give {option('predicted', True)} in its place")
    return replace(
        search, plan=replace(search.plan, translator=translator), candidates=tuple(sorted(set(bands)))
    )


def _description(search: Search, spectral: bool) -> str:
    number = len(search.candidates)
    method = search.plan.method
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
        else f". The scores are its own: {option('method', 'cnn')} gives a network's."
    )
    return f"{bands}, chosen by a quick model of band statistics{scored}"


def _table(
    tested: list[FoldChoice], references: References, spectral: bool, seed: int
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The scores of the pooled test rows, and the names of the measures."""
    pooled = [join_rows(parts) for parts in zip(*(found.estimates for found in tested), strict=True)]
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
