from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.options import Group, LabSheet, ModelFile, Signal, XUnit, refuse_overwriting
from nutrispec.cli.printing import show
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
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
) -> None:
    """Move a model to another instrument or season, from lab values or from samples scanned on both."""
    import pandas as pd

    from nutrispec.workflows.maintain.transfer import transfer

    refuse_overwriting(output, [model, *data, *(source or ()), references])
    moved = transfer(
        model,
        data,
        source=source or None,
        unseen=unseen,
        references=references,
        group=group,
        signal=signal,
        x_unit=x_unit,
    )
    moved.save(output)
    scores = pd.DataFrame(moved.validation["held_out"]).rename(columns={"rmse": "expected_rmse"})
    show(scores[["target", "n", "old_rmse", "transfer_rmse", "expected_rmse", "rpd"]])
    note(f"Wrote {output}. Check it on other samples with `nutrispec validate`.")
