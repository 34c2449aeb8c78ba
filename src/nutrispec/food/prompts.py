"""The texts that a photo is compared with. tools/build_prompts.py embeds them."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
from safetensors import safe_open

from nutrispec.food.usda import DATA


@dataclass(frozen=True, eq=False)
class Prompts:
    """The texts that a photo is compared with."""

    encoder: dict[str, Any]  # the fields of the image encoder that belongs to `vectors`
    kinds: tuple[str, ...]  # produce, plain, recipe, drink, pair, not food, package or mixed
    names: tuple[str, ...]
    texts: tuple[str, ...]
    vectors: np.ndarray  # (texts, features), of length 1
    priors: np.ndarray  # 1, or less for a less common food
    relations: dict[str, dict[str, list[str]]]  # pair, family, contains and trait: see tools/prompts.txt


@cache
def prompts(use: Literal["photo", "train"] = "photo") -> Prompts:
    """As embedded for the encoder of `photo`, or for the default one of `train`."""
    with safe_open(DATA / "prompts.safetensors", framework="numpy") as file:
        about = json.loads(file.metadata()["about"])
        vectors = file.get_tensor(use)
        priors = file.get_tensor("priors")
    kinds, names, texts = zip(*about["prompts"], strict=True)
    return Prompts(
        about["encoders"][use], kinds, names, texts, vectors.astype(np.float32), priors, about["relations"]
    )
