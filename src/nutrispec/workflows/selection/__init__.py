"""Choosing bands and LEDs."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.selection.fold import quick_choices
    from nutrispec.workflows.selection.scores import correlations
    from nutrispec.workflows.selection.select import Selection
else:
    __getattr__ = on_first_use(__name__)
