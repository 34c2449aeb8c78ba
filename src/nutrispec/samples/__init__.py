"""Measurements, and what travels with them."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.samples.base import JoinedCell, Samples, per_row, row_fields
    from nutrispec.samples.batches import names_instruments
    from nutrispec.samples.captures import Capture, Captures
    from nutrispec.samples.groups import BY_VIEW, find_groups
    from nutrispec.samples.ingredients import ingredient_amounts
    from nutrispec.samples.known import Known, KnownValues, read_known
    from nutrispec.samples.lab_values import parse_lab_values
    from nutrispec.samples.memory_capture import ArrayCapture, resized
    from nutrispec.samples.references import References, find_references
    from nutrispec.samples.spectra import SIGNALS, Spectra, band_spacing
    from nutrispec.samples.subsets import with_subsets
else:
    __getattr__ = on_first_use(__name__)
