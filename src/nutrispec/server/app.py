"""The service: its routes, behind the guard."""

import os
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPBearer

from nutrispec.errors import InputError
from nutrispec.food import TableSource, read_own_foods
from nutrispec.server import responses, schemas
from nutrispec.server.fields import refuse_repeats
from nutrispec.server.guard import Access, Guard
from nutrispec.server.lanes import Lane
from nutrispec.server.routes import meal_routes, page_routes, prediction_routes
from nutrispec.server.served import Catalogue, Served
from nutrispec.workflows.routine import check_log

_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"model": schemas.Refusal, "description": responses.TOO_LARGE},
    "4XX": {"model": schemas.Refusal, "description": "The request cannot be used."},
}


def create_app(
    served: Sequence[Served],
    access: Access,
    *,
    photo: bool = True,
    my_foods: TableSource | None = None,
    log: Path | None = None,
) -> FastAPI:
    if log is not None:
        check_log(log)
    os.environ["NUTRISPEC_KEEP_EMBEDDINGS"] = "0"  # an embedding tells much about its photo
    app = FastAPI(
        title="nutrispec",
        version=version("nutrispec"),
        description="Nutrients from NIR spectra and food photos. This is not a medical device.",
        docs_url=None,  # both of FastAPI's viewers load scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={InputError: responses.bad_input, RequestValidationError: responses.bad_request},
    )
    dependencies = [Depends(refuse_repeats)]
    if access.token:  # the guard checks it; this only puts it in the OpenAPI description
        dependencies.append(Depends(HTTPBearer(auto_error=False)))
    catalogue = Catalogue(tuple(served))
    images = Lane("images", 1)
    for router in (
        prediction_routes(catalogue, images, photo, log),
        meal_routes(catalogue, read_own_foods(my_foods), images, photo),
    ):
        app.include_router(router, responses=_REFUSALS, dependencies=dependencies)
    app.include_router(page_routes(), include_in_schema=False)

    @app.get("/health", response_model=schemas.Health)
    async def health() -> Any:
        return {"status": "ok", "version": app.version}

    app.add_middleware(Guard, access=access)
    app.add_middleware(responses.Envelope)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    return app
