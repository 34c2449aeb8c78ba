"""Correcting a rig's images: dark level, uneven light, and the register of its bands."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.correction.registration import Registration, largest_move, warped
    from nutrispec.imaging.correction.rig import RigCorrection, correction_of, uncorrected
    from nutrispec.imaging.correction.shading import SIDE, Shading, channel_names, fit_shading
else:
    __getattr__ = on_first_use(__name__)
