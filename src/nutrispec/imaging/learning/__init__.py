"""What all image networks are trained with."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.imaging.learning.checkpoint import checkpointed
    from nutrispec.imaging.learning.layers import Standardise, Tensor, convolution, mirrored
    from nutrispec.imaging.learning.loop import Objective, train_network, validation_mask
    from nutrispec.imaging.learning.schedule import CnnSettings, Schedule
else:
    __getattr__ = on_first_use(__name__)
