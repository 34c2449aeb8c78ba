"""Telling, from its content alone, which kind of output a file is."""

import csv
import json
import re
import zipfile
from contextlib import suppress
from enum import StrEnum
from pathlib import Path


class Kind(StrEnum):
    """What nutrispec writes, in the words of a message. A report's kind is its title in lower case."""

    MODEL = "model"
    TRANSLATOR = "band translator"
    EXPORT = "exported model"
    TRAINING_REPORT = "training report"
    EVALUATION_REPORT = "evaluation report"
    VALIDATION_REPORT = "validation report"
    SELECTION_REPORT = "band selection"
    TRANSLATOR_REPORT = "band translator report"
    MONITOR_REPORT = "monitoring report"
    LOG = "log of predictions"
    MONITORING = "result of monitoring"
    COMPARISON = "comparison of two models"
    PREDICTIONS = "table of predictions"
    EVALUATION = "result of an evaluation"
    VALIDATION = "result of a validation"
    SELECTION = "result of a band selection"
    SUGGESTIONS = "list of suggested samples"
    PHOTO = "table of foods in photos"
    MEAL = "table of a meal"
    FOODS = "list of foods"
    BAND_INDEX = "list of predicted bands"
    PREDICTED_BAND = "predicted band"
    MAP = "nutrient map"
    EXAMPLE = "copy of the example data"  # looks like a user's data, so only the same bytes may replace it

    @property
    def mark(self) -> str:
        """The text that a picture or an ENVI header carries, to be known again."""
        return f"{self.value}, made by nutrispec"


# All the files that a folder of results of each kind may hold, beside its report.
RESULT_FILES = {
    Kind.EVALUATION: (
        "results.json",
        *(f"{name}.csv" for name in ("scores", "scores_by", "scores_by_seed", "predictions", "repeats")),
        *(f"{name}.csv" for name in ("comparison", "confused", "confusion")),
        *(f"paper_{name}.csv" for name in ("summary", "metrics", "differences", "ranking", "correlations")),
        *(f"paper_{name}.csv" for name in ("sweep", "thresholds")),
        *(f"paper_table_{number}.csv" for number in range(2, 7)),
    ),
    Kind.VALIDATION: ("validation.csv", "scores_by.csv", "predictions.csv"),
    Kind.SELECTION: ("selection.csv", "correlations.csv"),
    Kind.MONITORING: ("findings.csv", "results.csv"),
}

_HEAD_BYTES = 1 << 14  # holds any header of ours
_MANIFEST = "nutrispec.json"
_FOOTER = b"<footer>Made by nutrispec"
_TITLE = re.compile(rb"<!doctype html>.*?<title>(.*?)</title>", re.DOTALL)
_ONNX = re.compile(rb"\x08.\x12\x09nutrispec", re.DOTALL)  # fields 1 and 2: ir_version, producer_name
# Also as a spreadsheet saves it. Matched without zero bytes, which leaves ASCII as it is in UTF-16.
_LOG = re.compile(rb'[^\w\n]{0,4}time"?([,;\t|])"?model"?\1"?id"?\1[^\n]*\1"?accepted"?\1"?reason')
_MARKED = (b"\x89PNG", b"II", b"MM", b"ENVI")
_FEWEST_WAVELENGTHS = 3  # numbers in a header: scans with results pasted in are still scans

# A table is of the first kind whose patterns each match one of its columns.
_COLUMNS = (
    (Kind.MONITORING, "model chart subject status finding"),
    (Kind.MONITORING, "time model id target specification"),
    (Kind.COMPARISON, "target measure first second difference"),
    (Kind.MEAL, "item grams source basis accepted reason"),
    (Kind.PHOTO, "id food confidence basis accepted reason"),
    (Kind.EVALUATION, "id uncertainty accepted reason method fold"),
    (Kind.VALIDATION, "id uncertainty accepted reason .+_reference"),
    (Kind.PREDICTIONS, "id uncertainty basis accepted reason"),
    (Kind.VALIDATION, "target samples acceptance verdict why"),
    (Kind.EVALUATION, "method acceptance n|rmse_z"),
    (Kind.VALIDATION, "by subset target n acceptance samples"),
    (Kind.EVALUATION, "method against measure|metric"),
    (Kind.EVALUATION, "method true predicted share_of_class"),
    (Kind.EVALUATION, "method true predicted_.+"),
    (Kind.EVALUATION, "method target measure seeds"),
    (Kind.EVALUATION, "images method bands split accuracy|mape"),
    (Kind.EVALUATION, "band psnr ssim split"),
    (Kind.EVALUATION, "table correlation_with"),
    (Kind.EVALUATION, "method signal spearman.*"),
    (Kind.EVALUATION, "threshold acceptance p_value|fold"),
    (Kind.SELECTION, "correlation_with"),
    (Kind.SELECTION, "count bands"),
    (Kind.SUGGESTIONS, "rank id scans distance place"),
    (Kind.BAND_INDEX, r"id reason predicted_[\d.]+"),
    (Kind.FOODS, "food match basis"),
)


def kind_of(path: Path) -> str | None:
    """The kind of output that this file is, or None if nutrispec did not write it."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES)
            if page := _TITLE.match(head):
                file.seek(max(path.stat().st_size - _HEAD_BYTES, 0))
                return page[1].decode(errors="replace").lower() if _FOOTER in file.read() else None
    except OSError:
        return None
    if head.startswith(b"PK") and head[30:].startswith(_MANIFEST.encode()):
        return _stored_kind(path)
    if _ONNX.match(head):
        return Kind.EXPORT
    if head.startswith(_MARKED) and (marked := [kind for kind in Kind if kind.mark.encode() in head]):
        return marked[0]
    if path.suffix == ".img":  # bare numbers, which their header describes
        headers = (path.with_suffix(suffix) for suffix in (".hdr", ".HDR"))
        return Kind.MAP if Kind.MAP in map(kind_of, headers) else None
    return _table_kind(head)


def is_result(head: bytes) -> bool:
    """Whether a file that starts so is a table or map of results, which a folder's reader passes over."""
    if head.startswith(b"ENVI"):
        return Kind.MAP.mark.encode() in head
    return _table_kind(head[:_HEAD_BYTES]) is not None


def _stored_kind(path: Path) -> Kind:
    """A file that is cut short counts as a model, so that training again mends it."""
    with (
        suppress(zipfile.BadZipFile, OSError, ValueError, LookupError, TypeError),
        zipfile.ZipFile(path) as file,
    ):
        if "translator" in json.loads(file.read(_MANIFEST))["content"]["part"]:
            return Kind.TRANSLATOR
    return Kind.MODEL


def _table_kind(head: bytes) -> Kind | None:
    if _LOG.match(head.replace(b"\0", b"")):
        return Kind.LOG
    if re.match(rb'\{\s*"remarks": \[', head):
        return Kind.EVALUATION
    columns = _columns(head)
    names = set(columns)
    for kind, patterns in _COLUMNS:
        if all(_has_column(names, pattern) for pattern in patterns.split()):
            scans = sum(name.replace(".", "").isdigit() for name in names) >= _FEWEST_WAVELENGTHS
            return None if scans or (kind == Kind.PREDICTIONS and _was_extended(columns)) else kind
    return None


def _has_column(names: set[str], pattern: str) -> bool:
    """Plain names are looked up, since every scan in a folder is tried, and may have a thousand columns."""
    return pattern in names if pattern.isidentifier() else any(re.fullmatch(pattern, name) for name in names)


def _was_extended(columns: list[str]) -> bool:
    """Whether a user has added columns, such as notes, to the right of predictions."""
    return any(not name.startswith("replicates") for name in columns[columns.index("reason") + 1 :])


def _columns(head: bytes) -> list[str]:
    """The column names of a table written as JSON, as CSV or aligned."""
    if head.startswith((b"[\n{", b"[\r\n{")):
        record = head.splitlines()[1].decode(errors="replace")
        return re.findall(r'[{,] ?"((?:[^"\\]|\\.)*)": ', record)
    line = re.split(rb"[\r\n]", head, maxsplit=1)[0].decode(errors="replace")
    return max(next(csv.reader([line]), []), re.split(" {2,}", line.strip()), key=len)
