"""HTML reports and their plots."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.report.bands import write_band_report
    from nutrispec.report.cube import map_files, write_map
    from nutrispec.report.evaluation import write_evaluation
    from nutrispec.report.monitoring import write_monitoring
    from nutrispec.report.selection import write_selection
    from nutrispec.report.training import write_training_report
    from nutrispec.report.validation import write_validation
else:
    __getattr__ = on_first_use(__name__)
