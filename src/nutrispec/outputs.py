"""Writing files so that a failure leaves the earlier ones whole, and text stays text."""

from __future__ import annotations

import math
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


def cache_folder() -> Path:
    """Where this machine keeps what is safe to delete: encoders, embeddings and checkpoints."""
    return Path(os.environ.get("NUTRISPEC_CACHE", Path.home() / ".cache" / "nutrispec"))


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
    names = table.columns.tolist()
    return [dict(zip(names, map(_plain, row), strict=True)) for row in table.to_numpy(object).tolist()]


def _plain(cell: Any) -> Any:
    cell = cell.item() if hasattr(cell, "item") else cell
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def cell_text(cell: Any) -> str:
    """A value as people read it: about four digits, and nothing where it is missing."""
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        return f"{cell:.0f}" if 1e3 <= abs(cell) < 1e9 else f"{cell:.{4 if abs(cell) >= 1 else 3}g}"
    return str(cell)
