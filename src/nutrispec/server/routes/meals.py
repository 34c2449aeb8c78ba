"""The routes of photos, foods and meals."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Form, HTTPException, Query, UploadFile
from fastapi.responses import Response

from nutrispec.food import OwnFoods
from nutrispec.limits import MAX_UPLOAD_BYTES
from nutrispec.server import meal_schemas, schemas
from nutrispec.server.fields import for_each_file
from nutrispec.server.lanes import Lane
from nutrispec.server.meals import add_up_meal, find_foods
from nutrispec.server.photos import read_plates
from nutrispec.server.responses import MAX_JSON_BYTES
from nutrispec.server.served import Catalogue
from nutrispec.server.uploads import with_uploads
from nutrispec.workflows import MAX_RESULTS

_EACH = "Give it once for all photos, or once for each in their order."


def meal_routes(catalogue: Catalogue, own: OwnFoods, images: Lane, photo: bool) -> APIRouter:
    router = APIRouter()
    tables = Lane("food-tables", 2)
    tables.prepare(partial(find_foods, "a misspelt word", 1, own))  # builds the index

    @router.post(
        "/photo",
        name="photo",
        response_model=meal_schemas.Plates,
        responses={503: {"model": schemas.Refusal, "description": "The image encoder cannot be had."}},
        max_body_size=MAX_UPLOAD_BYTES,
    )
    async def recognise(
        files: Annotated[list[UploadFile], File(description="JPEG, PNG, WebP, TIFF or HEIC photos.")],
        grams: Annotated[list[str] | None, Form(description=f"The edible weight. {_EACH}")] = None,
        food: Annotated[list[str] | None, Form(description=f"The food, if you know it. {_EACH}")] = None,
    ) -> Response:
        """List the foods in each photo, and give the nutrients of the whole plate."""
        if not photo:
            raise HTTPException(404, "This server takes no photos of meals.")
        work = partial(
            read_plates,
            weights=for_each_file("grams", grams, len(files)),
            foods=for_each_file("food", food, len(files)),
        )
        return await images.answer(partial(with_uploads, files, work))

    @router.get("/foods", response_model=meal_schemas.Foods)
    async def foods(
        words: Annotated[str, Query(alias="q", description="What the food is called, finished or not.")],
        limit: Annotated[int, Query(ge=1, le=MAX_RESULTS)] = 10,
    ) -> Response:
        """Find foods by everyday words, with their nutrients per 100 g and their household measures."""
        return await tables.answer(partial(find_foods, words, limit, own))

    @router.post("/meal", response_model=meal_schemas.Meal, max_body_size=MAX_JSON_BYTES)
    async def meal(request: meal_schemas.MealRequest, form: schemas.FormatQuery = "json") -> Response:
        """Add up a meal. An unclear item is not an error: its row asks, and there is no total."""
        return await tables.answer(partial(add_up_meal, request, catalogue, own, form), form)

    return router
