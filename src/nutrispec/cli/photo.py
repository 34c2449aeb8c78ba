from pathlib import Path
from typing import Annotated

import typer

from nutrispec.cli.options import OutputFile, OutputFormat, refuse_overwriting
from nutrispec.cli.printing import Format, emit


def _list_foods(asked: bool) -> None:
    if asked:
        from nutrispec.food.tables import foods

        for name, food in sorted(foods(look_alikes=False).items()):
            print(name if food.has_nutrients else f"{name} (no nutrients)")
        raise typer.Exit


def command(
    images: Annotated[list[Path], typer.Argument(help="Photos or folders of them, one food in each.")],
    grams: Annotated[
        float | None,
        typer.Option(metavar="N", help="The edible weight in each photo. Default: values per 100 g."),
    ] = None,
    food: Annotated[str | None, typer.Option(metavar="NAME", help="Say which food it is.")] = None,
    output: OutputFile = None,
    form: OutputFormat = None,
    list_foods: Annotated[
        bool, typer.Option("--list-foods", callback=_list_foods, is_eager=True, help="List the known foods.")
    ] = False,
) -> None:
    """Name the food in a photo and give its nutrients from the USDA tables, with no training."""
    from nutrispec.workflows.photo import photo

    refuse_overwriting(output, images)
    table = photo(images, grams, food)
    if form is None and output is not None:
        form = Format.json if output.suffix.lower() == ".json" else Format.csv
    if form != Format.json:
        table["alternatives"] = table["alternatives"].map("; ".join)
    if form in (None, Format.table):  # the note on standard error says what `ranges` would
        table = table.drop(columns=["ranges"] if grams else ["ranges", "grams"])
        table["alternatives"] = table.pop("alternatives")
    emit([table], form, output)
