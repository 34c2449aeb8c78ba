from pathlib import Path
from typing import Annotated

from typer import Option

from nutrispec.cli.options import Data, Group, OutputFile, OutputFormat, Signal, XUnit, refuse_overwriting
from nutrispec.cli.printing import emit


def command(
    data: Data,
    count: Annotated[int, Option(min=1, help="How many samples the lab will analyse.")],
    model: Annotated[Path | None, Option(help="Choose what would improve this model most.")] = None,
    output: OutputFile = None,
    form: OutputFormat = None,
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
) -> None:
    """Choose which scanned samples to send to the lab."""
    from nutrispec.workflows.maintain.suggest import suggest

    refuse_overwriting(output, [model, *data])
    emit([suggest(data, count=count, model=model, group=group, signal=signal, x_unit=x_unit)], form, output)
