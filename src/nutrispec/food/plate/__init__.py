"""The foods on a plate and its nutrients, from one photo."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.food.plate.mixture import mix
    from nutrispec.food.plate.reader import plate_reader
    from nutrispec.food.plate.result import Plate, PlateItem
else:
    __getattr__ = on_first_use(__name__)
