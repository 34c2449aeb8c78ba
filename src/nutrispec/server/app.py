"""The routes of the service. They parse, and hand the work to a lane."""

import os
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, File, Form, HTTPException, Query, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import Response
from fastapi.security import HTTPBearer

from nutrispec.errors import InputError, listing
from nutrispec.limits import MAX_UPLOAD_BYTES
from nutrispec.server import responses, schemas
from nutrispec.server.guard import Access, Guard
from nutrispec.server.lanes import Lane, respond
from nutrispec.server.photos import name_foods
from nutrispec.server.served import Served
from nutrispec.server.uploads import with_uploads

_PAGE = Path(__file__).with_name("page")
# Stated here, since the system's own table of types is often wrong about scripts on Windows.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    413: {"model": schemas.Refusal, "description": responses.TOO_LARGE},
    "4XX": {"model": schemas.Refusal, "description": "The request cannot be used."},
}

ModelName = Annotated[str | None, Query(description="Needed only if several models are served.")]
ShowRejected = Annotated[bool, Query(description="Give rejected and withheld values. Do not act on them.")]
Plotted = Annotated[bool, Query(description="Give the scans too, on the model's axis.")]


def create_app(served: Sequence[Served], access: Access, *, photo: bool = True) -> FastAPI:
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
    # The guard checks the token; this only puts it in the OpenAPI description.
    described = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    app.include_router(_service(served, photo), responses=_REFUSALS, dependencies=described)
    app.include_router(_page(), include_in_schema=False)

    @app.get("/health", response_model=schemas.Health)
    async def health() -> Any:
        return {"status": "ok", "version": app.version}

    app.add_middleware(Guard, access=access)
    app.add_middleware(responses.Finish)
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization"],
        )
    return app


def _service(served: Sequence[Served], photo: bool) -> APIRouter:
    router, by_name = APIRouter(), {one.name: one for one in served}
    batches, scan_files, images = Lane("batches", 2), Lane("scan-files", 2), Lane("images", 1)

    def chosen(name: str | None) -> Served:
        if name is None and len(served) > 1:
            raise InputError(f"Several models are served. Add ?model=NAME, with one of: {listing(by_name)}.")
        if name is not None and name not in by_name:
            raise HTTPException(404, f"There is no model '{name}'. The models are: {listing(by_name)}.")
        return served[0] if name is None else by_name[name]

    @router.post("/predict", response_model=schemas.Predictions, max_body_size=responses.MAX_JSON_BYTES)
    async def predict(
        request: schemas.ScanRequest,
        model: ModelName = None,
        show_rejected: ShowRejected = False,
        spectra: Plotted = False,
    ) -> Response:
        """Values, intervals and a verdict for spectra given as JSON. A rejection is not an error."""
        work = partial(chosen(model).predict_json, request, show_rejected, spectra)
        # One scan takes less time than a hand-over to another thread and back.
        return respond(work) if len(request.values) == 1 else await batches.answer(work)

    @router.post("/predict/files", response_model=schemas.Predictions, max_body_size=MAX_UPLOAD_BYTES)
    async def predict_files(
        files: Annotated[list[UploadFile], File(description="Tables, instrument files, or images.")],
        signal: Annotated[str | None, Form(description=schemas.SIGNAL)] = None,
        x_unit: Annotated[str | None, Form(description=schemas.X_UNIT)] = None,
        model: ModelName = None,
        show_rejected: ShowRejected = False,
        spectra: Plotted = False,
    ) -> Response:
        """The same for files. Send an ENVI header with its data, and band images as `band_<nm>.png`."""
        one = chosen(model)
        work = partial(
            one.predict_files, signal=signal, x_unit=x_unit, show_rejected=show_rejected, plotted=spectra
        )
        lane = images if one.model.inputs.kind == "images" else scan_files
        return await lane.answer(partial(with_uploads, files, work))

    @router.post(
        "/photo",
        name="photo",
        response_model=schemas.Foods,
        responses={503: {"model": schemas.Refusal, "description": "The image encoder cannot be had."}},
        max_body_size=MAX_UPLOAD_BYTES,
    )
    async def recognise(
        files: Annotated[list[UploadFile], File(description="JPEG, PNG, WebP, TIFF or HEIC photos.")],
        grams: Annotated[float | None, Form(gt=0, allow_inf_nan=False, description="Gives totals.")] = None,
        food: Annotated[str | None, Form(max_length=200, description="The food, if you know it.")] = None,
    ) -> Response:
        """Name the food in each photo, and give its nutrients from food tables."""
        if not photo:
            raise HTTPException(404, "This server was started with --no-photo.")
        return await images.answer(partial(with_uploads, files, partial(name_foods, grams=grams, food=food)))

    @router.get("/models", response_model=schemas.Catalogue)
    async def models() -> Any:
        """What is served."""
        return {"models": [one.summary() for one in served], "photo": photo}

    @router.get("/models/{name}", response_model=schemas.Details)
    async def model_details(name: str) -> Any:
        """One model, with its axis and the range of its training scans."""
        return chosen(name).details()

    return router


def _page() -> APIRouter:
    """The page's files are read once, so that no request reaches the file system."""
    router = APIRouter()
    files = {
        path.name: (path.read_bytes(), _TYPES[path.suffix])
        for path in _PAGE.iterdir()
        if path.suffix in _TYPES
    }

    @router.get("/page/{name}")
    async def page_file(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name][0], media_type=files[name][1])

    @router.get("/")
    async def page() -> Response:
        return await page_file("index.html")

    return router
