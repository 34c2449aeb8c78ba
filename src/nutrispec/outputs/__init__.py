"""Everything that is written: no input is replaced, no file is left half written, and text stays text."""

from nutrispec.outputs.appending import append, exclusively
from nutrispec.outputs.drafts import cache_folder, replacing, together
from nutrispec.outputs.files import check_outputs, write_png, write_text, writing, writing_text
from nutrispec.outputs.kinds import RESULT_FILES, Kind, is_result, kind_of
from nutrispec.outputs.streams import is_stream
from nutrispec.outputs.text import cell_text, csv_text, notebook_html, printable, records

__all__ = [
    "RESULT_FILES",
    "Kind",
    "append",
    "cache_folder",
    "cell_text",
    "check_outputs",
    "csv_text",
    "exclusively",
    "is_result",
    "is_stream",
    "kind_of",
    "notebook_html",
    "printable",
    "records",
    "replacing",
    "together",
    "write_png",
    "write_text",
    "writing",
    "writing_text",
]
