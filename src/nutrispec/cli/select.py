from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nutrispec.cli.destinations import check_result_folder
from nutrispec.cli.options import (
    Data,
    FoldColumn,
    OutputFormat,
    Scheduler,
    training_inputs,
    with_training_options,
)
from nutrispec.cli.printing import Format, emit, show
from nutrispec.errors import InputError
from nutrispec.outputs import Kind
from nutrispec.progress import note


@with_training_options
def command(
    choices: dict[str, Any],
    data: Data,
    count: Annotated[int, Option(help="Find the best sets of 1 to this many bands or LEDs.")],
    predicted: Annotated[bool, Option("--predicted", help="Choose among bands predicted from RGB.")] = False,
    retrain: Annotated[bool, Option("--retrain", help="Train the method anew for each set. Slow.")] = False,
    bandwidth: Annotated[
        float | None,
        Option(metavar="NM", help="For spectra: each LED's width at half power; 30 by default."),
    ] = None,
    noise: Annotated[
        float | None, Option(help="For spectra: the relative noise of a reading; 0.0001 by default.")
    ] = None,
    method: Annotated[
        str | None,
        Option(
            help="For images: score the chosen sets with this. For spectra: read the full spectrum with it."
        ),
    ] = None,
    fold_column: FoldColumn = None,
    folds: Annotated[int | None, Option(help="Outer folds; 5 by default.")] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A folder for the report, plots and CSV.")
    ] = None,
    form: OutputFormat = None,
    scheduler: Scheduler = None,
) -> None:
    """Find which few bands or LEDs are worth fitting. --bands lists the candidates."""
    from nutrispec.parallel import cluster
    from nutrispec.workflows.selection.select import select

    if choices.pop("known") is not None:
        raise InputError("select cannot use --known. Leave it out.")
    check_result_folder(output, Kind.SELECTION_REPORT, Kind.SELECTION, training_inputs(data, choices))
    with cluster(scheduler):
        selection = select(
            data,
            count=count,
            predicted=predicted,
            retrain=retrain,
            bandwidth=bandwidth,
            noise=noise,
            method=method,
            fold_column=fold_column,
            folds=folds,
            **choices,
        )
    emit([selection.table], form)
    if form in (None, Format.table) and len(correlations := selection.correlations):
        print()
        show(correlations)
    if output is not None:
        from nutrispec.report import write_selection

        write_selection(selection, output)
        note(f"Wrote the report and the results to {output}.")
