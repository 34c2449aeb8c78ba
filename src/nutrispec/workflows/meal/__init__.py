"""A meal: its items, what each holds, and their total."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.workflows.meal.items import Item, read_items
    from nutrispec.workflows.meal.scans import open_model
    from nutrispec.workflows.meal.total import add_up, meal
else:
    __getattr__ = on_first_use(__name__)
