"""Finding placeholders, typos and rows in another unit among the lab values, while a rare true value survives."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.trust.lab_errors.photos import photo_errors, placeholder_errors
    from nutrispec.trust.lab_errors.scans import scan_errors
    from nutrispec.trust.lab_errors.sums import energy_errors
    from nutrispec.trust.lab_errors.suspects import LabError
else:
    __getattr__ = on_first_use(__name__)
