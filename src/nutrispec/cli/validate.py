from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.options import (
    Data,
    Group,
    LabSheet,
    ModelFile,
    OutputFormat,
    Signal,
    XUnit,
    check_result_folder,
)
from nutrispec.cli.printing import Format, emit, show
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
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
) -> None:
    """Test a saved model against new lab values: fine, correct the bias, or recalibrate."""
    from nutrispec.workflows.maintain.validate import ADVICE, validate

    check_result_folder(output, ("validation", "predictions"), [*data, references])
    validation = validate(model, data, references=references, group=group, signal=signal, x_unit=x_unit)
    if form in (None, Format.table):
        scores = validation.scores
        show(
            scores.drop(columns=["verdict", "why", "r2", "coverage_p"], errors="ignore").dropna(
                axis=1, how="all"
            )
        )
        print()
        show(scores[["target", "verdict", "why"]])
        print(f"\nVerdict: {validation.verdict}. {ADVICE[validation.verdict]}")
    else:
        emit([validation.scores], form)
    if output is not None:
        from nutrispec.report.validation import write_validation

        write_validation(validation, output)
        note(f"Wrote the report and the results to {output}.")
