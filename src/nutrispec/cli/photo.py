from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nutrispec.cli.destinations import check_table
from nutrispec.cli.options import OutputFile, OutputFormat
from nutrispec.cli.printing import Format, emit, format_for, show
from nutrispec.outputs import Kind, printable

if TYPE_CHECKING:
    import pandas as pd

_THIRDS = (
    ("top left", "top", "top right"),
    ("left", "middle", "right"),
    ("bottom left", "bottom", "bottom right"),
)
_SHOWN_ALTERNATIVES = 3


def _list_foods(asked: bool) -> None:
    if asked:
        from nutrispec.food import links

        print("\n".join(sorted(links())))
        raise typer.Exit


def command(
    images: Annotated[list[Path], typer.Argument(help="Photos or folders of them, one plate in each.")],
    grams: Annotated[
        float | None,
        typer.Option(metavar="N", help="The edible weight in each photo. Default: values per 100 g."),
    ] = None,
    food: Annotated[str | None, typer.Option(metavar="NAME", help="Say which one food it is.")] = None,
    output: OutputFile = None,
    form: OutputFormat = None,
    list_foods: Annotated[
        bool, typer.Option("--list-foods", callback=_list_foods, is_eager=True, help="List the known foods.")
    ] = False,
) -> None:
    """List the foods on a plate and estimate its nutrients from a photo, with no training."""
    from nutrispec.workflows.photo import photo

    check_table(output, Kind.PHOTO, images)
    table = photo(images, grams, food)
    form = format_for(form, output)
    if form == Format.table and output is None:
        for place, row in enumerate(table.to_dict("records")):
            print("\n" * bool(place), end="")
            _show_plate(row)
    else:
        emit([table if form == Format.json else _flattened(table)], form, output, Kind.PHOTO)


def _flattened(table: pd.DataFrame) -> pd.DataFrame:
    """With text in place of lists and objects."""
    return table.assign(
        alternatives=table["alternatives"].map("; ".join),
        items=[
            "; ".join(f"{item['food']} {item['share']:.0%}" for item in items) for items in table["items"]
        ],
        question=[question["text"] if question else "" for question in table["question"]],
    )


def _show_plate(row: dict[Any, Any]) -> None:
    import pandas as pd

    from nutrispec.food import NUTRIENTS

    if not row["accepted"]:
        guesses = f" (perhaps {', '.join(row['alternatives'])})" if row["alternatives"] else ""
        print(printable(f"{row['id']}: {row['reason']}{guesses}"))
        return
    print(printable(f"{row['id']}: {row['food']}"), end="\n\n")
    if row["items"][0]["box"]:
        show(pd.DataFrame(map(_item_row, row["items"])))
        print()
    amount = row["basis"] if pd.isna(row["grams"]) else f"in {row['grams']:g} g"
    values = [_amount(row[name], name) for name in NUTRIENTS]
    ranges = [
        f"{_amount(row[f'{name}_low'], name)} to {_amount(row[f'{name}_high'], name)}" for name in NUTRIENTS
    ]
    show(pd.DataFrame({"nutrient": NUTRIENTS, amount: values, row["ranges"]: ranges}))
    if row["question"]:
        print(f"\n{row['question']['text']} The intervals span each reading. To answer, run for example:")
        print(f"  {_answer(row)}")


def _answer(row: dict[Any, Any]) -> str:
    """The command that takes the plate as it is listed."""
    items = row["items"]
    foods = " + ".join(f"{item['share']:.0%} {item['food']}" for item in items)
    grams = row["grams"] if row["grams"] > 0 else 100
    return f'nutrispec meal --food "{foods if len(items) > 1 else items[0]["food"]}" --grams {grams:g}'


def _amount(value: float, nutrient: str) -> str:
    return f"{value:.0f}" if nutrient == "energy_kcal" else f"{value:.1f}"


def _item_row(item: dict[str, Any]) -> dict[str, str]:
    left, top, right, bottom = item["box"]
    return {
        "food": item["food"],
        "share": f"{item['share']:.0%}",
        "confidence": f"{item['confidence']:.2f}",
        "where": _THIRDS[int(3 * (top + bottom) / 2)][int(3 * (left + right) / 2)],
        "alternatives": "; ".join(item["alternatives"][:_SHOWN_ALTERNATIVES]),
    }
