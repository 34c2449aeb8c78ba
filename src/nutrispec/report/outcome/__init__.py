"""The parts that training, evaluation and validation reports share, all made from an `Outcome`."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.report.outcome.fitness import RULE_OF_THUMB
    from nutrispec.report.outcome.plots import class_section, distance_section, prediction_section
    from nutrispec.report.outcome.rows import verdict_section, worst_section
    from nutrispec.report.outcome.scores import score_sections, subset_sections
    from nutrispec.report.outcome.text import counted, shown
else:
    __getattr__ = on_first_use(__name__)
