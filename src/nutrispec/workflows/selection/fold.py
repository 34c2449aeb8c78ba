"""One outer fold of `select`: search on its training rows, and answer for its test rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.imaging import fit_band_ridge, measure_channels
from nutrispec.imaging.translator import score_translator
from nutrispec.method import Estimate, Fit, Task
from nutrispec.model import (
    Plan,
    SpectralInput,
    find_method,
    fit_model,
    kind_of,
    make_settings,
    train_fold_translator,
)
from nutrispec.numerics import Subset, floating_search, group_blocks
from nutrispec.samples import Captures, References, Samples, Spectra
from nutrispec.spectral import Leds, fit_quadratic
from nutrispec.trust import screen
from nutrispec.workflows.selection.scores import Losses


@dataclass(frozen=True, eq=False)
class Search:
    plan: Plan
    candidates: tuple[float, ...]  # nm
    count: int
    predicted: bool
    retrain: bool  # the search itself uses the method
    by_method: bool  # for images: the method scores the chosen sets
    leds: Leds  # for spectra


@dataclass(frozen=True, eq=False)
class FoldChoice:
    subsets: list[Subset]  # of each size from 1
    estimates: list[Estimate]  # for the test rows: the baseline, and then each subset
    quality: pd.DataFrame | None = None  # PSNR and SSIM of each predicted candidate, on the test rows


@dataclass(frozen=True, eq=False)
class _Refitted:
    """Fits anew for each subset. `narrow` gives the rows with only those bands."""

    task: Task
    fit: Callable[[Task], Fit]
    narrow: Callable[[Any, Subset], Any]

    def _fit(self, subset: Subset) -> Fit:
        axis = None if self.task.axis is None else self.task.axis[list(subset)]
        return self.fit(replace(self.task, x=self.narrow(self.task.x, subset), axis=axis))

    def held_out(self, subset: Subset) -> Estimate:
        return self._fit(subset).held_out

    def estimates(self, x: Any, subsets: list[Subset]) -> list[Estimate]:
        return [self._fit(subset).predictor.estimate(self.narrow(x, subset)) for subset in subsets]


def search_fold(job: tuple[Search, Samples, References, Samples]) -> FoldChoice:
    """With no test rows, there are only the subsets."""
    search, training, references, test = job
    task = _task(training, references, search.plan.seed)
    if isinstance(test, Spectra):
        return _search_wavelengths(search, task, references, test)
    assert isinstance(test, Captures)
    return _search_bands(search, task, references, test)


def quick_choices(
    captures: Captures, references: References, goals: list[str], count: int, seed: int
) -> dict[str, list[tuple[float, ...]]]:
    """For each goal, a target or "label": the quick model's best sets of 1 to `count` bands, in nm."""
    held_out = cache(_by_statistics(_task(captures, references, seed)).held_out)
    losses = Losses(references, relative=True)

    def best(goal: str) -> list[Subset]:
        return floating_search(len(captures.bands), count, lambda one: losses.of_target(held_out(one), goal))

    return {goal: [tuple(captures.bands[at] for at in subset) for subset in best(goal)] for goal in goals}


def _task(training: Samples, references: References, seed: int) -> Task:
    return Task(
        x=training,
        y=references.values,
        targets=references.panel.targets,
        groups=references.groups,
        energy=references.panel.energy,
        labels=references.labels,
        classes=references.classes,
        seed=seed,
    )


def _method(samples: Samples, plan: Plan) -> Callable[[Task], Fit]:
    method = find_method(kind_of(samples), plan.method)
    return partial(method.fit, settings=make_settings(method, plan.options))


def _best(
    search: Search, held_out: Callable[[Subset], Estimate], losses: Losses, thorough: bool = False
) -> list[Subset]:
    return floating_search(
        len(search.candidates), search.count, lambda subset: losses.overall(held_out(subset)), thorough
    )


def _search_wavelengths(search: Search, task: Task, references: References, test: Spectra) -> FoldChoice:
    training = task.x
    centres = np.array(search.candidates)
    inputs = SpectralInput.of(training, search.plan.ranges)
    read = partial(search.leds.read, axis=inputs.axis, signal=inputs.signal, centres=centres)
    screened = screen(
        replace(task, x=inputs.prepare(training)[0], axis=inputs.axis), references.panel, inputs.signal
    )
    task = replace(screened.task, x=read(screened.task.x, seed=[task.seed, 0]), axis=centres)
    quick = partial(fit_quadratic, folds=group_blocks(task.folds()))
    fit = _method(training, search.plan) if search.retrain else quick
    models = _Refitted(task, fit, lambda x, subset: x[:, list(subset)])
    losses = Losses(replace(references[screened.rows], values=task.y), relative=False)
    subsets = _best(search, models.held_out, losses, thorough=not search.retrain)
    if not len(test):
        return FoldChoice(subsets, [])
    x = inputs.prepare(test)[0]
    whole = fit_model(training, references, search.plan).predictor.estimate(x)
    return FoldChoice(subsets, [whole, *models.estimates(read(x, seed=[task.seed, 1]), subsets)])


def _search_bands(search: Search, task: Task, references: References, test: Captures) -> FoldChoice:
    plan = search.plan
    training = task.x
    quality = None
    if search.predicted:
        translator = plan.translator
        if translator is None:
            paired = replace(training, bands=search.candidates)
            translator = train_fold_translator(paired, task.groups, plan.seed, plan.options)
        if len(test) and set(translator.bands) <= set(test.bands):
            quality = score_translator(translator, test).set_index("band").loc[list(search.candidates)]
        training = translator.apply(training)
        test = translator.apply(test)
    task = replace(task, x=replace(training, bands=search.candidates))
    test = replace(test, bands=search.candidates)
    models = _by_method(task, plan) if search.retrain else _by_statistics(task)
    subsets = _best(search, models.held_out, Losses(references, relative=True))
    if not len(test):
        return FoldChoice(subsets, [])
    if search.by_method:
        return FoldChoice(subsets, _by_method(task, plan).estimates(test, [(), *subsets]), quality)
    return FoldChoice(subsets, models.estimates(measure_channels(test), [(), *subsets]), quality)


def _by_method(task: Task, plan: Plan) -> _Refitted:
    return _Refitted(
        task, _method(task.x, plan), lambda x, subset: replace(x, bands=tuple(x.bands[i] for i in subset))
    )


def _by_statistics(task: Task) -> _Refitted:
    measured = replace(task, x=measure_channels(task.x))
    return _Refitted(measured, partial(fit_band_ridge, folds=group_blocks(task.folds())), _statistics_of)


def _statistics_of(x: np.ndarray, subset: Subset) -> np.ndarray:
    return x[:, [0, 1, 2, *(3 + band for band in subset)]]
