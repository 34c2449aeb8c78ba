"""Frozen pretrained image encoders."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.encoder.frozen import (
        CELL_OUTPUTS,
        GRIDS,
        OUTPUTS,
        SIGLIP,
        SIGLIP2_SHARPNESS,
        SIGLIP_SHARPNESS,
        Encoder,
    )
else:
    __getattr__ = on_first_use(__name__)
