"""Options that several commands share."""

import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nutrispec.cli.printing import Format
from nutrispec.errors import InputError

Data = Annotated[list[Path], Argument(help="Tables, instrument files, folders, or an image manifest.")]
ModelFile = Annotated[Path, Argument(help="A model file.")]
Signal = Annotated[
    str | None,
    Option(
        metavar="KIND",
        help="What the scans hold: absorbance, reflectance or transmittance (add % for percent).",
    ),
]
XUnit = Annotated[
    str | None, Option(metavar="UNIT", help="The axis unit, if the file lacks it: nm, um or cm-1.")
]
Wavelengths = Annotated[
    str | None,
    Option(
        metavar="AXIS",
        help="For numbered or headerless columns: FIRST:LAST, a list with commas, or a file of them.",
    ),
]
LabSheet = Annotated[
    Path | None,
    Option("--references", metavar="TABLE", help="A lab sheet, joined by id. book.xlsx:Sheet picks a sheet."),
]
LabColumns = Annotated[
    list[str] | None,
    Option(
        "--target", "--nutrient", metavar="TARGET=COL", help="The lab column for one of the model's targets."
    ),
]
Group = Annotated[
    str | None, Option(metavar="COL", help="The column of physical samples. Overrides all others.")
]
By = Annotated[
    list[str] | None,
    Option(
        metavar="COL|none", help="Score each food, instrument or batch too. Default: such columns are found."
    ),
]
FoldColumn = Annotated[str | None, Option(metavar="COL", help="Each row's test fold, or 'train'.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
OutputFile = Annotated[Path | None, Option("--output", "-o", help="Write here, as CSV or by a .json suffix.")]
OutputFormat = Annotated[Format | None, Option("--format", help="A table by default.")]
ShowRejected = Annotated[
    bool, Option("--show-rejected", help="Show rejected and withheld values. Do not act on them.")
]
Register = Annotated[bool, Option("--register", help="Move each image band onto its photo.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]


def _choices(
    target: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to predict. Default: all nutrients.")
    ] = None,
    label: Annotated[str | None, Option(metavar="COL", help="The column of classes to learn.")] = None,
    group: Group = None,
    batch: Annotated[
        str | None, Option(metavar="COL|none", help="The day, lot or instrument. Default: found by its name.")
    ] = None,
    known: Annotated[
        str | None,
        Option(metavar="COL", help="For photos: a quantity given at prediction too, such as the weight."),
    ] = None,
    nutrient: Annotated[
        list[str] | None,
        Option(metavar="NAME=COL|NUMBER", help="Say which column, or constant, is a nutrient."),
    ] = None,
    references: LabSheet = None,
    coverage: Annotated[float, Option(help="The share of true values that intervals should hold.")] = 0.9,
    seed: Seed = 0,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
    range_: Annotated[
        list[str] | None, Option("--range", metavar="NM:NM", help="Use only these wavelengths.")
    ] = None,
    exclude: Annotated[list[str] | None, Option(metavar="ID", help="Leave out this sample.")] = None,
    basis: Annotated[str | None, Option(help="as-is, dry, portion or volume.")] = None,
    carbohydrate: Annotated[str | None, Option(help="total (includes fibre, US) or available (EU).")] = None,
    bands: Annotated[
        str | None, Option(metavar="NM,NM|none", help="The image bands to use beside RGB.")
    ] = None,
    translator: Annotated[
        Path | None, Option(metavar="MODEL", help="Predict the bands from RGB with this.")
    ] = None,
    white: Annotated[Path | None, Option(metavar="IMAGES", help="A rig's images of a white surface.")] = None,
    dark: Annotated[Path | None, Option(metavar="IMAGES", help="Its images with the lights off.")] = None,
    flat: Annotated[
        Path | None, Option(metavar="IMAGES", help="Its images of a plain surface that fills the view.")
    ] = None,
    register: Register = False,
    encoder: Annotated[str | None, Option(metavar="NAME|FOLDER", help="A pretrained image encoder.")] = None,
    device: Annotated[str | None, Option(help="Where networks train: auto, cpu, cuda or mps.")] = None,
    epochs: Annotated[int | None, Option(help="For networks.")] = None,
    alpha: Annotated[float | None, Option(help="For the uncertainty loss.")] = None,
    beta: Annotated[float | None, Option(help="For the uncertainty loss.")] = None,
    option: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Any other setting of the method.")
    ] = None,
) -> dict[str, Any]:
    shortcuts = {"encoder": encoder, "device": device, "epochs": epochs, "alpha": alpha, "beta": beta}
    return {
        "targets": target or (),
        "label": label,
        "group": group,
        "batch": batch,
        "known": known,
        "nutrients": parse_pairs(nutrient, "--nutrient", "carbohydrate=0"),
        "references": references,
        "coverage": coverage,
        "seed": seed,
        "signal": signal,
        "x_unit": x_unit,
        "wavelengths": wavelengths,
        "ranges": [_range(text) for text in range_ or ()],
        "exclude": exclude or (),
        "basis": basis,
        "carbohydrate": carbohydrate,
        "bands": None if bands is None else parse_bands(bands),
        "translator": translator,
        "white": white,
        "dark": dark,
        "flat": flat,
        "register": register,
        "options": {k: v for k, v in shortcuts.items() if v is not None}
        | parse_pairs(option, "--option", "epochs=50"),
    }


def training_inputs(data: list[Path], choices: dict[str, Any]) -> list[object]:
    """Everything that a training reads."""
    return [
        *data,
        *(choices[name] for name in ("references", "translator", "wavelengths", "white", "dark", "flat")),
    ]


def with_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all of `train`'s options. They reach its `choices` parameter as keywords of `Plan`."""
    shared = inspect.signature(_choices).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "choices"]

    @functools.wraps(command)
    def wrapper(**given: Any) -> None:
        choices = _choices(**{name: given.pop(name) for name in shared})
        command(choices=choices, **given)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {p.name: p.annotation for p in parameters}
    return wrapper


def parse_pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    for text in texts or ():
        if "=" not in text:
            raise InputError(f"{option} takes a name, '=' and a value, such as {example}; found '{text}'.")
    return {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in texts or ())}


def parse_number(text: str, option: str) -> float:
    try:
        return float(text)
    except ValueError as error:
        raise InputError(
            f"{option} takes numbers with a decimal point, such as 3.2; found '{text}'."
        ) from error


def _range(text: str) -> tuple[float, float]:
    if not (ends := re.fullmatch(r"\s*(\d+\.?\d*)\s*[:-]\s*(\d+\.?\d*)\s*", text)):
        raise InputError(f"--range takes two wavelengths in nm, such as 900:1650; found '{text}'.")
    return float(ends[1]), float(ends[2])


def parse_bands(text: str) -> tuple[float, ...]:
    try:
        return () if text.casefold() == "none" else tuple(map(float, text.split(",")))
    except ValueError as error:
        raise InputError(
            f"--bands takes wavelengths in nm, such as 850,970, or 'none'; found '{text}'."
        ) from error
