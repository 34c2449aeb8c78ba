from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nutrispec.cli.destinations import check_table
from nutrispec.cli.options import OutputFile, OutputFormat
from nutrispec.cli.printing import Format, emit, format_for
from nutrispec.outputs import Kind, printable
from nutrispec.progress import note

if TYPE_CHECKING:
    import pandas as pd

MyFoods = Annotated[
    Path | None,
    Option(metavar="TABLE", envvar="NUTRISPEC_MY_FOODS", help="Your own foods: labels and recipes."),
]


def command(
    words: Annotated[list[str], Argument(help="What the food is called.")],
    limit: Annotated[int, Option(metavar="N", help="The most foods to list.")] = 10,
    my_foods: MyFoods = None,
    output: OutputFile = None,
    form: OutputFormat = None,
) -> None:
    """Find foods by everyday words, with their nutrients per 100 g and their household measures."""
    from nutrispec.workflows.foods import foods

    check_table(output, Kind.FOODS, [my_foods])
    table = foods(" ".join(words), limit=limit, my_foods=my_foods)
    form = format_for(form, output)
    if table.empty:
        note("No food comes near these words. Try a plainer name, or add the food with --my-foods.")
    if form != Format.json:
        table["measures"] = [
            "; ".join(f"1 {each['measure']} = {each['grams']:.4g} g" for each in measures)
            for measures in table["measures"]
        ]
    if form == Format.table and output is None:
        _show(table)
    else:
        emit([table], form, output, Kind.FOODS)


def _show(table: pd.DataFrame) -> None:
    """The values of all foods, then what lies behind the first."""
    from nutrispec.food import NUTRIENTS

    if table.empty:
        return
    emit([table[["food", "match", *NUTRIENTS]].round(1)], Format.table)
    best = table.iloc[0]
    print(printable(f"\nPer 100 g. {best['food']}: {best['entry']}"))
    print(printable(f"Measures: {best['measures'] or 'none, so give its weight'}"))
