"""Calibration transfer to another instrument or season."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.spectral.transfer.fitting import (
        centred,
        correction_views,
        fit_correction,
        paired,
        resampling,
    )
    from nutrispec.spectral.transfer.predictor import Standardisation, Transferred
else:
    __getattr__ = on_first_use(__name__)
