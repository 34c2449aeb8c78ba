"""Example data and simulators."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.datasets.rig import simulate_rig, write_rig
    from nutrispec.datasets.tecator import load_tecator
else:
    __getattr__ = on_first_use(__name__)
