"""Everyday foods and dishes, each tied to its USDA entries. The links are model-labelled.

tools/build_vocabulary.py writes the files that are read here.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from safetensors import safe_open

from nutrispec.errors import InputError, listing, suggestion

DATA = Path(__file__).with_name("data")
NUTRIENTS = ("energy_kcal", "carbohydrate_g", "protein_g", "fat_g")
USDA_TABLES = {"FNDDS": DATA / "usda_fndds.csv", "SR28": DATA / "usda_sr28.csv"}
# An entry is an average, so a range reaches this far either side of the typical value, even with one entry.
MARGINS = {"plain": 0.15, "recipe": 0.25}
_LEAST_MARGIN = np.array([5.0, 1.0, 0.5, 0.5])
_MOST = np.array([902.0, 100.0, 100.0, 100.0])  # pure fat has the most energy


@dataclass(frozen=True, eq=False)
class Food:
    """`NUTRIENTS` in 100 g of the edible part; NaN where USDA has no counterpart. Carbohydrate includes fibre."""

    name: str
    typical: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def has_nutrients(self) -> bool:
        return not np.isnan(self.typical).any()


@dataclass(frozen=True, eq=False)
class Prompts:
    """The texts that a photo is compared with."""

    encoder: dict[str, Any]  # the fields of the image encoder that belongs to `vectors`
    kinds: tuple[str, ...]  # plain, recipe, not food, package or mixed
    names: tuple[str, ...]
    texts: tuple[str, ...]
    vectors: np.ndarray  # (texts, features), of length 1
    priors: np.ndarray  # 1, or less for a less common food


@cache
def prompts() -> Prompts:
    with safe_open(DATA / "prompts.safetensors", framework="numpy") as file:
        about = json.loads(file.metadata()["about"])
        vectors, priors = file.get_tensor("vectors"), file.get_tensor("priors")
    kinds, names, texts = zip(*about["prompts"], strict=True)
    return Prompts(about["encoder"], kinds, names, texts, vectors.astype(np.float32), priors)


@cache
def foods(look_alikes: bool) -> dict[str, Food]:
    """Every food by name. With `look_alikes`, ranges also cover what a photo cannot tell from it."""
    links = pd.read_csv(DATA / "foods.csv").fillna({"role": "typical"})
    values, roles, kinds = (
        links[list(NUTRIENTS)].to_numpy(),
        links["role"].to_numpy(),
        links["kind"].to_numpy(),
    )
    found = {}
    for name, rows in links.groupby("food", sort=False).indices.items():
        typical = np.median(values[rows[roles[rows] == "typical"]], axis=0)
        variants = rows if look_alikes else rows[roles[rows] != "look-alike"]
        found[name] = _food(name, typical, values[variants], MARGINS[kinds[rows[0]]])
    return found


def _food(name: str, typical: np.ndarray, variants: np.ndarray, margin: float) -> Food:
    reach = np.maximum(typical * margin, _LEAST_MARGIN)
    low, high = (
        np.minimum(variants.min(axis=0), typical - reach),
        np.maximum(variants.max(axis=0), typical + reach),
    )
    return Food(name, typical, low.clip(min=0), high.clip(max=_MOST))


def find_food(name: str) -> Food:
    """The food that a user names: by its name, by another name for it, or by a whole USDA description."""
    wanted, known = _plain(name), foods(look_alikes=False)
    by_text = {
        text: known[owner]
        for text, owner in zip(prompts().texts, prompts().names, strict=True)
        if owner in known
    }
    by_text |= known
    plurals = f"{wanted}s", f"{wanted}es", f"{wanted.removesuffix('y')}ies"
    for spelling in (wanted, *plurals, wanted.removesuffix("s"), wanted.removesuffix("es")):
        if spelling in by_text:
            return by_text[spelling]
    for path in USDA_TABLES.values():
        table = pd.read_csv(path, index_col="description")[list(NUTRIENTS)]
        for description, entry in table[table.index.map(_plain) == wanted].iterrows():
            return _food(description, entry.to_numpy(), entry.to_numpy()[None], MARGINS["recipe"])
    similar = [food for food in known if wanted in food.split()]
    hint = f"Choose one, such as: {listing(similar)}." if similar else suggestion(name, by_text)
    raise InputError(f"No food is named '{name}'. {hint} `nutrispec photo --list-foods` lists them all.")


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
