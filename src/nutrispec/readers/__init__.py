"""One reader per file format."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.readers.conversion import Converter
    from nutrispec.readers.folders import folder_files
    from nutrispec.readers.formats import with_part
    from nutrispec.readers.options import NO_OPTIONS, ReadOptions, Wavelengths
    from nutrispec.readers.scans import NotSpectra, Scans
    from nutrispec.readers.spectra import read_spectra, stream_spectra
else:
    __getattr__ = on_first_use(__name__)
