"""A model in daily use: its log, the monitor of that log, corrections and comparisons."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.routine.compare import Comparison
    from nutrispec.workflows.routine.findings import (
        CHECK,
        LAB,
        LABELS,
        OUTSIDE,
        RECENT,
        REFUSALS,
        REPLACED,
        SHIFT,
        SPECIFICATION,
        UNCERTAIN,
        Finding,
    )
    from nutrispec.workflows.routine.log import check_log, log_predictions
    from nutrispec.workflows.routine.monitor import Monitoring
else:
    __getattr__ = on_first_use(__name__)
