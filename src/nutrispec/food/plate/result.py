"""What a photo of a plate gives."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from nutrispec.food.tables import Food


class Refusal(Enum):
    """Why a photo has no answer."""

    NOT_FOOD = "no food was recognised: if there is one, fill the frame with it"
    PACKAGE = "a closed package: read its nutrition label"
    UNSURE = "not sure which food this is: name it, or take a closer photo"


@dataclass(frozen=True)
class PlateItem:
    """One food on a plate."""

    food: str
    share: float  # of the plate's weight
    confidence: float | None  # the probability of this food and its kinds; None where the user named it
    alternatives: tuple[str, ...]
    box: tuple[float, float, float, float] | None  # left, top, right, bottom, from 0 to 1


@dataclass(frozen=True)
class Question:
    """Readings of one item that are all likely, and differ much in their nutrients."""

    item: int  # its place among the plate's items
    options: tuple[str, ...]

    @property
    def choice(self) -> str:
        return " or ".join(self.options)

    @property
    def text(self) -> str:
        return f"Is this {self.choice}?"


@dataclass(frozen=True, eq=False)
class Plate:
    """The foods in a photo, most first, and the nutrients in 100 g of them all, with 90% intervals."""

    items: tuple[PlateItem, ...] = ()
    composition: Food | None = None
    question: Question | None = None
    refusal: Refusal | None = None
    guesses: tuple[str, ...] = ()  # the likeliest foods, where the refusal is UNSURE

    @property
    def reason(self) -> str:
        return self.refusal.value if self.refusal else ""
