"""From a photo to a `Plate`, with one pass of the encoder."""

from __future__ import annotations

from functools import cache

import numpy as np

from nutrispec.food.plate.evidence import Evidence, weigh
from nutrispec.food.plate.head import PlateHead, plate_head
from nutrispec.food.plate.lexicon import Lexicon, lexicon
from nutrispec.food.plate.mixture import mix
from nutrispec.food.plate.nutrients import estimate, learned_share, possible
from nutrispec.food.plate.portions import Portion, portions
from nutrispec.food.plate.question import ask
from nutrispec.food.plate.result import Plate, PlateItem, Question, Refusal
from nutrispec.food.prompts import prompts
from nutrispec.food.tables import Food
from nutrispec.imaging.encoder import Encoder
from nutrispec.parallel import one_blas_thread
from nutrispec.progress import track
from nutrispec.samples import Captures

_LEAST_FOOD = 0.5  # the probability of food that a photo needs
_CLEAR_FOOD = 0.8  # or that its clearest cells need, where a little food lies on a large plate
_LEAST_PACKAGE = 0.3  # for a refusal to speak of a package
_LEAST_CONFIDENCE = 0.15  # of the surest food, in a photo unlike the learned plates
_MOST_ALTERNATIVES = 5
_LEAST_ALTERNATIVE = 0.01


class PlateReader:
    def __init__(self, encoder: Encoder, names: Lexicon, head: PlateHead) -> None:
        self.encoder = encoder
        self.lexicon = names
        self.head = head

    def prepare(self) -> None:
        """Fetch and convert the encoder, if this machine has not yet."""
        self.encoder.region_graph()

    def read(self, captures: Captures) -> list[Plate]:
        plates = []
        for capture in track(captures.captures, "Looking at photos", len(captures)):
            regions = self.encoder.encode_regions(capture.read(self.encoder.size, ()))
            with one_blas_thread():
                plates.append(self.judge(regions))
        return plates

    def judge(self, regions: np.ndarray, familiarity: float | None = None) -> Plate:
        """From `Encoder.encode_regions`. A `familiarity` of 0 reads any photo as one unlike the plates."""
        evidence = weigh(regions, self.lexicon, self.head.cells, familiarity)
        if evidence.food < _LEAST_FOOD:
            if evidence.package > _LEAST_PACKAGE:
                return Plate(refusal=Refusal.PACKAGE)
            if evidence.familiarity == 0 or evidence.clearest < _CLEAR_FOOD:
                return Plate(refusal=Refusal.NOT_FOOD)
        found = portions(evidence, self.lexicon)
        if max(map(self._confidence, found)) < _LEAST_CONFIDENCE * (1 - evidence.familiarity):
            return Plate(refusal=Refusal.UNSURE, guesses=self._likeliest(evidence.photo))
        question = ask(found, self.lexicon)
        return Plate(tuple(map(self._item, found)), self._composition(evidence, found, question), question)

    def _confidence(self, portion: Portion) -> float:
        return float(self.lexicon.by_family(portion.chances)[self.lexicon.family[portion.food]])

    def _item(self, portion: Portion) -> PlateItem:
        others = portion.chances.copy()
        others[portion.food] = 0
        return PlateItem(
            food=str(self.lexicon.names[portion.food]),
            share=portion.share,
            confidence=round(self._confidence(portion), 3),
            alternatives=self._likeliest(others),
            box=portion.box,
        )

    def _likeliest(self, chances: np.ndarray) -> tuple[str, ...]:
        best = np.argsort(-chances)[:_MOST_ALTERNATIVES]
        return tuple(self.lexicon.names[best[chances[best] >= _LEAST_ALTERNATIVE]].tolist())

    def _composition(self, evidence: Evidence, found: list[Portion], question: Question | None) -> Food:
        """With a question, the value lies between the options, and the interval spans them all."""
        foods = [self.lexicon.foods[portion.food] for portion in found]
        shares = [portion.share for portion in found]
        names = [food.name for food in foods]
        readings = [mix(foods, shares)]
        odds = np.ones(1)
        if question:
            options = self.lexicon.places(question.options)
            odds = found[question.item].chances[options]
            names[question.item] = question.choice
            for option in options[1:]:
                foods[question.item] = self.lexicon.foods[option]
                readings.append(mix(foods, shares))
        listed = np.average([reading.typical for reading in readings], axis=0, weights=odds)
        ends = estimate(evidence, found, listed, self.lexicon, self.head)
        # The tables' own range knows of what no plate taught, such as that cola may be diet cola.
        spanned = 1.0 if question else 1 - learned_share(evidence)
        lowest = np.min([reading.low for reading in readings], axis=0)
        highest = np.max([reading.high for reading in readings], axis=0)
        ends[1] -= spanned * (ends[1] - lowest).clip(min=0)
        ends[2] += spanned * (highest - ends[2]).clip(min=0)
        return Food(", ".join(names), *possible(ends))


@cache
def plate_reader() -> PlateReader:
    return PlateReader(Encoder(**prompts().encoder), lexicon(), plate_head())
