from pathlib import Path
from typing import Annotated

from typer import Argument

from nutrispec.cli.destinations import check_table
from nutrispec.cli.options import (
    Data,
    Group,
    LabColumns,
    LabSheet,
    OutputFile,
    OutputFormat,
    Seed,
    Signal,
    Wavelengths,
    XUnit,
    parse_pairs,
)
from nutrispec.cli.printing import Format, emit, format_for
from nutrispec.outputs import Kind
from nutrispec.progress import note


def command(
    first: Annotated[Path, Argument(help="A model file, such as the one in use.")],
    second: Annotated[Path, Argument(help="Another model file.")],
    data: Data,
    references: LabSheet = None,
    target: LabColumns = None,
    group: Group = None,
    output: OutputFile = None,
    form: OutputFormat = None,
    seed: Seed = 0,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Set two models side by side on the same samples, with a paired 95% interval for each difference."""
    from nutrispec.workflows.routine.compare import compare

    check_table(output, Kind.COMPARISON, [first, second, *data, references, wavelengths])
    found = compare(
        first,
        second,
        data,
        references=references,
        targets=parse_pairs(target, "--target", "fat_pct=Fat"),
        group=group,
        seed=seed,
        signal=signal,
        x_unit=x_unit,
        wavelengths=wavelengths,
    )
    note(f"The first model is {found.models[0]} ({first}), and the second {found.models[1]} ({second}).")
    scores = found.scores
    if format_for(form, output) != Format.table:
        scores = scores.assign(first_model=found.models[0], second_model=found.models[1])
    emit([scores], form, output, Kind.COMPARISON)
