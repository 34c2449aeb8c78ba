"""The formatting of an Excel 97-2003 workbook."""

from __future__ import annotations

import io
from pathlib import Path

from nutrispec.readers.tables.workbook.formatting import Formatting, shows_percent


def survey(path: Path) -> dict[str, Formatting]:
    import xlrd

    options = {"formatting_info": True, "ragged_rows": True, "on_demand": True, "logfile": io.StringIO()}
    with xlrd.open_workbook(file_contents=path.read_bytes(), **options) as book:
        formats = {key for key, form in book.format_map.items() if shows_percent(form.format_str or "")}
        styles = {at for at, style in enumerate(book.xf_list) if style.format_key in formats}
        return {
            sheet.name: Formatting(
                [
                    (row, column)
                    for row in range(sheet.nrows)
                    for column in range(sheet.row_len(row))
                    if sheet.cell_xf_index(row, column) in styles
                ]
            )
            for sheet in (book if styles else ())
        }
