"""Which food a photo shows, in words: its probabilities over texts that name foods (SigLIP, Zhai et al. 2023).

Two photos of one food agree on these even where the plate, the light and the angle differ, and an embedding
does not. They are compared by the Hellinger distance: 0 for equal probabilities, 1 where no text is shared.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nutrispec.imaging.encoder import SIGLIP_SHARPNESS
from nutrispec.numerics import Array, even_sample, softmax, unit_rows
from nutrispec.parts import Part

_MOST_TEXTS = 1500  # about 1 MB in a model file


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Texts as they are shipped, which a later release may change."""

    encoder: str  # the `sha256` of the image encoder that the texts can be compared with
    vectors: np.ndarray  # (texts, features), of length 1


@dataclass(frozen=True, eq=False)
class FoodTexts(Part, name="food-texts"):
    """A model's own copy of the texts."""

    steps: np.ndarray  # (texts,), what 1 stands for in `codes`
    codes: np.ndarray  # (texts, features), int8: each text less the mean text, which softmax ignores
    sharpness: float

    @classmethod
    def of(cls, vocabulary: Vocabulary, embeddings: np.ndarray) -> FoodTexts:
        """Of a long vocabulary, the texts that fit these photos best are kept, and an even sample of the others."""
        vectors = vocabulary.vectors.astype(float)
        if len(vectors) > _MOST_TEXTS:
            use = softmax(SIGLIP_SHARPNESS * unit_rows(embeddings) @ vectors.T).sum(axis=0)
            fitting, others = np.split(np.argsort(-use), [_MOST_TEXTS // 4])
            others = np.sort(others)[even_sample(len(others), _MOST_TEXTS - len(fitting))]
            vectors = vectors[np.concatenate([fitting, others])]
        centre = vectors.mean(axis=0)
        steps = np.abs(vectors - centre).max(axis=1) / 127 + 1e-12
        return cls(steps, np.round((vectors - centre) / steps[:, None]).astype(np.int8), SIGLIP_SHARPNESS)

    @cached_property
    def _weights(self) -> np.ndarray:
        return self.sharpness * self.steps * self.codes.T

    def meanings(self, embeddings: Array) -> Array:
        """(rows, texts): the square roots of the probabilities, so that each row has a length of 1."""
        xp = embeddings.__array_namespace__()
        return xp.sqrt(softmax(unit_rows(embeddings) @ xp.asarray(self._weights)))


@dataclass(frozen=True, eq=False)
class TaughtFoods(Part, name="taught-foods"):
    texts: FoodTexts
    prototypes: np.ndarray  # float16 meanings: of each class or, where there are none, of training photos

    def distances(self, embeddings: Array) -> Array:
        """(rows, prototypes): squared Hellinger distances."""
        xp = embeddings.__array_namespace__()
        return 1 - self.texts.meanings(embeddings) @ xp.asarray(self._prototypes)

    @cached_property
    def _prototypes(self) -> np.ndarray:
        return self.prototypes.T.astype(float)
