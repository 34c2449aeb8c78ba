"""Methods for spectra."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.spectral.binning import Binning
    from nutrispec.spectral.leds import Leds, candidate_centres, fit_quadratic, is_measured
    from nutrispec.spectral.preprocessing import View, deviation, segments, with_snv
else:
    __getattr__ = on_first_use(__name__)
