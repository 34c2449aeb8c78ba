"""The report of one training."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nutrispec.errors import InputError, listing
from nutrispec.model.model import Model
from nutrispec.model.spectral_input import SpectralInput
from nutrispec.report.outcome import outcome_plots, score_sections
from nutrispec.report.page import BLUE, GREY, Section, new_figure, write_page
from nutrispec.workflows.evaluation.comparison import confused_pairs
from nutrispec.workflows.evaluation.importance import wavelength_importance


def write_training_report(model: Model, path: str | Path, remarks: tuple[str, ...] = ()) -> None:
    """Write the report of a training as one offline HTML file.

    Parameters
    ----------
    model : Model
        As `train` gave it. A model file keeps no training rows, so a loaded model has no report.
    path : str or Path
        It replaces only an earlier training report.
    remarks : tuple of str, optional
        Sentences to open the report with.
    """
    if (record := model.record) is None:
        raise InputError(
            "A model file keeps no training rows. Write the report from the model that `train` gave."
        )
    sections = [
        Section("Model", [*remarks, _summary(model), *record.details]),
        *score_sections(record.outcome.scores(), model.trust.intervals.coverage),
        *_batch_section(model),
        Section("Held-out predictions", outcome_plots(record.outcome)),
    ]
    if len(confused := confused_pairs({model.method: record.outcome})):
        sections.append(Section("Most confused classes", [confused.drop(columns="method")]))
    if isinstance(model.inputs, SpectralInput):
        text = (
            "How far each prediction moves when a narrow stretch of the spectrum changes by its usual local "
            "variation. Each curve is scaled to its own peak. It shows what the model leans on, not the chemistry."
        )
        sections.append(Section("Important wavelengths", [text, _wavelengths(model, model.inputs, record.x)]))
    left_out = "What was left out takes no part in the figures above. The evaluate command scores every row."
    outliers = [left_out, record.findings] if len(record.findings) else ["No row looked doubtful."]
    write_page(path, "Training report", [*sections, Section("Outliers", outliers)])


def _batch_section(model: Model) -> list[Section]:
    if (column := model.validation.batch) is None:
        return []
    text = (
        f"New samples of a known batch have the first error. The second comes from models that saw neither the "
        f"sample nor its '{column}', and is what to expect of the next one. The intervals are set to hold there too."
    )
    rows = [
        (s.target, s.rmse, s.batch_rmse) for s in model.validation.held_out if s.target in model.panel.names
    ]
    table = pd.DataFrame(rows, columns=["target", "RMSE, known batches", "RMSE, a new batch"])
    return [Section("The next batch", [text, table])]


def _summary(model: Model) -> str:
    panel, validation = model.panel, model.validation
    sentences = [
        f"Method {model.method}, trained on {validation.rows} rows in {validation.groups} groups "
        f"(by {validation.grouping}). Each row was predicted without its own group.",
        "These same rows set the intervals, so their overall coverage is no test: the evaluate command gives one.",
    ]
    if panel.targets:
        sentences.append(f"Values are {panel.basis.text}.")
    sentences += [
        f"{name.capitalize()} is declared as {grams:g} g." for name, grams in panel.constants.items()
    ]
    if any(target.nutrient == "carbohydrate" for target in panel.targets):
        fibre = {True: "includes", False: "does not include", None: "may or may not include"}
        sentences.append(f"Carbohydrate {fibre[panel.carbohydrate_includes_fibre]} fibre.")
    if model.withheld:
        sentences.append(
            f"No better than the mean, and so withheld from predictions: {listing(model.withheld)}."
        )
    return " ".join(sentences)


def _wavelengths(model: Model, inputs: SpectralInput, x: np.ndarray) -> Figure:
    figure, axes = new_figure(1, 2, width=5.4)
    spectra, importance = axes[0]
    spectra.fill_between(
        inputs.axis, inputs.envelope[0], inputs.envelope[2], color=GREY, alpha=0.25, linewidth=0
    )
    spectra.plot(inputs.axis, inputs.envelope[1], color=BLUE)
    signal = "signal" if inputs.signal == "unknown" else inputs.signal
    spectra.set(xlabel="wavelength, nm", ylabel=signal, title="Training scans: median, 1% and 99%")
    centres, effects = wavelength_importance(model.predictor, x, inputs.axis)
    for row, effect in enumerate(effects.T):
        importance.fill_between(
            centres, -row, 0.9 * effect / (effect.max() or 1) - row, color=BLUE, linewidth=0
        )
    importance.set_yticks(0.4 - np.arange(len(effects.T)), model.panel.names)
    importance.set(xlabel="wavelength, nm", title="Importance")
    return figure
