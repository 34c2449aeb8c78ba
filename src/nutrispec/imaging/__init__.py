"""Methods for images, and band translators."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.band_ridge import fit_band_ridge, measure_channels
else:
    __getattr__ = on_first_use(__name__)
