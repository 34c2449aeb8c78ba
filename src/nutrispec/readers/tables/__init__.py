"""Delimited text, workbooks and data frames, and the layouts of spectra in them."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.readers.tables.calibration import calibration_rows, names_calibration
    from nutrispec.readers.tables.cells import as_text, number, trimmed
    from nutrispec.readers.tables.delimited import decode
    from nutrispec.readers.tables.frames import text_columns
    from nutrispec.readers.tables.headers import find_bands, id_column, id_columns, is_axis, names_axis
    from nutrispec.readers.tables.plain import read_table
    from nutrispec.readers.tables.rows import without
    from nutrispec.readers.tables.sheet import column_names
    from nutrispec.readers.tables.wavelengths import is_typed
    from nutrispec.readers.tables.wide import block_rows
else:
    __getattr__ = on_first_use(__name__)
