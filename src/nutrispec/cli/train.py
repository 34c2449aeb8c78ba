from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nutrispec.cli.destinations import report_beside
from nutrispec.cli.options import By, Data, training_inputs, with_training_options
from nutrispec.cli.printing import show_scores
from nutrispec.errors import InputError
from nutrispec.outputs import Kind, is_stream, together
from nutrispec.progress import note


@with_training_options
def command(
    choices: dict[str, Any],
    data: Data,
    output: Annotated[
        Path, Option("--output", "-o", help="The model file. Its report is written beside it.")
    ],
    method: Annotated[
        str, Option(help="auto, pls, uncertainty-mlp, cnn and more: see docs/methods.md.")
    ] = "auto",
    by: By = None,
) -> None:
    """Train a model on spectra or images, and write it with its report."""
    from nutrispec.model import COMPARATORS_ONLY
    from nutrispec.workflows.train import train

    if method in COMPARATORS_ONLY:
        raise InputError(
            f"'{method}' is a comparator and cannot be saved. Use: nutrispec evaluate --method {method}"
        )
    report = report_beside(output, Kind.MODEL, Kind.TRAINING_REPORT, training_inputs(data, choices))
    model = train(data, method=method, by=by or (), **choices)
    with together():
        model.save(output)
        if report is not None:
            from nutrispec.report import write_training_report

            write_training_report(model, report)
    assert model.record is not None
    if not is_stream(output):  # which may be standard output
        show_scores(model.record.outcome.scores())
    note(f"Wrote {output} and {report}." if report else f"Wrote {output}.")
