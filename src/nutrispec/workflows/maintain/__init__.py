"""Keeping a model fit for use: validation, transfer, and choosing samples for the lab."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.maintain.control_chart import (
        HIGH,
        LIMIT,
        RULES,
        SCATTER,
        alarm_starts,
        chart_errors,
        cumulative_sum,
        expected_sep,
    )
    from nutrispec.workflows.maintain.lab_columns import (
        find_lab_values,
        find_label_column,
        find_target,
        no_lab_values,
        refuse_other_unit,
    )
    from nutrispec.workflows.maintain.references import with_references
    from nutrispec.workflows.maintain.standards import FEWEST_SAMPLES, mixed_up
    from nutrispec.workflows.maintain.validate import FINE, LEVEL, Validation, training_remark
else:
    __getattr__ = on_first_use(__name__)
