"""The routes of the service. They parse, and hand the work to a lane."""

from typing import TYPE_CHECKING

from nutrispec.lazy import on_first_use

if TYPE_CHECKING:
    from nutrispec.server.routes.meals import meal_routes
    from nutrispec.server.routes.page import page_routes
    from nutrispec.server.routes.predictions import prediction_routes
else:
    __getattr__ = on_first_use(__name__)
