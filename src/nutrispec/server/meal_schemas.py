"""The shapes of requests and answers for photos, foods and meals."""

from __future__ import annotations

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from nutrispec.server.schemas import CSV, Row, ScanRequest, Text

MAX_ITEMS = 200  # in one meal
_MAX_FOODS = 30  # on one plate
_MAX_REPLICATES = 1000
_NUTRIENTS = "Each nutrient adds `<name>`, `<name>_low` and `<name>_high`."


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Share(_Request):
    """A food on a plate. An entry of a photo's `items` serves as it is."""

    model_config = ConfigDict(extra="ignore")

    food: Text
    share: float = Field(ge=0, le=1e6, description="Of the weight. The shares need not sum to 1.")


class ScanRow(BaseModel):
    """A row that /predict gave, with its targets."""

    model_config = ConfigDict(extra="allow", strict=True)

    id: Text
    uncertainty: float | None = None
    widened: Text = ""
    accepted: bool
    reason: Text


class MealItem(_Request):
    """What was eaten, and how much."""

    food: Text | None = Field(None, description="A name, with or without its amount: 'rice', '2 eggs'.")
    amount: Text | None = Field(None, description="As people say it: '150 g', '1 cup', '2 slices'.")
    grams: float | Text | None = Field(None, description="The edible weight, in place of `amount`.")
    item: Text | None = Field(None, description="Your own label.")
    plate: list[Share] = Field([], max_length=_MAX_FOODS, description="Foods that were weighed together.")
    per_100_g: dict[str, float | None] | None = Field(
        None,
        description="The nutrient columns that /photo gave with no `grams`. Leave them out once a food or a "
        "share of the plate is changed, and the tables are used.",
    )
    model: Text | None = Field(None, description="For a scan: the served model, if there are several.")
    scan: ScanRequest | None = Field(None, description="Scans of one sample.")
    predictions: list[ScanRow] = Field(
        [], max_length=_MAX_REPLICATES, description="In place of `scan`: that sample's rows from /predict."
    )

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if self.scan and self.predictions:
            raise ValueError("give scan or predictions, and not both")
        if self.food and self.plate and self.per_100_g is None:
            raise ValueError("give food or plate, and not both")
        return self


class MealRequest(_Request):
    items: list[MealItem] = Field(min_length=1, max_length=MAX_ITEMS, fail_fast=True)


class Portion(BaseModel):
    model_config = ConfigDict(extra="allow", json_schema_extra={"description": _NUTRIENTS})

    item: str
    food: str | None
    amount: str = Field(description="What the amount was taken to mean.")
    grams: float | None
    precision: str = Field(description="narrow, rough, or too wide to act on; empty if there are no values.")
    source: str
    entry: str = Field(description="What the values come from.")
    note: str
    accepted: bool = Field(description="If false, the values are null.")
    reason: str


class Meal(BaseModel):
    """The rows of `nutrispec meal`."""

    items: list[Portion] = Field(description="One for each item, in their order.")
    total: Portion
    notes: list[str]
    csv: str | None = Field(None, description=CSV)


class Measure(BaseModel):
    measure: str = Field(description="A count before it makes an `amount`.")
    grams: float


class Food(BaseModel):
    model_config = ConfigDict(extra="allow", json_schema_extra={"description": f"Per 100 g. {_NUTRIENTS}"})

    food: str = Field(description="The name that /meal knows it by.")
    match: str = Field(description="exact or close.")
    entry: str = Field(description="What the values come from.")
    measures: list[Measure]
    amount: str | None = Field(description="Any amount among the words, as in '2 eggs'.")


class Foods(BaseModel):
    """The rows of `nutrispec foods`."""

    foods: list[Food] = Field(description="Best first.")


class PlateItem(BaseModel):
    food: str
    share: float = Field(description="Of the plate's weight.")
    confidence: float | None
    alternatives: list[str]
    box: list[float] | None = Field(description="Left, top, right and bottom in the upright photo, 0 to 1.")


class Question(BaseModel):
    """Until it is answered, the intervals span every option."""

    item: int = Field(description="Its place in `items`, from 0.")
    options: list[str]
    text: str


class Plate(Row):
    model_config = ConfigDict(json_schema_extra={"description": f"A row of `nutrispec photo`. {_NUTRIENTS}"})

    food: str | None
    confidence: float | None = Field(description="Of the first item.")
    alternatives: list[str] = Field(description="To the first item or, if rejected, the likeliest foods.")
    items: list[PlateItem] = Field(description="At most five, most first.")
    question: Question | None
    grams: float | None
    ranges: str = Field(description="Whether the ends are intervals or table ranges.")


class Plates(BaseModel):
    predictions: list[Plate] = Field(description="One for each photo.")
    notes: list[str]
