from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.destinations import check_result_folder
from nutrispec.cli.options import (
    By,
    Data,
    Group,
    LabColumns,
    LabSheet,
    ModelFile,
    OutputFormat,
    Signal,
    Wavelengths,
    XUnit,
    parse_pairs,
)
from nutrispec.cli.printing import Format, emit, show
from nutrispec.outputs import Kind
from nutrispec.progress import note


def command(
    model: ModelFile,
    data: Data,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A folder for the report, with its control chart, and CSV."),
    ] = None,
    form: OutputFormat = None,
    references: LabSheet = None,
    target: LabColumns = None,
    group: Group = None,
    by: By = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Test a saved model against new lab values: fine, correct the bias, or recalibrate."""
    from nutrispec.workflows.maintain.validate import validate

    inputs = [model, *data, references, wavelengths]
    check_result_folder(output, Kind.VALIDATION_REPORT, Kind.VALIDATION, inputs)
    validation = validate(
        model,
        data,
        references=references,
        targets=parse_pairs(target, "--target", "fat_pct=Fat"),
        group=group,
        by=by or (),
        signal=signal,
        x_unit=x_unit,
        wavelengths=wavelengths,
    )
    if form in (None, Format.table):
        scores = validation.scores
        print(validation.model.identity_line)
        hidden = ["verdict", "why", "r2", *(name for name in scores if name.endswith("_p"))]
        show(scores.drop(columns=hidden, errors="ignore").dropna(axis=1, how="all"))
        print()
        show(scores[["target", "verdict", "why"]])
        print(f"\nVerdict: {validation.verdict}. {validation.advice}")
    else:
        emit([validation.scores], form)
    if output is not None:
        from nutrispec.report import write_validation

        write_validation(validation, output)
        note(f"Wrote the report and the results to {output}.")
