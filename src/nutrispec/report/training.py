"""The report of one training."""

from pathlib import Path

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, Outcome, SpectralInput, TrainingRecord
from nutrispec.report.outcome import (
    RULE_OF_THUMB,
    class_section,
    counted,
    distance_section,
    prediction_section,
    score_sections,
    subset_sections,
    verdict_section,
    worst_section,
)
from nutrispec.report.outcome.fitness import fitness
from nutrispec.report.page import Section, write_page
from nutrispec.report.spectra import spectral_sections
from nutrispec.trust import reason_texts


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
    outcome = record.outcome
    coverage = model.trust.intervals.coverage
    spectra = model.inputs if isinstance(model.inputs, SpectralInput) else None
    sections = [
        Section("What this model is fit for", [*remarks, fitness(outcome, coverage), _scope(model)]),
        worst_section(outcome),
        verdict_section(outcome, _predictions(model, outcome)),
        _findings_section(record),
        *subset_sections(outcome),
        *score_sections(outcome, outcome.scores(), coverage),
        prediction_section(outcome),
        class_section(outcome),
        distance_section(outcome, None if spectra is None else record.x),
        *([] if spectra is None else spectral_sections(model, spectra, record)),
        Section("How it was made", [_summary(model), *record.details, *_files(model)]),
    ]
    write_page(path, "Training report", sections, model.identity_line)


def _scope(model: Model) -> str:
    inputs = model.inputs
    takes = "photos"
    if isinstance(inputs, SpectralInput):
        takes = f"scans of {inputs.axis[0]:.0f} to {inputs.axis[-1]:.0f} nm"
    elif inputs.known_quantity is not None:
        takes = f"photos, each with its {inputs.known_quantity.column} given,"
    sentences = [
        f"This holds for {takes} like those of its {counted(model.validation.groups, 'training sample')}."
    ]
    if model.panel.targets:
        sentences += [f"Values are {model.panel.basis.text}.", RULE_OF_THUMB]
    if model.withheld:
        sentences.append(
            f"No better than the mean, and so withheld from predictions: {listing(model.withheld)}."
        )
    return " ".join(sentences)


def _predictions(model: Model, outcome: Outcome) -> pd.DataFrame:
    texts = reason_texts(model.trust, model.inputs.kind == "spectra")
    return model.table(outcome.ids, outcome.assessment, texts[outcome.assessment.verdict], show_rejected=True)


def _findings_section(record: TrainingRecord) -> Section:
    left_out = (
        "What was left out takes no part in this report's figures. The evaluate command scores every row."
    )
    findings = record.findings[["id", "action", "finding", "place"]]
    return Section("Outliers", [left_out, findings] if len(findings) else ["No row looked doubtful."])


def _files(model: Model) -> list[Section]:
    files = model.provenance.files
    return [Section(counted(len(files), "training file"), [files])] if len(files) else []


def _summary(model: Model) -> str:
    panel = model.panel
    validation = model.validation
    sentences = [
        f"Method {model.method}, trained on {validation.rows} rows in {validation.groups} groups "
        f"(by {validation.grouping}). Each row was predicted without its own group.",
        "These same rows set the intervals, so their overall coverage is no test: the evaluate command gives one.",
    ]
    sentences += [
        f"{name.capitalize()} is declared as {grams:g} g." for name, grams in panel.constants.items()
    ]
    if any(target.nutrient == "carbohydrate" for target in panel.targets):
        fibre = {True: "includes", False: "does not include", None: "may or may not include"}
        sentences.append(f"Carbohydrate {fibre[panel.carbohydrate_includes_fibre]} fibre.")
    return " ".join(sentences)
