"""The report and result files of an evaluation."""

import json
from pathlib import Path

import pandas as pd

from nutrispec.outputs import Kind, records
from nutrispec.report.folder import write_results
from nutrispec.report.outcome import outcome_plots, score_sections
from nutrispec.report.page import Section
from nutrispec.workflows.evaluation.result import Evaluation

_MOST_PLOTTED = 3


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
    remarks += evaluation.remarks
    results = {"remarks": remarks} | {name: records(table) for name, table in tables.items()}
    files: dict[str, pd.DataFrame | str] = {f"{name}.csv": table for name, table in tables.items()}
    files |= {"predictions.csv": evaluation.predictions, "results.json": json.dumps(results, indent=1)}
    write_results(folder, files, Kind.EVALUATION, "Evaluation report", _sections(evaluation, tables, remarks))


def _sections(
    evaluation: Evaluation, tables: dict[str, pd.DataFrame], remarks: tuple[str, ...]
) -> list[Section]:
    tested = f"{len(evaluation.samples)} rows were tested. All tuning and calibration stayed inside the training folds."
    sections = [
        Section("Set-up", [*remarks, tested]),
        *score_sections(tables["scores"], evaluation.plan.coverage),
    ]
    if "comparison" in tables:
        text = "Each method minus the first, with a paired 95% bootstrap interval over groups."
        sections.append(Section("Is the difference more than noise?", [text, tables["comparison"]]))
    if "confused" in tables:
        sections.append(Section("Most confused classes", [tables["confused"]]))
    if evaluation.study:
        from nutrispec.report.paper import paper_sections

        sections += paper_sections(evaluation, evaluation.study)
    plotted = list(evaluation.outcomes.items())
    plotted = plotted[:1] if len(plotted) > _MOST_PLOTTED else plotted
    return sections + [
        Section(f"Test predictions: {name}", outcome_plots(outcome)) for name, outcome in plotted
    ]
