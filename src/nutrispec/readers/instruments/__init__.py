"""Instrument makers' own formats, one reader a format."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.readers.instruments.envi import Cube, header_of, open_cube
else:
    __getattr__ = on_first_use(__name__)
