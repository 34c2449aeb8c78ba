"""What every method takes and gives."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.method.contract import (
        ComponentSearch,
        Doubt,
        Estimate,
        Fit,
        Predictor,
        Task,
        held_out_estimate,
    )
    from nutrispec.method.device import pick_device
    from nutrispec.method.graph import Graph
    from nutrispec.method.loss import squared_error, uncertainty_loss
    from nutrispec.method.nesting import with_nested_errors
else:
    __getattr__ = on_first_use(__name__)
