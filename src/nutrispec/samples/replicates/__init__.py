"""Signs that rows with different ids are scans or views of one sample: one module a sign.

Each gives integer codes, equal for the rows that it joins.
"""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.samples.replicates.closeness import by_closeness
    from nutrispec.samples.replicates.links import codes_of, first_rows, joined, standardised
    from nutrispec.samples.replicates.names import by_name
    from nutrispec.samples.replicates.order import by_order
    from nutrispec.samples.replicates.shapes import levels_and_slopes
    from nutrispec.samples.replicates.ties import by_lab_values
else:
    __getattr__ = on_first_use(__name__)
