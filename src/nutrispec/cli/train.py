from pathlib import Path
from typing import Annotated, Any

from typer import Option

from nutrispec.cli.options import Data, refuse_overwriting, with_training_options
from nutrispec.cli.printing import show_scores
from nutrispec.errors import InputError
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
) -> None:
    """Train a model on spectra or images, and write it with its report."""
    from nutrispec.model.registry import COMPARATORS_ONLY
    from nutrispec.model.training import train

    if method in COMPARATORS_ONLY:
        raise InputError(
            f"'{method}' is a comparator and cannot be saved. Use: nutrispec evaluate --method {method}"
        )
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give -o a file name, such as {output / 'model.nsm'}.")
    report = output.with_suffix(".report.html" if output.suffix == ".html" else ".html")
    for path in (output, report):
        refuse_overwriting(path, [*data, choices["references"], choices["translator"]])
    model = train(data, method=method, **choices)
    model.save(output)

    from nutrispec.report.training import write_training_report

    write_training_report(model, report)
    assert model.record is not None
    show_scores(model.record.outcome.scores())
    note(f"Wrote {output} and {report}.")
