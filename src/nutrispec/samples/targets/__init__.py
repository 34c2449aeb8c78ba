"""From a table's columns and the user's options to the quantities that a model predicts."""

from nutrispec.samples.targets.energy import energy_lacks
from nutrispec.samples.targets.panel import choose_targets
from nutrispec.samples.targets.values import lab_values, read_lab_column

__all__ = ["choose_targets", "energy_lacks", "lab_values", "read_lab_column"]
