"""`nutrispec inspect`: what was understood of each file."""

import json
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from nutrispec.cli.options import Signal, Wavelengths, XUnit
from nutrispec.errors import listing
from nutrispec.outputs import printable

_SHOWN_FILES = 10


class Format(StrEnum):
    table = "table"
    json = "json"


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="FILE|MODEL...", help="Spectra, photos, folders of them, or models."),
    ],
    form: Annotated[Format, typer.Option("--format", help="How to print the result.")] = Format.table,
    signal: Signal = None,
    x_unit: XUnit = None,
    wavelengths: Wavelengths = None,
) -> None:
    """Show what nutrispec reads in each file: the axis, the signal kind, ids and lab values."""
    from nutrispec.workflows import inspect

    summaries = inspect(paths, signal=signal, x_unit=x_unit, wavelengths=wavelengths)
    print(
        json.dumps(summaries, indent=2)
        if form == Format.json
        else printable("\n\n".join(map(_text, summaries)))
    )


def _text(summary: dict[str, Any]) -> str:
    facts: dict[str, Any] = _spectra_facts(summary) if "n_grids" in summary else summary | {"file": None}
    if "provenance" in facts:
        facts["provenance"] = _provenance_facts(summary["provenance"])
    return "\n".join([summary["file"], *_lines(facts, "  ")])


def _lines(facts: dict[str, Any], indent: str) -> Iterator[str]:
    """A line a fact. A list of records, such as a model's targets, is shown side by side."""
    facts = {
        name.replace("_", " "): value for name, value in facts.items() if value not in (None, "", [], {})
    }
    width = max(map(len, facts), default=0)
    for name, value in facts.items():
        if isinstance(value, list) and isinstance(value[0], dict):
            keys = dict.fromkeys(key for record in value for key in record)
            columns = [[_plain(record.get(key)) for key in keys] for record in value]
            padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
            value = {key: "  ".join(row).rstrip() for key, *row in zip(keys, *padded, strict=True)}
        if isinstance(value, dict):
            yield indent + name
            yield from _lines(value, indent + "  ")
        else:
            yield f"{indent}{name:<{width}}  {_plain(value)}"


def _provenance_facts(step: dict[str, Any]) -> dict[str, Any]:
    """The files as `sha256sum` lists them."""
    files = {file["sha256"]: file["name"] for file in step["files"][:_SHOWN_FILES]}
    if len(step["files"]) > _SHOWN_FILES:
        files[f"and {len(step['files']) - _SHOWN_FILES:,} more"] = "--format json lists all"
    earlier = _provenance_facts(step["earlier"]) if "earlier" in step else None
    return step | {"date": step["date"] or "not recorded", "files": files, "earlier": earlier}


def _spectra_facts(summary: dict[str, Any]) -> dict[str, str]:
    unit = summary["x_unit"].replace("unknown", "(no unit; give --x-unit)")
    grids = f"; the first of {summary['n_grids']} grids" if summary["n_grids"] > 1 else ""
    signal = summary["signal"].replace("unknown", "not stated") + (
        " in percent" if summary["percent"] else ""
    )
    missing = summary["missing_references"]
    return {
        "spectra": f"{summary['n_spectra']:,}",
        "samples": f"{summary['n_samples']:,}: {listing(summary['ids'][:4])}"
        + ", ..." * (summary["n_samples"] > 4),
        "axis": f"{summary['n_points']:,} points, {summary['first_x']:g} to {summary['last_x']:g} {unit}{grids}",
        "signal": f"{signal}; the first spectrum runs from {_plain(summary['first_y'])} to {_plain(summary['last_y'])}",
        "lab values": ", ".join(
            f"{name} ({count} missing)" if count else name for name, count in missing.items()
        ),
        "other columns": listing((name for name in summary["columns"] if name not in missing), 12),
        "unusable": f"{summary['n_problems']:,}, such as {summary['problems'][0]}"
        if summary["problems"]
        else "",
    }


def _plain(value: Any) -> str:
    if isinstance(value, list):
        return listing(map(_plain, value), 12)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
