"""Writing files so that a failure leaves the earlier ones whole, and text stays text."""

from __future__ import annotations

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nutrispec.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Give a temporary path, with the same suffix, that takes the place of `path` on success."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name to write to.")
    if path.exists() and not path.is_file():  # a pipe or device, such as /dev/stdout
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.part{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def csv_text(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which no cell is a spreadsheet formula, and booleans are `true` and `false`."""
    safe = table.rename(columns=_as_text)
    for name, dtype in safe.dtypes.items():
        if dtype.kind == "b":
            safe[name] = safe[name].map({True: "true", False: "false"})
        elif dtype.kind == "O":
            safe[name] = safe[name].map(_as_text)
    return safe.to_csv(index=False, header=header, float_format="%.7g", lineterminator="\n")


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain values for JSON, with None where a value is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
