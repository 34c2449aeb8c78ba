"""Checking where a command will write, before its work starts."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from nutrispec.errors import InputError
from nutrispec.outputs import RESULT_FILES, Kind, check_outputs, is_stream


def check_files(outputs: Mapping[Path, str], inputs: Iterable[object]) -> None:
    """`check_outputs`, for inputs that may name a sheet or a variable, as in book.xlsx:Raw."""
    check_outputs(outputs, _files(inputs))


def check_table(output: Path | None, kind: Kind, inputs: Iterable[object]) -> None:
    if output is None:
        return
    if output.suffix.lower() in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"{output}: results are written as CSV or JSON. Name a .csv or .json file.")
    check_files({output: kind}, inputs)


def check_result_folder(output: Path | None, report: Kind, tables: Kind, inputs: Iterable[object]) -> None:
    """For report.html and any files of results that are there."""
    if output is not None:
        found = {output / name: tables for name in RESULT_FILES[tables] if (output / name).exists()}
        check_files({output / "report.html": report} | found, inputs)


def report_beside(output: Path, kind: Kind, report_kind: Kind, inputs: Iterable[object]) -> Path | None:
    """Check a model file and its report, and give the report's path. A stream has nothing beside it."""
    if is_stream(output) or output.is_dir():
        check_files({output: kind}, inputs)
        return None
    report = output.with_suffix(".report.html" if output.suffix.lower() == ".html" else ".html")
    check_files({output: kind, report: report_kind}, inputs)
    return report


def check_demo(example: Path, outputs: Mapping[Path, str]) -> None:
    """A demo chooses its own file names, so it replaces a model or a report only beside its own example data."""
    check_outputs({example: Kind.EXAMPLE, **outputs})
    if not example.exists() and (taken := [path for path in outputs if path.exists()]):
        raise InputError(f"{taken[0]} is already there, and is not from a demo. Give -o another folder.")


def _files(inputs: Iterable[object]) -> Iterator[Path]:
    from nutrispec.readers import with_part

    for item in inputs:
        if isinstance(item, str | Path):
            yield with_part(Path(item))[0]
