"""The routes of trained models."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, File, Form, Query, UploadFile
from fastapi.responses import Response

from nutrispec.limits import MAX_UPLOAD_BYTES
from nutrispec.server import schemas
from nutrispec.server.fields import read_options
from nutrispec.server.lanes import Lane, respond
from nutrispec.server.logged import logged
from nutrispec.server.responses import MAX_JSON_BYTES
from nutrispec.server.served import Catalogue, Wanted
from nutrispec.server.suggestion import predict_or_suggest
from nutrispec.server.uploads import with_uploads

ModelName = Annotated[str | None, Query(description="Needed only if several models are served.")]
ShowRejected = Annotated[bool, Query(description="Give rejected and withheld values. Do not act on them.")]
Plotted = Annotated[bool, Query(description="Give the scans too, on the model's axis.")]


def prediction_routes(catalogue: Catalogue, images: Lane, photo: bool, log: Path | None) -> APIRouter:
    router = APIRouter()
    batches = Lane("batches", 2)
    scan_files = Lane("scan-files", 2)

    @router.post("/predict", response_model=schemas.Predictions, max_body_size=MAX_JSON_BYTES)
    async def predict(
        request: schemas.ScanRequest,
        model: ModelName = None,
        show_rejected: ShowRejected = False,
        spectra: Plotted = False,
        form: schemas.FormatQuery = "json",
    ) -> Response:
        """Values, intervals and a verdict for spectra given as JSON. A rejection is not an error."""
        chosen = catalogue.chosen(model)
        work = partial(chosen.predict_json, request, Wanted(show_rejected, spectra, form))
        if len(request.values) == 1 and log is None:
            return respond(work, form)  # it takes less time than a hand-over to another thread and back
        return await batches.answer(partial(logged, work, chosen.model, log), form)

    @router.post("/predict/files", response_model=schemas.Predictions, max_body_size=MAX_UPLOAD_BYTES)
    async def predict_files(
        files: Annotated[list[UploadFile], File(description="Tables, instrument files, or images.")],
        signal: Annotated[str | None, Form(description=schemas.SIGNAL)] = None,
        x_unit: Annotated[str | None, Form(description=schemas.X_UNIT)] = None,
        wavelengths: Annotated[str | None, Form(description=schemas.WAVELENGTHS)] = None,
        known: Annotated[list[str] | None, Form(description=schemas.KNOWN)] = None,
        model: ModelName = None,
        show_rejected: ShowRejected = False,
        spectra: Plotted = False,
        form: schemas.FormatQuery = "json",
    ) -> Response:
        """The same for files. Send an ENVI header with its data, and band images as `band_<nm>.png`."""
        chosen = catalogue.chosen(model)
        work = partial(
            predict_or_suggest,
            chosen=chosen,
            catalogue=catalogue,
            options=read_options(signal, x_unit, wavelengths),
            wanted=Wanted(show_rejected, spectra, form, [text for text in known or () if text]),
        )
        lane = scan_files if chosen.takes_spectra else images
        return await lane.answer(partial(logged, partial(with_uploads, files, work), chosen.model, log), form)

    @router.get("/models", response_model=schemas.Offer)
    async def models() -> Any:
        """What is served."""
        summaries = [one.summary() for one in catalogue.served]
        return {"models": summaries, "photo": photo, "max_upload_bytes": MAX_UPLOAD_BYTES}

    @router.get("/models/{name}", response_model=schemas.Details)
    async def model_details(name: str) -> Any:
        """One model, with its axis and the range of its training scans."""
        return catalogue.chosen(name).details()

    return router
