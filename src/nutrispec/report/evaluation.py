"""The report and result files of an evaluation."""

import json
from pathlib import Path

import pandas as pd

from nutrispec.model import SpectralInput
from nutrispec.outputs import Kind, records
from nutrispec.report.folder import write_results
from nutrispec.report.imaging_paper import imaging_paper_sections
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
from nutrispec.report.page import Item, Section
from nutrispec.samples import Captures, Spectra
from nutrispec.workflows.evaluation import Evaluation

_MOST_DETAILED = 4  # methods; of more, only the first gets its rows and plots, to keep the file small


def write_evaluation(evaluation: Evaluation, folder: str | Path, remarks: tuple[str, ...] = ()) -> None:
    """Write report.html, results.json, predictions.csv and one CSV file for each table.

    Parameters
    ----------
    evaluation : Evaluation
    folder : str or Path
        In it, only the files of an earlier evaluation are replaced.
    remarks : tuple of str, optional
        Sentences to open the report with.
    """
    tables = evaluation.tables()
    results = {"remarks": remarks + evaluation.remarks} | {
        name: records(table) for name, table in tables.items()
    }
    files: dict[str, pd.DataFrame | str] = {f"{name}.csv": table for name, table in tables.items()}
    files |= {"predictions.csv": evaluation.predictions, "results.json": json.dumps(results, indent=1)}
    write_results(folder, files, Kind.EVALUATION, "Evaluation report", _sections(evaluation, tables, remarks))


def _sections(
    evaluation: Evaluation, tables: dict[str, pd.DataFrame], remarks: tuple[str, ...]
) -> list[Section]:
    coverage = evaluation.plan.coverage
    (first, outcome), *others = evaluation.outcomes.items()
    tested = (
        f"{counted(len(evaluation.samples), 'row')} were tested. All tuning and calibration stayed inside the "
        "training folds."
    )
    opening: list[Item] = [*remarks, fitness(outcome, coverage), " ".join([*evaluation.remarks, tested])]
    if outcome.references.panel.targets:
        opening.append(f"Values are {outcome.references.panel.basis.text}. {RULE_OF_THUMB}")
    if evaluation.plan.known is not None:
        opening.append(
            f"Each photo came with its {evaluation.plan.known}. The figures do not hold without it."
        )
    if others:
        opening.append(f"Sections that name no method are about '{first}'.")
    sections = [Section(f"What '{first}' is fit for", opening)]
    imaging_study = evaluation.study if isinstance(evaluation.samples, Captures) else {}
    sections += imaging_paper_sections(imaging_study)
    if "repeats" in tables:
        sections.append(Section("Scores over the seeds", [tables["repeats"]]))
    if "comparison" in tables and not imaging_study:
        over = "groups and seeds" if evaluation.reruns else "groups"
        text = f"Each method minus the first, with a paired 95% interval over {over}."
        table = tables["comparison"].filter(
            ["method", "target", "verdict", "measure", "difference", "low", "high"]
        )
        sections.append(Section("Is another method better?", [text, table]))
    sections += [
        *_row_sections(evaluation, first),
        *score_sections(outcome, tables["scores"], coverage),
        *_plot_sections(evaluation, first),
    ]
    for name, other in others if len(others) < _MOST_DETAILED else ():
        parts = [*_row_sections(evaluation, name), *_plot_sections(evaluation, name)]
        sections.append(
            Section(f"Method '{name}'", [fitness(other, coverage), *(p for p in parts if p.items)])
        )
    if evaluation.study and not imaging_study:
        from nutrispec.report.paper import paper_sections

        sections += paper_sections(evaluation, evaluation.study)
    return sections


def _row_sections(evaluation: Evaluation, method: str) -> list[Section]:
    outcome = evaluation.outcomes[method]
    predictions = evaluation.predictions[evaluation.predictions.method == method]
    return [worst_section(outcome), verdict_section(outcome, predictions), *subset_sections(outcome)]


def _plot_sections(evaluation: Evaluation, method: str) -> list[Section]:
    outcome = evaluation.outcomes[method]
    samples = evaluation.samples
    scans = None
    if isinstance(samples, Spectra):
        scans = samples.on_axis(SpectralInput.of(samples, evaluation.plan.ranges).axis).values
    return [prediction_section(outcome), class_section(outcome), distance_section(outcome, scans)]
