"""Results on standard output or in a file: a table to read, CSV or JSON."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

from nutrispec.outputs import Kind, cell_text, csv_text, printable, records, writing_text

if TYPE_CHECKING:
    import pandas as pd


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


def table_text(table: pd.DataFrame) -> str:
    """Aligned columns, never cut short. `x`, `x_low` and `x_high` are shown as one column."""
    columns = {str(name): [cell_text(cell) for cell in table[name].tolist()] for name in table.columns}
    for name in list(columns):
        if f"{name}_low" in columns and f"{name}_high" in columns:
            cells = zip(columns[name], columns.pop(f"{name}_low"), columns.pop(f"{name}_high"), strict=True)
            columns[name] = [f"{value} ({low} to {high})" if value else "" for value, low, high in cells]
    padded = []
    for name, texts in columns.items():
        lines = [printable(text).replace("\n", " ") for text in (name, *texts)]
        width = max(map(len, lines))
        numeric = name in table and table[name].dtype.kind in "fiu" and f"{name}_low" not in table
        padded.append([line.rjust(width) if numeric else line.ljust(width) for line in lines])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))


def show(table: pd.DataFrame) -> None:
    sys.stdout.write(table_text(table))


def format_for(form: Format | None, output: Path | None) -> Format:
    """The format asked for, or else a table on the screen, and in a file what its suffix says."""
    if form is not None or output is None:
        return form or Format.table
    return Format.json if output.suffix.lower() == ".json" else Format.csv


def emit(
    tables: Iterable[pd.DataFrame],
    form: Format | None,
    output: Path | None = None,
    kind: Kind = Kind.PREDICTIONS,
) -> None:
    """Write blocks of rows as they come. A file appears whole or not at all."""
    form = format_for(form, output)
    with nullcontext(sys.stdout) if output is None else writing_text(output, kind) as stream:
        if form == Format.json:
            _write_json(tables, stream)
        else:
            for i, table in enumerate(tables):
                stream.write(csv_text(table, header=i == 0) if form == Format.csv else table_text(table))


def _write_json(tables: Iterable[pd.DataFrame], stream: TextIO) -> None:
    separator = "[\n"
    for table in tables:
        for record in records(table):
            stream.write(separator + json.dumps(record))
            separator = ",\n"
    stream.write("[]\n" if separator == "[\n" else "\n]\n")


def show_scores(scores: pd.DataFrame) -> None:
    """The main held-out figures."""
    main = ["method", "by", "subset", "target", "n", "rmse", "batch_rmse", "bias", "rpd", "r2", "coverage"]
    main += ["accuracy", "acceptance"]
    table = scores[[name for name in main if name in scores]]
    if "computed" in scores:
        table = table.assign(
            target=table.target.where(~scores.computed.eq(True), table.target + " (computed)")
        )
    show(table)
