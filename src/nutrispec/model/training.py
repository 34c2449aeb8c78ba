"""From samples and references to a calibrated model."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.method.contract import Fit, Task
from nutrispec.method.nesting import with_nested_errors
from nutrispec.model.image_input import ImageInput
from nutrispec.model.model import Model
from nutrispec.model.performance import Performance, Scores
from nutrispec.model.plan import Plan, kind_of, read_training_data
from nutrispec.model.record import Outcome, TrainingRecord
from nutrispec.model.registry import check_options, find_method, make_settings
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.model.translators import choose_bands
from nutrispec.numerics.groups import group_count
from nutrispec.numerics.metrics import rmse
from nutrispec.outputs import records
from nutrispec.parallel import threads_for
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References
from nutrispec.samples.spectra import Spectra
from nutrispec.samples.targets import energy_lacks
from nutrispec.trust.batches import for_next_batch, leave_out_batches
from nutrispec.trust.calibration import calibrate
from nutrispec.trust.intervals import groups_needed
from nutrispec.trust.novelty import Novelty
from nutrispec.trust.screening import screened_fit
from nutrispec.trust.verdict import Assessment
from nutrispec.wording import option

if TYPE_CHECKING:
    from pathlib import Path

    from nutrispec.imaging.translator.predictor import Translator
    from nutrispec.model.data import Data, Table
    from nutrispec.readers.options import Wavelengths


def train(
    data: Data,
    *,
    method: str = "auto",
    targets: str | Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    batch: str | None = None,
    nutrients: Mapping[str, str | float] | None = None,
    basis: str | None = None,
    carbohydrate: str | None = None,
    coverage: float = 0.9,
    seed: int = 0,
    ranges: Sequence[tuple[float, float]] = (),
    exclude: str | Sequence[str] = (),
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
    references: Table | None = None,
    bands: Sequence[float] | None = None,
    translator: Translator | str | Path | None = None,
    options: Mapping[str, Any] | None = None,
) -> Model:
    """Train a model on spectra or images, and calibrate its intervals and refusals.

    Parameters
    ----------
    data : path, list of paths, DataFrame, Spectra or Captures
        Spectra with lab values, or a manifest or folder of images.
    method : str, default "auto"
        How to estimate: see the page on methods.
    targets : str or sequence of str, optional
        The columns to predict. By default, every column that is named for a nutrient.
    label : str, optional
        A column of classes to learn.
    group : str, optional
        The column of physical samples. By default, replicates are found from the ids and the measurements.
    batch : str, optional
        The column of days, lots or instruments, so that intervals hold for the next one. By default it is
        found by its name; "none" uses no batches.
    nutrients : mapping of str to str or float, optional
        The column of a nutrient, or its constant amount in grams, such as ``{"carbohydrate": 0}``.
    basis : {"as-is", "dry", "portion"}, optional
        What the amounts are per, where the column names do not say.
    carbohydrate : {"total", "available"}, optional
        Whether carbohydrate includes fibre (total) or not (available).
    coverage : float, default 0.9
        The share of lab values that the intervals should hold, from 0.5 to under 1.
    seed : int, default 0
        For folds and networks.
    ranges : sequence of (float, float), optional
        Use only these wavelengths, in nm.
    exclude : str or sequence of str, optional
        The ids of samples to leave out.
    signal, x_unit, wavelengths, references : optional
        How to read `data`, and a lab sheet to join to it: see `read`.
    bands : sequence of float, optional
        For images, the extra bands to use, in nm. By default all, and ``()`` for RGB alone.
    translator : Translator or path, optional
        Predicts those bands from RGB, so that the model needs only photos.
    options : mapping, optional
        The method's own settings, such as ``{"max_components": 10}``.

    Returns
    -------
    Model

    Raises
    ------
    InputError
        If the data cannot be used. The message gives the place and what to do.

    Examples
    --------
    >>> model = nutrispec.train("scans.csv", nutrients={"carbohydrate": 0})
    >>> model.save("model.nsm")
    """
    plan = Plan.of(locals())
    samples, references = read_training_data(data, plan)
    check_options([find_method(kind_of(samples), plan.method)], plan.options)
    model = fit_model(samples, references, plan)
    assert model.record is not None
    for action, rows in model.record.findings.groupby("action", sort=False):
        note(f"Doubtful, and {action}: {listing(rows.id.unique(), 30)}. The report says why.")
    translator = model.inputs.translator if isinstance(model.inputs, ImageInput) else None
    if (
        translator is not None
        and isinstance(samples, Captures)
        and (seen := translator.has_seen(samples).sum())
    ):
        note(f"The translator was trained on {seen} of these photos, so the held-out scores can flatter.")
    if model.withheld:
        note(f"No better than the mean out of fold, so withheld from predictions: {listing(model.withheld)}.")
    return model


def fit_model(samples: Samples, references: References, plan: Plan) -> Model:
    """Screen, fit and calibrate. Everything is learned from these rows alone."""
    with threads_for(len(samples)):
        return _fit_model(samples, references, plan)


def _fit_model(samples: Samples, references: References, plan: Plan) -> Model:
    method = find_method(kind_of(samples), plan.method)
    settings = make_settings(method, plan.options)
    _check_enough(samples, references, plan.coverage)
    inputs = (
        SpectralInput.of(samples, plan.ranges)
        if isinstance(samples, Spectra)
        else ImageInput(*choose_bands(samples, plan.bands, plan.translator))
    )
    panel = references.panel
    task = Task(
        x=inputs.prepare(samples)[0],
        y=references.values,
        targets=panel.targets,
        groups=references.groups,
        energy=panel.energy,
        labels=references.labels,
        classes=references.classes,
        axis=inputs.axis if isinstance(inputs, SpectralInput) else None,
        seed=plan.seed,
        energy_lacks=energy_lacks(panel),
        vocabulary=inputs.vocabulary() if isinstance(inputs, ImageInput) else None,
    )
    signal = inputs.signal if isinstance(inputs, SpectralInput) else None
    screened, fit = screened_fit(
        task, panel, partial(method.fit, settings=settings), signal, references.exact
    )
    task = screened.task
    features = _features(fit, task)
    guard = screened.guard or Novelty.calibrate(features, task.folds(), task.groups)
    trusted = replace(references[screened.rows], values=task.y)
    _check_enough(samples, trusted, plan.coverage)
    if not (np.isfinite(fit.held_out.value).all() and np.isfinite(fit.held_out.spread).all()):
        raise InputError(
            f"Method '{plan.method}' diverged on {samples.source}. Try other options, or {option('method', 'auto')}."
        )

    fit = with_nested_errors(fit, task, partial(method.fit, settings=settings))
    calibration = calibrate(fit, task, trusted, features, *guard, plan.coverage)
    trust, evidence = calibration.trust, calibration.evidence
    if isinstance(inputs, ImageInput):
        check, capture = inputs.capture_check(task, fit.predictor)
        trust = replace(trust, capture=check)
        evidence = replace(evidence, capture=capture)
    batches = None
    if trusted.batches is not None and panel.targets:
        refit = fit.refit or partial(method.fit, settings=settings)
        assess = partial(_assess_without, refit, task, trusted, plan.coverage)
        if batches := leave_out_batches(trusted, assess, plan.coverage, plan.seed):
            trust = for_next_batch(trust, batches, trusted)
        else:
            note(
                f"Too few samples remain without a batch of '{trusted.batch_column}', so batches are not used."
            )

    outcome = Outcome(samples.ids[screened.rows], trusted, trust.assess(fit.held_out, evidence, panel))
    table = pd.DataFrame(
        [(samples.ids[f.row], samples.places[f.row], f.text, f.action) for f in screened.findings],
        columns=["id", "place", "finding", "action"],
    )
    scores_table = outcome.scores()
    if batches:
        errors = batches.assessment.value - trusted.values[batches.rows]
        scores_table["batch_rmse"] = pd.Series([rmse(column[np.isfinite(column)]) for column in errors.T])
    validation = Performance(
        rows=len(screened.rows),
        groups=group_count(trusted.groups),
        grouping=references.grouping,
        held_out=Scores.of(records(scores_table)),
        doubtful_rows=len({finding.row for finding in screened.findings}),
        batch=trusted.batch_column if batches else None,
    )
    record = TrainingRecord(outcome, table, fit.details + calibration.details, task.x)
    return Model(plan.method, inputs, fit.predictor, panel, trust, validation, references.classes, record)


def _features(fit: Fit, task: Task) -> np.ndarray:
    """What the guard against novelty sees of the training rows."""
    if task.axis is not None:
        return task.x
    features = fit.held_out.features
    return np.asarray(fit.predictor.estimate(task.x).features if features is None else features, dtype=float)


def _assess_without(
    refit: Callable[[Task], Fit],
    whole: Task,
    references: References,
    coverage: float,
    training: np.ndarray,
    test: np.ndarray,
) -> Assessment:
    """The test rows' quantities, each on its own, by a model of the training rows alone."""
    task = replace(whole.take(training), labels=None, classes=())
    fit = refit(task)
    features = _features(fit, task)
    guard = Novelty.calibrate(features, task.folds(), task.groups, spectral=task.axis is not None)
    trust = calibrate(fit, task, replace(references[training], labels=None), features, *guard, coverage).trust
    x = whole.x[test]
    estimate = fit.predictor.estimate(x)
    evidence = trust.evidence(estimate, x if estimate.features is None else estimate.features)
    return replace(trust.assess(estimate, evidence, references.panel), features=None, untaught=None)


def _check_enough(samples: Samples, references: References, coverage: float) -> None:
    needed = groups_needed(coverage)
    for target, values in zip(references.panel.targets, references.values.T, strict=True):
        known = np.isfinite(values)
        if known.sum() > 1 and np.ptp(values[known]) == 0:
            declare = (
                f", or declare it with {option('nutrients', {target.nutrient: float(values[known][0])})}"
                if target.nutrient
                else ""
            )
            raise InputError(
                f"{samples.source}, column '{target.name}': every value is {values[known][0]:g}, and a constant "
                f"cannot be learned. Choose other columns with {option('targets')}{declare}."
            )
        if (found := len(np.unique(references.groups[known]))) < needed:
            raise InputError(
                f"{samples.source}, column '{target.name}': {found} groups (by {references.grouping}) have a lab "
                f"value, and {100 * coverage:g}% intervals need at least {needed}. Add samples, lower "
                f"{option('coverage')}, or correct the grouping with {option('group')}."
            )
