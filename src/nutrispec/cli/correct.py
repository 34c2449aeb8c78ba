from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from nutrispec.cli.destinations import check_files
from nutrispec.cli.options import (
    Group,
    LabColumns,
    LabSheet,
    ModelFile,
    Signal,
    Wavelengths,
    XUnit,
    parse_number,
    parse_pairs,
)
from nutrispec.cli.printing import show
from nutrispec.outputs import Kind, is_stream
from nutrispec.progress import note


class Fit(StrEnum):
    bias = "bias"
    slope = "slope"


def command(
    model: ModelFile,
    output: Annotated[Path, Option("--output", "-o", help="The new model file.")],
    data: Annotated[list[Path] | None, Argument(help="Recent scans that have lab values.")] = None,
    fit: Annotated[Fit, Option(help="What to take from the scans: an offset, or a slope too.")] = Fit.bias,
    bias: Annotated[
        list[str] | None,
        Option(metavar="TARGET=NUMBER", help="Subtract this: the bias that validate prints."),
    ] = None,
    slope: Annotated[list[str] | None, Option(metavar="TARGET=NUMBER", help="Multiply by this.")] = None,
    intercept: Annotated[list[str] | None, Option(metavar="TARGET=NUMBER", help="Then add this.")] = None,
    references: LabSheet = None,
    target: LabColumns = None,
    group: Group = None,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Correct a model's bias or slope, from lab values or by given numbers, and write a new model."""
    import pandas as pd

    from nutrispec.workflows.routine.correct import correct

    check_files({output: Kind.MODEL}, [model, *(data or ()), references, wavelengths])
    new = correct(
        model,
        data or None,
        fit=fit.value,
        bias=_numbers(bias, "--bias"),
        slope=_numbers(slope, "--slope"),
        intercept=_numbers(intercept, "--intercept"),
        references=references,
        targets=parse_pairs(target, "--target", "fat_pct=Fat"),
        group=group,
        signal=signal,
        x_unit=x_unit,
        wavelengths=wavelengths,
    )
    new.save(output)
    if not is_stream(output):  # which may be standard output
        scores = [new.validation.scores(name) for name in new.panel.names]
        table = pd.DataFrame(new.summary()["correction"]).assign(
            before_rmse=[one.before_rmse for one in scores], expected_rmse=[one.rmse for one in scores]
        )
        show(table[[not one.computed for one in scores]].dropna(axis=1, how="all"))
    note(f"Wrote {output}. {new.identity_line} Check it on other samples with `nutrispec validate`.")


def _numbers(texts: list[str] | None, option: str) -> dict[str, float]:
    return {
        name: parse_number(text, option) for name, text in parse_pairs(texts, option, "fat_pct=0.3").items()
    }
