"""From samples and references to a calibrated model."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.method import Fit, Task, with_nested_errors
from nutrispec.model.image_input import ImageInput
from nutrispec.model.model import Model
from nutrispec.model.performance import Performance, Scores
from nutrispec.model.plan import Plan, kind_of
from nutrispec.model.record import Outcome, TrainingRecord
from nutrispec.model.registry import check_takes_known, find_method, make_settings
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.numerics import group_count, rmse
from nutrispec.outputs import records
from nutrispec.parallel import threads_for
from nutrispec.progress import note
from nutrispec.samples import Captures, Known, References, Samples, Spectra, names_instruments
from nutrispec.samples.targets import energy_lacks
from nutrispec.trust import (
    Assessment,
    Novelty,
    Survey,
    calibrate,
    for_next_batch,
    groups_needed,
    leave_out_batches,
    screened_fit,
)
from nutrispec.wording import option

_LARGE_BLOCK = 30 * 1024**2  # bytes; the threshold goes no higher than 32 MiB


def fit_model(samples: Samples, references: References, plan: Plan) -> Model:
    """Screen, fit and calibrate. Everything is learned from these rows alone."""
    _keep_freed_memory()
    with threads_for(len(samples)):
        return _fit_model(samples, references, plan)


def _keep_freed_memory() -> None:
    """Once glibc has freed a large block, it reuses smaller ones (see M_MMAP_THRESHOLD in `man mallopt`).

    Until then each temporary matrix costs page faults, which take a fifth of a small fit's time.
    """
    np.empty(_LARGE_BLOCK, np.uint8)


def _fit_model(samples: Samples, references: References, plan: Plan) -> Model:
    method = find_method(kind_of(samples), plan.method, bool(references.classes))
    settings = make_settings(method, plan.options)
    _check_enough(samples, references, plan.coverage)
    inputs = _inputs(samples, plan)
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
    guard = screened.guard or _guard(features, task)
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
        if batches := leave_out_batches(trusted, assess, plan.coverage, plan.seed, threads=bool(fit.refit)):
            trust = for_next_batch(trust, batches, trusted)
        else:
            note(
                f"Too few samples remain without a batch of '{trusted.batch_column}', so batches are not used."
            )

    outcome = Outcome(
        samples.ids[screened.rows], trusted, trust.assess(fit.held_out, evidence, panel), trust.reach
    )
    table = pd.DataFrame(
        [(samples.ids[f.row], samples.places[f.row], f.text, f.action) for f in screened.findings],
        columns=["id", "place", "finding", "action"],
    )
    if batches:
        errors = batches.assessment.value - trusted.values[batches.rows]
        outcome = replace(outcome, batch_rmse=[rmse(column[np.isfinite(column)]) for column in errors.T])
    validation = Performance(
        rows=len(screened.rows),
        groups=group_count(trusted.groups),
        grouping=references.grouping,
        held_out=Scores.of(records(outcome.scores())),
        doubtful_rows=len({finding.row for finding in screened.findings}),
        batch=trusted.batch_column if batches else None,
    )
    record = TrainingRecord(outcome, table, fit.details + calibration.details, task.x, fit.searches)
    model = Model(plan.method, inputs, fit.predictor, panel, trust, validation, references.classes, record)
    return replace(model, label_column=references.label_column)


def _inputs(samples: Samples, plan: Plan) -> SpectralInput | ImageInput:
    if isinstance(samples, Spectra):
        return SpectralInput.of(samples, plan.ranges)
    from nutrispec.imaging.correction import correction_of
    from nutrispec.model.translators import choose_bands

    assert isinstance(samples, Captures)
    inputs = ImageInput(*choose_bands(samples, plan.bands, plan.translator), correction_of(samples))
    if plan.known is None:
        return inputs
    check_takes_known(plan.method)
    return replace(inputs, known_quantity=Known.of(samples, plan.known))


def _features(fit: Fit, task: Task) -> np.ndarray:
    """What the guard against novelty sees of the training rows."""
    if task.axis is not None:
        return task.x
    features = fit.held_out.features
    return np.asarray(fit.predictor.estimate(task.x).features if features is None else features, dtype=float)


def _guard(features: np.ndarray, task: Task) -> tuple[Novelty, np.ndarray]:
    return Survey.of(features, task.folds(), spectral=task.axis is not None).guard(task.groups)


def _assess_without(
    refit: Callable[[Task], Fit],
    whole: Task,
    references: References,
    coverage: float,
    training: np.ndarray,
    test: np.ndarray,
) -> Assessment:
    """The test rows' quantities, by a model of the training rows alone.

    The next scan is always of a new day or lot, so it must be covered on its own. But it mostly comes from a known
    instrument, which should not pay for a new one where a file of scans gives that one away.
    """
    task = replace(whole.take(training), labels=None, classes=())
    fit = refit(task)
    features = _features(fit, task)
    guard = _guard(features, task)
    trust = calibrate(fit, task, replace(references[training], labels=None), features, *guard, coverage).trust
    x = whole.x[test]
    estimate = fit.predictor.estimate(x)
    seen = x if estimate.features is None else estimate.features
    found = trust.assess(estimate, trust.evidence(estimate, seen), references.panel)
    if names_instruments(references.batch_column or ""):
        found = trust.with_file(found, seen, references.groups[test], references.panel)
    return replace(found, features=None, untaught=None)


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
        if (found := group_count(references.groups[known])) < needed:
            raise InputError(
                f"{samples.source}, column '{target.name}': {found} groups (by {references.grouping}) have a lab "
                f"value, and {100 * coverage:g}% intervals need at least {needed}. Add samples, lower "
                f"{option('coverage')}, or correct the grouping with {option('group')}."
            )
