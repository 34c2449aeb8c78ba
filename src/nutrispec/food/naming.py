"""Naming the food in a photo with no training, by comparing it with texts (SigLIP, Zhai et al. 2023)."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cache

import numpy as np

from nutrispec.food.prompts import Prompts, prompts
from nutrispec.food.tables import Food, foods
from nutrispec.food.usda import NUTRIENTS
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.samples.captures import Captures

_SHARPNESS = 117.0  # the logit scale that SigLIP learned
_NOTHING = 0.08  # the similarity at which "none of these" is as likely as a text
_MOST_MIXED = 0.2  # a plate is taken for mixed from this probability
_LEAST_ALIKE = 0.5  # needed for the best food and those with like energy and carbohydrate, together
_LEAST_IN_TABLES = 0.7  # needed for all foods with nutrients, since a range can cover only those
_TAIL = 0.025  # the probability of rival foods that each end of a range may leave out
_ALTERNATIVES, _LEAST_ALTERNATIVE = 5, 0.01


class Sight(Enum):
    """What a photo shows. Each value is the reason for refusing it."""

    FOOD = ""
    NO_NUTRIENTS = "the USDA tables have no close counterpart of {}"
    DOUBT = "not sure which food this is: name it, or take a closer photo of one food"
    MIXED = "several foods, probably among {}: weigh and photograph each on its own"
    PACKAGE = "a closed package: read its nutrition label"
    NOT_FOOD = "no food was recognised: if there is one, fill the frame with it"


@dataclass(frozen=True, eq=False)
class Recognition:
    sight: Sight
    food: Food | None = None  # where one can be named; its range covers the likely rivals, too
    confidence: float = np.nan  # the probability of the likeliest food
    alternatives: tuple[str, ...] = ()  # the other likely foods; the likely components of a mixed plate

    @property
    def reason(self) -> str:
        return self.sight.value.format(self.food.name if self.food else ", ".join(self.alternatives))


class Recogniser:
    def __init__(self, texts: Prompts, known: dict[str, Food]) -> None:
        self.encoder = Encoder(**texts.encoder)
        self._texts = texts
        self._names, first, self._owners = np.unique(texts.names, return_index=True, return_inverse=True)
        self._kinds = np.array(texts.kinds)[first]
        self._is_food = np.array([name in known for name in self._names])
        blank = Food("", *np.full((3, len(NUTRIENTS)), np.nan))
        entries = [known.get(name, blank) for name in self._names]
        self._in_tables = np.array([food.has_nutrients for food in entries])
        self._typical, self._low, self._high = np.stack([(f.typical, f.low, f.high) for f in entries], axis=1)

    def recognise(self, captures: Captures) -> list[Recognition]:
        return [self.judge(embedding) for embedding in self.encoder.embed(captures)] if len(captures) else []

    def chances(self, embedding: np.ndarray) -> np.ndarray:
        """The probability of each name. What is missing from 1 belongs to "none of these"."""
        similarity = self._texts.vectors @ (embedding / np.linalg.norm(embedding)).astype(np.float32)
        odds = self._texts.priors * np.exp(_SHARPNESS * (similarity.astype(np.float64) - _NOTHING))
        return np.bincount(self._owners, odds) / (odds.sum() + 1)

    def judge(self, embedding: np.ndarray) -> Recognition:
        chances = self.chances(embedding)
        order = np.argsort(-chances * self._is_food, kind="stable")
        best, confidence = order[0], float(chances[order[0]])
        mixed, package = (chances[self._kinds == kind].sum() for kind in ("mixed", "package"))
        if chances[self._is_food].sum() + mixed < 0.5:
            return Recognition(Sight.PACKAGE if package > 0.3 else Sight.NOT_FOOD)
        if mixed >= _MOST_MIXED:
            return Recognition(Sight.MIXED, alternatives=tuple(self._names[order[:_ALTERNATIVES]].tolist()))
        likely = self._names[
            [i for i in order[: _ALTERNATIVES + 1] if chances[i] >= _LEAST_ALTERNATIVE]
        ].tolist()
        sight = self._sight(best, chances)
        if sight is Sight.DOUBT:
            return Recognition(sight, None, confidence, tuple(likely[:_ALTERNATIVES]))
        return Recognition(sight, self._food(best, chances), confidence, tuple(likely[1:]))

    def _sight(self, best: int, chances: np.ndarray) -> Sight:
        if not self._in_tables[best]:
            return Sight.NO_NUTRIENTS if chances[best] >= _LEAST_ALIKE / 2 else Sight.DOUBT
        within = (self._typical >= self._low[best]) & (self._typical <= self._high[best])
        alike = within[:, NUTRIENTS.index("energy_kcal")] & within[:, NUTRIENTS.index("carbohydrate_g")]
        sure = chances[alike].sum() >= _LEAST_ALIKE and chances[self._in_tables].sum() >= _LEAST_IN_TABLES
        return Sight.FOOD if sure else Sight.DOUBT

    def _food(self, best: int, chances: np.ndarray) -> Food:
        """The best food's own range, widened to those of its rivals. NaN stays NaN."""
        weights = chances[self._in_tables]
        low, high = (
            np.quantile(ends[self._in_tables], share, axis=0, weights=weights, method="inverted_cdf")
            for ends, share in ((self._low, _TAIL), (self._high, 1 - _TAIL))
        )
        low, high = np.minimum(low, self._low[best]), np.maximum(high, self._high[best])
        return Food(str(self._names[best]), self._typical[best], low, high)


@cache
def recogniser() -> Recogniser:
    return Recogniser(prompts(), foods(look_alikes=True))
