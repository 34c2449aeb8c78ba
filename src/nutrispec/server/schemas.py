"""The shapes of requests and answers, from which the OpenAPI description is made."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, field_validator

from nutrispec.limits import MAX_BANDS

MAX_ROWS = 10_000  # in one request
MAX_PLOTTED_VALUES = 250_000  # some 5 MB of JSON
LEAST_PLOTTED = 50  # scans, however many bands they have

SIGNAL = "absorbance, reflectance or transmittance (add % for percent), where the data does not say."
X_UNIT = "nm, um or cm-1, where the axis could be more than one of them."
WAVELENGTHS = "FIRST:LAST or a list, for a table whose columns are numbered or have no header."
KNOWN = "For a model with `known` in its summary: that quantity, such as the weight, once for each photo."
CSV = "With `format=both`: the text that the command writes with -o."
_SUGGESTED = "Another served model that fits the files, where the chosen one does not."

Format = Literal["json", "csv", "both"]
FormatQuery = Annotated[Format, Query(alias="format", description="both is JSON with the CSV in `csv`.")]

# Stopping at the first fault keeps the answer to a million wrong cells short and quick.
_Spectrum = Annotated[list[float | None], Field(fail_fast=True)]
Text = Annotated[str, Field(max_length=1000)]  # a limit also makes pydantic refuse broken Unicode


class ScanRequest(BaseModel):
    """One spectrum or several, on one axis."""

    model_config = ConfigDict(extra="forbid", strict=True)

    axis: list[float] = Field(
        min_length=2, max_length=MAX_BANDS, fail_fast=True, description="Resampled onto the model's axis."
    )
    values: list[_Spectrum] = Field(
        min_length=1,
        max_length=MAX_ROWS,
        fail_fast=True,
        description="One list for each spectrum; a flat list is one spectrum. One with a null is rejected.",
    )
    ids: list[Text] | None = Field(None, max_length=MAX_ROWS, description="1, 2, 3 and so on by default.")
    signal: Text | None = Field(None, description=SIGNAL)
    x_unit: Text | None = Field(None, description=X_UNIT)

    @field_validator("values", mode="before")
    @classmethod
    def _as_rows(cls, values: Any) -> Any:
        return [values] if isinstance(values, list) and values and not isinstance(values[0], list) else values


class Row(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: str
    basis: str | None
    accepted: bool = Field(description="If false, the values are null.")
    reason: str = Field(description="Why the row is rejected, or why one of its targets is withheld.")


class Prediction(Row):
    """A row of `nutrispec predict`. Each target adds `<target>`, `<target>_low` and `<target>_high`."""

    uncertainty: float | None = Field(description="Higher is worse.")
    widened: str = Field("", description="Why the intervals are wider than usual, if they are.")
    energy_mismatch: float | None = None
    label: str | None = Field(None, description="From a classifier.")
    confidence: float | None = Field(None, description="Of the label; for a model of one class, a p-value.")


class Predictions(BaseModel):
    model: str
    identity: str = Field(description="The model's hash, as `nutrispec inspect` shows it.")
    predictions: list[Prediction] = Field(description="One for each input, in input order.")
    notes: list[str] = Field(description="Choices made for you, such as a conversion or resampling.")
    spectra: list[list[float] | None] | None = Field(
        None,
        description="With `spectra=true`: the first scans as the model saw them. They are as many as hold "
        f"{MAX_PLOTTED_VALUES:,} values, and at least {LEAST_PLOTTED}.",
    )
    suggested_model: str | None = Field(None, description=_SUGGESTED)
    csv: str | None = Field(None, description=CSV)


class Summary(BaseModel):
    """What `nutrispec inspect` shows of a model."""

    model_config = ConfigDict(extra="allow")

    name: str
    identity: str
    method: str
    takes: str = Field(description="spectra or images.")
    known: str | None = Field(None, description="A quantity that must come with each photo.")
    targets: list[dict[str, Any]]
    basis: str
    coverage: float = Field(description="The share of true values that intervals should hold.")


class Details(Summary):
    axis: list[float] | None = Field(None, description="For spectra: the wavelengths, in nm.")
    envelope: list[list[float]] | None = Field(
        None, description="For spectra: the 1st percentile, median and 99th percentile of the training scans."
    )
    fits_meals: bool = Field(description="Whether /meal takes its scans.")
    examples: list[ScanRequest] = Field(description="Requests to try, for the demo model.")


class Offer(BaseModel):
    models: list[Summary]
    photo: bool = Field(description="Whether /photo is switched on.")
    max_upload_bytes: int


class Health(BaseModel):
    status: str
    version: str


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do.")
    suggested_model: str | None = Field(None, description=_SUGGESTED)
