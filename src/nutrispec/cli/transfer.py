from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.destinations import check_files
from nutrispec.cli.options import (
    Group,
    LabColumns,
    LabSheet,
    ModelFile,
    Signal,
    Wavelengths,
    XUnit,
    parse_pairs,
)
from nutrispec.cli.printing import show
from nutrispec.outputs import Kind, is_stream
from nutrispec.progress import note


def command(
    model: ModelFile,
    data: Annotated[list[Path], Argument(help="The new instrument's scans.")],
    output: Annotated[Path, Option("--output", "-o", help="The new model file.")],
    source: Annotated[
        list[Path] | None,
        Option(
            help="The same samples on the old instrument, paired by id: a file or folder. Repeat it for more."
        ),
    ] = None,
    unseen: Annotated[
        bool,
        Option("--unseen", help="None of these samples trained the model, so intervals can be narrower."),
    ] = False,
    references: LabSheet = None,
    target: LabColumns = None,
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Move a model to another instrument or season, from lab values or from samples scanned on both."""
    import pandas as pd

    from nutrispec.workflows.maintain.transfer import transfer

    check_files({output: Kind.MODEL}, [model, *data, *(source or ()), references, wavelengths])
    moved = transfer(
        model,
        data,
        source=source or None,
        unseen=unseen,
        references=references,
        targets=parse_pairs(target, "--target", "fat_pct=Fat"),
        group=group,
        signal=signal,
        x_unit=x_unit,
        wavelengths=wavelengths,
    )
    moved.save(output)
    scores = pd.DataFrame(moved.validation.held_out).rename(columns={"rmse": "expected_rmse"})
    if not is_stream(output):  # which may be standard output
        show(scores[["target", "n", "before_rmse", "transfer_rmse", "expected_rmse", "rpd"]])
    note(f"Wrote {output}. Check it on other samples with `nutrispec validate`.")
