"""A folder of results: a report and its tables, which are written all together or not at all."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from nutrispec.outputs import RESULT_FILES, Kind, check_outputs, csv_text, kind_of, together, write_text
from nutrispec.report.page import Section, write_page


def write_results(
    folder: str | Path,
    files: Mapping[str, pd.DataFrame | str],
    kind: Kind,
    title: str,
    sections: Sequence[Section],
    byline: str = "",
) -> None:
    """Write report.html and `files`, which gives a table or a text for each file name.

    An earlier run's tables that this one lacks are removed, since they would pass for its own.
    """
    assert set(files) <= set(RESULT_FILES[kind])
    report = Path(folder, "report.html")
    check_outputs({report: title.lower()} | {Path(folder, name): kind for name in files})
    with together():
        for name, content in files.items():
            write_text(Path(folder, name), content if isinstance(content, str) else csv_text(content), kind)
        write_page(report, title, sections, byline)
    for path in (Path(folder, name) for name in RESULT_FILES[kind] if name not in files):
        if path.is_file() and kind_of(path) == kind:
            path.unlink()
