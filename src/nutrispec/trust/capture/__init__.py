"""Faults in how a capture was taken: its light, and whether its bands fit its photo."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.trust.capture.check import CaptureCheck
    from nutrispec.trust.capture.lighting import RGB
    from nutrispec.trust.capture.pairs import check_pairs
    from nutrispec.trust.capture.register import EdgeMeter
else:
    __getattr__ = on_first_use(__name__)
