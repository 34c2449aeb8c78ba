"""The entries of USDA's FNDDS 2021-2023 (foods as eaten) and Standard Reference 28 (mostly raw foods)."""

from __future__ import annotations

import csv
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).with_name("data")
# Per 100 g of the edible part. Carbohydrate includes fibre and sugars.
NUTRIENTS = ("energy_kcal", "carbohydrate_g", "protein_g", "fat_g", "fibre_g", "sugars_g")
MAIN_NUTRIENTS = NUTRIENTS[:4]
CARBOHYDRATE = NUTRIENTS.index("carbohydrate_g")
FNDDS = "FNDDS"
SR28 = "SR28"
_FILES = {FNDDS: "usda_fndds.csv", SR28: "usda_sr28.csv"}
_PARTS_OF_CARBOHYDRATE = ["fibre_g", "sugars_g"]


@dataclass(frozen=True, eq=False)
class Entry:
    """One row of a USDA table."""

    table: str
    code: str  # FNDDS's food code, or SR28's NDB number
    description: str
    category: str
    values: np.ndarray  # `NUTRIENTS`
    estimated: (
        np.ndarray
    )  # true where USDA reports no fibre or sugars, and the category's usual share stands in

    def __str__(self) -> str:
        return f"{self.description} ({self.table} {self.code})"


@cache
def entries(table: str) -> dict[str, Entry]:
    """The entries of `FNDDS` or `SR28`, by description."""
    rows = pd.read_csv(DATA / _FILES[table], dtype={"code": str, "ndb_no": str})
    estimated = rows[list(NUTRIENTS)].isna().to_numpy()
    carbohydrate = rows["carbohydrate_g"]
    shares = rows[_PARTS_OF_CARBOHYDRATE].div(carbohydrate.where(carbohydrate > 0), axis=0).clip(upper=1)
    usual = shares.groupby(rows["category"]).transform("median").fillna(0).mul(carbohydrate, axis=0)
    values = rows[list(NUTRIENTS)].fillna(usual.round(2)).to_numpy(dtype=float)
    texts = (rows[column].tolist() for column in (rows.columns[0], "description", "category"))
    found = (Entry(table, *cells) for cells in zip(*texts, values, estimated, strict=True))
    return {entry.description: entry for entry in found}


def portions(entry: Entry) -> dict[str, float]:
    """The grams in each of an entry's household measures. Only FNDDS has them."""
    return _portions().get(entry.code, {}) if entry.table == FNDDS else {}


@cache
def _portions() -> dict[str, dict[str, float]]:
    rows = groupby(
        sorted(shipped_rows("usda_fndds_portions.csv"), key=itemgetter("code")), itemgetter("code")
    )
    return {code: {row["portion"]: float(row["grams"]) for row in group} for code, group in rows}


def shipped_rows(name: str) -> list[dict[str, str]]:
    """One of the shipped tables."""
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
