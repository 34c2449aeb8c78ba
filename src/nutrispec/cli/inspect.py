"""`nutrispec inspect`: what was understood of each file."""

import enum
import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nutrispec.errors import listing


class Format(enum.StrEnum):
    table = "table"
    json = "json"


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE|MODEL...", help="Spectra, photos, folders of them, or models."),
    ],
    format: Annotated[Format, typer.Option(help="How to print the result.")] = Format.table,
    signal: Annotated[str | None, typer.Option(help="What the values are, if a file does not say.")] = None,
    x_unit: Annotated[str | None, typer.Option(help="nm, um or cm-1, if a file does not say.")] = None,
) -> None:
    """Show what nutrispec reads in each file: the axis, the signal kind, ids and lab values."""
    from nutrispec.readers.formats import folder_files
    from nutrispec.readers.images import SUFFIXES

    files = [file for path in paths for file in (folder_files(path, SUFFIXES) if path.is_dir() else [path])]
    summaries = [{"file": str(file)} | _summary(file, signal, x_unit) for file in files]
    if format == Format.json:
        typer.echo(json.dumps(summaries, indent=2))
    else:
        typer.echo("\n\n".join(map(_text, summaries)))


def _summary(path: Path, signal: str | None, x_unit: str | None) -> dict[str, Any]:
    from nutrispec.model import archive
    from nutrispec.readers import images
    from nutrispec.readers.describe import describe

    if images.is_image(path):
        return images.describe_image(path)
    if archive.is_model_file(path):
        return archive.describe_file(path)
    return describe(path, signal=signal, x_unit=x_unit)


def _text(summary: dict[str, Any]) -> str:
    return "\n".join([summary["file"], *(f"  {key}  {value}" for key, value in summary.items()), listing([])])
