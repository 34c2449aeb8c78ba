"""Texts that name foods, as an encoder's text tower embeds them."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Vocabulary:
    encoder: str  # the `sha256` of the image encoder that the texts can be compared with
    vectors: np.ndarray  # (texts, features), of length 1
