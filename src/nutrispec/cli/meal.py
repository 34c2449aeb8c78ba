from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.options import OutputFile, OutputFormat, Signal, XUnit, refuse_overwriting
from nutrispec.cli.printing import emit


def command(
    model: Annotated[Path | None, Argument(help="The model for scans.")] = None,
    items: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Columns among: item, grams, model, scan, scan_id, photo, food."),
    ] = None,
    grams: Annotated[float | None, Option(metavar="N", help="The edible weight of one item.")] = None,
    scan: Annotated[
        Path | None, Option(metavar="FILE", help="Its scan, which gives its composition.")
    ] = None,
    scan_id: Annotated[str | None, Option(metavar="ID", help="Which sample in that file.")] = None,
    photo: Annotated[Path | None, Option(metavar="FILE", help="Its photo, which tells what it is.")] = None,
    food: Annotated[str | None, Option(metavar="NAME", help="What it is, in place of a photo.")] = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    output: OutputFile = None,
    form: OutputFormat = None,
) -> None:
    """Add up a meal from scans, photos and weights: one item by the options, or several from a table."""
    from nutrispec.workflows.meal import meal
    from nutrispec.workflows.meal_items import read_items

    refuse_overwriting(output, [items, model, scan, photo])
    if output is not None and items is not None:
        for item in read_items(items, model):
            refuse_overwriting(output, [Path(file) for file in (item.model, item.scan, item.photo) if file])
    table = meal(
        items,
        model=model,
        grams=grams,
        scan=scan,
        scan_id=scan_id,
        photo=photo,
        food=food,
        signal=signal,
        x_unit=x_unit,
    )
    emit([table], form, output)
