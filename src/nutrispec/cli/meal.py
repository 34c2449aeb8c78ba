from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from nutrispec.cli.destinations import check_table
from nutrispec.cli.foods import MyFoods
from nutrispec.cli.options import OutputFile, OutputFormat, Signal, Wavelengths, XUnit
from nutrispec.cli.printing import Format, emit, format_for
from nutrispec.outputs import Kind, printable

if TYPE_CHECKING:
    import pandas as pd


def command(
    model: Annotated[Path | None, Argument(help="The model for scans.")] = None,
    food: Annotated[
        list[str] | None,
        Option(
            metavar="WORDS", help="What was eaten: 'rice', or with its amount, '2 eggs'. Repeat it for more."
        ),
    ] = None,
    amount: Annotated[
        list[str] | None, Option(metavar="TEXT", help="How much of each: '150 g', '1 cup', '2 slices'.")
    ] = None,
    grams: Annotated[
        list[str] | None, Option(metavar="N", help="The edible weight, in place of an amount.")
    ] = None,
    photo: Annotated[Path | None, Option(metavar="FILE", help="A photo of a food or a whole plate.")] = None,
    scan: Annotated[Path | None, Option(metavar="FILE", help="A scan, which gives the composition.")] = None,
    scan_id: Annotated[str | None, Option(metavar="ID", help="Which sample in that file.")] = None,
    items: Annotated[
        Path | None,
        Option(
            metavar="TABLE",
            help="Columns among: item, food, amount, unit, grams, model, scan, scan_id, photo.",
        ),
    ] = None,
    my_foods: MyFoods = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
    output: OutputFile = None,
    form: OutputFormat = None,
) -> None:
    """Add up a meal from foods' names, photos and scans, with amounts as you would say them."""
    from nutrispec.workflows.meal import meal, read_items

    inputs: list[object] = [items, model, scan, photo, my_foods, wavelengths]
    if output is not None and items is not None:
        inputs += [file for item in read_items(items, model) for file in (item.model, item.scan, item.photo)]
    check_table(output, Kind.MEAL, inputs)
    table = meal(
        items,
        model=model,
        food=food or None,
        amount=amount or None,
        grams=grams or None,
        photo=photo,
        scan=scan,
        scan_id=scan_id,
        my_foods=my_foods,
        signal=signal,
        x_unit=x_unit,
        wavelengths=wavelengths,
    )
    if output is None and format_for(form, output) == Format.table:
        _show(table)
    else:
        emit([table], form, output, Kind.MEAL)


def _show(table: pd.DataFrame) -> None:
    """A table that fits a terminal, with the total's intervals and what was taken for each item under it."""
    from nutrispec.food import NUTRIENTS

    whole = {name: 0 for name in table if name.startswith(("energy", "grams"))}
    rounded = table.round(dict.fromkeys(table, 1) | whole)
    ranged = [name + end for name in NUTRIENTS[:2] for end in ("", "_low", "_high")]
    emit([rounded[["item", "amount", "grams", *ranged, *NUTRIENTS[2:], "precision"]]], Format.table)
    print()
    rounded.loc[rounded.index[-1], ["source", "entry"]] = "", _other_ranges(rounded.iloc[-1], NUTRIENTS[2:])
    for row in rounded.fillna({"food": ""}).itertuples():
        taken = row.food if row.food != row.item else ""
        origin = (row.entry or row.source) if row.accepted else "rejected"
        print(printable(f"{row.item}: {'; '.join(filter(None, (taken, origin, row.note, row.reason)))}"))


def _other_ranges(total: pd.Series, nutrients: tuple[str, ...]) -> str:
    known = total.dropna()
    return ", ".join(
        f"{name.removesuffix('_g')} {known[f'{name}_low']:g} to {known[f'{name}_high']:g} g"
        for name in nutrients
        if name in known
    )
