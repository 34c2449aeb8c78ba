"""Method `auto` for spectra: a blend of ridge and kernel models."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.spectral.blend.members import Member
    from nutrispec.spectral.blend.weights import blend_weights
else:
    __getattr__ = on_first_use(__name__)
