"""From samples and references to a calibrated model."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.method.contract import Task
from nutrispec.model.image_input import ImageInput
from nutrispec.model.model import Model
from nutrispec.model.plan import Plan, kind_of, read_training_data
from nutrispec.model.record import Outcome, TrainingRecord
from nutrispec.model.registry import check_options, find_method, make_settings
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.outputs import records
from nutrispec.parallel import threads_for
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References, energy_outliers
from nutrispec.samples.spectra import Spectra
from nutrispec.samples.targets import energy_lacks
from nutrispec.storage.archive import load_part
from nutrispec.trust.calibration import calibrate
from nutrispec.trust.doubt import doubt_limit
from nutrispec.trust.intervals import groups_needed
from nutrispec.trust.novelty import Novelty
from nutrispec.trust.screening import Finding, Screened, screen
from nutrispec.trust.sensitivity import tightened


def train(data: Any, **choices: Any) -> Model:
    """Train on files, folders, a DataFrame or samples. The keywords are the fields of `Plan`."""
    plan = Plan(**choices)
    samples, references = read_training_data(data, plan)
    check_options([find_method(kind_of(samples), plan.method)], plan.options)
    model = fit_model(samples, references, plan)
    assert model.record is not None
    for action, rows in model.record.findings.groupby("action", sort=False):
        note(f"Doubtful, and {action}: {listing(rows.id.unique())}. The report says why.")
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
        else _image_input(samples, plan)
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
    odd_energy = "stated energy is over 25% from its macronutrients: is it kJ, or is there alcohol?"
    findings = [Finding(row, odd_energy, "kept") for row in np.flatnonzero(energy_outliers(references))]
    if isinstance(inputs, SpectralInput):
        screened = screen(task, panel, inputs.signal)
        fit = method.fit(screened.task, settings)
    else:
        fit = method.fit(task, settings)
        features = fit.held_out.features
        features = fit.predictor.estimate(task.x).features if features is None else features
        novelty, scores = Novelty.calibrate(np.asarray(features, dtype=float), task.folds(), task.groups)
        screened = Screened(task, np.arange(len(samples)), task.y, novelty, scores, [])
    trusted = replace(references[screened.rows], values=screened.lab_values)
    _check_enough(samples, trusted, plan.coverage)
    if not (np.isfinite(fit.held_out.value).all() and np.isfinite(fit.held_out.spread).all()):
        raise InputError(
            f"Method '{plan.method}' diverged on {samples.source}. Try other options, or --method auto."
        )

    novelty, scores = screened.novelty, screened.scores
    if isinstance(inputs, SpectralInput):
        errors = fit.held_out.value - trusted.values
        novelty, scores = tightened(novelty, scores, fit.predictor, screened.task.x, errors)
    limit, details = doubt_limit(fit, screened.task)
    trust = calibrate(fit, trusted, novelty, scores, plan.coverage, limit)
    capture = None
    if isinstance(inputs, ImageInput):
        check, capture = inputs.capture_check(task, fit.predictor)
        trust = replace(trust, capture=check)
    outcome = Outcome(samples.ids[screened.rows], trusted, trust.assess(fit.held_out, scores, panel, capture))
    findings += screened.findings
    table = pd.DataFrame(
        [(samples.ids[f.row], samples.places[f.row], f.text, f.action) for f in findings],
        columns=["id", "place", "finding", "action"],
    )
    validation = {
        "rows": len(screened.rows),
        "groups": len(np.unique(trusted.groups)),
        "grouping": references.grouping,
        "doubtful_rows": len({finding.row for finding in findings}),
        "held_out": records(outcome.scores()),
    }
    record = TrainingRecord(outcome, table, fit.details + details, screened.task.x)
    return Model(plan.method, inputs, fit.predictor, panel, trust, references.classes, validation, record)


def _image_input(samples: Samples, plan: Plan) -> ImageInput:
    from nutrispec.imaging.translator.predictor import Translator

    assert isinstance(samples, Captures)
    translator = plan.translator
    if translator is not None and not isinstance(translator, Translator):
        translator = load_part(translator, Translator)
    available = samples.bands if translator is None else translator.bands
    bands = tuple(available if plan.bands is None else map(float, plan.bands))
    if missing := [band for band in bands if band not in available]:
        raise InputError(
            f"There is no band at {missing[0]:g} nm. The bands are: {listing(available) or 'none'}."
        )
    return ImageInput(bands, translator)


def _check_enough(samples: Samples, references: References, coverage: float) -> None:
    needed = groups_needed(coverage)
    for target, values in zip(references.panel.targets, references.values.T, strict=True):
        known = np.isfinite(values)
        if known.sum() > 1 and np.ptp(values[known]) == 0:
            declare = (
                f", or declare it with --nutrient {target.nutrient}={values[known][0]:g}"
                if target.nutrient
                else ""
            )
            raise InputError(
                f"{samples.source}, column '{target.name}': every value is {values[known][0]:g}, and a constant "
                f"cannot be learned. Choose other columns with --target{declare}."
            )
        if (found := len(np.unique(references.groups[known]))) < needed:
            raise InputError(
                f"{samples.source}, column '{target.name}': {found} groups (by {references.grouping}) have a lab "
                f"value, and {100 * coverage:g}% intervals need at least {needed}. Add samples, lower --coverage, "
                "or correct the grouping with --group."
            )
