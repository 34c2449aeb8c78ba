from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.destinations import check_table
from nutrispec.cli.options import Data, Group, OutputFile, OutputFormat, Signal, Wavelengths, XUnit
from nutrispec.cli.printing import emit
from nutrispec.outputs import Kind


def command(
    data: Data,
    count: Annotated[int, Option(help="How many samples the lab will analyse.")],
    model: Annotated[Path | None, Option(help="Choose what would improve this model most.")] = None,
    output: OutputFile = None,
    form: OutputFormat = None,
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Choose which scanned samples to send to the lab."""
    from nutrispec.workflows.maintain.suggest import suggest

    check_table(output, Kind.SUGGESTIONS, [model, *data, wavelengths])
    chosen = suggest(
        data, count=count, model=model, group=group, signal=signal, x_unit=x_unit, wavelengths=wavelengths
    )
    emit([chosen], form, output, Kind.SUGGESTIONS)
