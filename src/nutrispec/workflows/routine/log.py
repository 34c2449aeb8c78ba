"""Writing the log: a CSV file of every prediction, with its time and its model."""

from __future__ import annotations

import csv
import datetime
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, as_model
from nutrispec.outputs import (
    Kind,
    append,
    check_outputs,
    csv_text,
    exclusively,
    is_stream,
    kind_of,
    write_text,
)
from nutrispec.progress import note
from nutrispec.readers.tables import decode
from nutrispec.trust import is_withheld
from nutrispec.workflows.maintain import expected_sep

_TAIL_BYTES = 1 << 20  # holds any row
_NUMBER_WITH_COMMA = re.compile(r"-?\d+,\d+(E[-+]\d+)?")


def log_predictions(model: Model | str | Path, predictions: pd.DataFrame, path: str | Path) -> None:
    """Append predictions to a log, with the time and the model's identity, for `monitor`.

    Several threads or processes may share a log, and so may models with other targets.

    Parameters
    ----------
    model : Model or path
        The model that made the predictions.
    predictions : DataFrame
        From `Model.predict` or `predict_average`. Rejected and withheld values are never logged.
    path : str or Path
        A CSV file, which is made if it is absent.

    Raises
    ------
    InputError
        If the file is there and is not such a log. It is left as it is.
    """
    path = Path(path)
    check_log(path)
    rows = _rows(as_model(model), predictions)
    with exclusively(path, Kind.LOG):
        rows.insert(0, "time", datetime.datetime.now().astimezone().isoformat(timespec="seconds"))
        if not (path.exists() and path.stat().st_size):
            write_text(path, csv_text(rows), Kind.LOG)
            return
        header = _own_header(path)
        if header is not None:
            _mend_last_row(path, len(header))
        if header is None or not set(rows) <= set(header):
            header = _rewrite(path, list(rows))
        append(path, csv_text(rows.reindex(columns=header), header=False).encode(), path.stat().st_size)


def check_log(path: str | Path) -> None:
    """Before the work starts: this is a log that can be written, or one can be made here."""
    path = Path(path)
    if is_stream(path) or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet", ".json"):
        raise InputError(f"{path}: a log is a CSV file. Name one, such as log.csv.")
    if path.is_file() and path.stat().st_size and kind_of(path) != Kind.LOG:
        raise InputError(
            f"{path} is not a log of predictions, which starts with the columns time, model and id. "
            "Nothing was added to it. Name another file."
        )
    check_outputs({path: Kind.LOG})


def _rows(model: Model, predictions: pd.DataFrame) -> pd.DataFrame:
    """Each target gains the model's expected SEP, so that the log can be judged without the model."""
    names = model.panel.names
    if missing := [name for name in ("id", *names, "accepted", "reason") if name not in predictions]:
        raise InputError(f"These predictions lack {listing(missing)}. Give the table that this model made.")
    if taken := [name for name in ("time", "model") if name in predictions]:
        raise InputError(f"A log has its own column '{taken[0]}'. Give that target or column another name.")
    rows = predictions[["id", *predictions.columns.drop("id")]].reset_index(drop=True)
    reasons = rows.reason.fillna("")
    for name in names:
        withheld = reasons.isin([reason for reason in reasons.unique() if is_withheld(name, reason)])
        rows.loc[~rows.accepted | withheld, [name, f"{name}_low", f"{name}_high"]] = np.nan
        rows.insert(rows.columns.get_loc(f"{name}_high") + 1, f"{name}_sep", expected_sep(model, name))
    for name in rows.columns.intersection(["label", "confidence"]):
        rows[name] = rows[name].where(rows.accepted)
    rows.insert(0, "model", model.identity)
    return rows.replace(r"[\r\n]", " ", regex=True)  # a row is a line


def _own_header(path: Path) -> list[str] | None:
    """The columns, unless a spreadsheet has saved the file in a form of its own."""
    with path.open("rb") as file:
        line = file.readline()
    if not line.startswith(b"time,model,id,") or b"\r" in line or not line.endswith(b"\n"):
        return None
    return next(csv.reader([line.decode(errors="replace")]))


def _mend_last_row(path: Path, cells: int) -> None:
    """A killed writer leaves part of a row, which is dropped. An editor may leave a whole row with no line end."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(max(size - _TAIL_BYTES, 0))
        last = file.read().rpartition(b"\n")[2]
    if not last:
        return
    try:
        is_whole = len(next(csv.reader([last.decode()], strict=True))) >= cells
    except (UnicodeDecodeError, csv.Error):
        is_whole = False
    if is_whole:
        append(path, b"\n", size)
    else:
        append(path, b"", size - len(last))
        note(f"{path} ended in part of a row, from a run that was stopped. That part is dropped.")


def _rewrite(path: Path, wanted: list[str]) -> list[str]:
    """Write the log again, with commas, in UTF-8 and with any new columns. Every cell is kept."""
    text = decode(path.read_bytes())
    delimiter = re.findall(r"[,;\t|]", text[:20])[0]
    header, *rows = filter(any, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    if delimiter != ",":
        note(f"{path} was saved by a spreadsheet. It is written with commas and decimal points again.")
        for row in rows:
            row[3:] = [
                cell.replace(",", ".") if _NUMBER_WITH_COMMA.fullmatch(cell) else cell for cell in row[3:]
            ]
    new = [name for name in wanted if name not in header]
    # Before `accepted`, whose presence shows that a row's numbers are whole.
    at = header.index("accepted")
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(header := header[:at] + new + header[at:])
    writer.writerows(row[:at] + [""] * len(new) + row[at:] for row in rows)
    write_text(path, content.getvalue(), Kind.LOG)
    return header
