"""The demonstrations."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.demos.images import REMARK, run
    from nutrispec.workflows.demos.spectra import demo_model, demo_scans
else:
    __getattr__ = on_first_use(__name__)
