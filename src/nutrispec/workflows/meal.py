"""Totals for a meal: a scan gives composition, a photo gives identity, and the user gives grams."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.food.naming import Recognition, Sight, recogniser
from nutrispec.food.tables import NUTRIENTS, Food
from nutrispec.model.model import Model, load
from nutrispec.nutrition.columns import AS_IS, PORTION
from nutrispec.progress import note
from nutrispec.readers.images.manifest import read_captures
from nutrispec.workflows.meal_items import Item, read_items
from nutrispec.workflows.photo import TABLE_NOTE, named, nutrient_cells

_KINDS = tuple(name.partition("_")[0] for name in NUTRIENTS)  # as `Target.nutrient` has them
_CARBOHYDRATE = _KINDS.index("carbohydrate")
_SCAN, _TABLE = "scan", "USDA table"


@dataclass(frozen=True)
class _Portion:
    item: str
    grams: float
    food: str | None
    source: str
    composition: Food | None  # per 100 g; None if rejected
    remarks: list[str]
    includes_fibre: bool | None = True

    def row(self) -> dict[str, Any]:
        return {
            "item": self.item,
            "food": self.food,
            "grams": self.grams,
            **nutrient_cells(self.composition, self.grams),
            "source": self.source,
            "basis": PORTION,
            "accepted": self.composition is not None,
            "reason": "; ".join(self.remarks),
        }


def meal(
    items: pd.DataFrame | str | os.PathLike[str] | None = None,
    *,
    model: Model | str | os.PathLike[str] | None = None,
    grams: float | None = None,
    scan: Any = None,
    scan_id: str | None = None,
    photo: str | os.PathLike[str] | None = None,
    food: str | None = None,
    signal: str | None = None,
    x_unit: str | None = None,
) -> pd.DataFrame:
    """A row for each item, then the row `total`. Give a table of `items`, or one item by the keywords.

    A total is empty unless every item has that nutrient. Its interval is the sum of the items' ends.
    """
    single = {"scan": scan, "scan_id": scan_id, "photo": photo, "food": food}
    if items is not None:
        if grams is not None or any(value is not None for value in single.values()):
            raise InputError(
                "Give either a table of items, or one item by --grams, --scan, --photo and --food."
            )
        listed = read_items(items, model)
    elif grams is None:
        raise InputError("Give the portion's weight with --grams, or a table of items with --items.")
    else:
        listed = [Item(float(grams), model=model, **single)]
    portions, opened = [], cache(_open)
    for position, item in enumerate(listed, 1):
        try:
            portions.append(_portion(item, f"item {position}", opened, signal, x_unit))
        except InputError as error:
            raise InputError(f"{item.place}: {error}" if item.place else str(error)) from error
    if any(portion.source == _TABLE for portion in portions):
        note(TABLE_NOTE)
    return pd.DataFrame([portion.row() for portion in (*portions, _total(portions))])


def _open(model: Any) -> Model:
    opened = model if isinstance(model, Model) else load(model)
    if opened.inputs.kind != "spectra":
        raise InputError("This model takes images. A meal needs a model of spectra, and none for its photos.")
    if opened.panel.basis != AS_IS:
        raise InputError(
            f"This model gives values {opened.panel.basis}, which cannot be scaled to the grams on a plate. "
            f"Use a model trained on values {AS_IS}."
        )
    if not {target.nutrient for target in opened.panel.targets} & set(_KINDS):
        raise InputError(f"This model gives {listing(opened.panel.names)}, and none of {listing(_KINDS)}.")
    return opened


def _portion(
    item: Item, fallback: str, opened: Callable[[Any], Model], signal: str | None, x_unit: str | None
) -> _Portion:
    model = None if item.scan is None else opened(item.model)
    seen = _identify(item)
    by = "photo" if item.food is None else "name"
    food = seen.food.name if seen and seen.food else None
    remarks = [f"the {by} was rejected: {seen.reason}"] if seen and seen.reason else []
    refused = _Portion(item.item or food or fallback, item.grams, food, _TABLE, None, remarks)
    expected = seen.food if seen and seen.sight is Sight.FOOD else None
    if model is None:
        return replace(refused, composition=expected)

    refused = replace(refused, source=_SCAN, includes_fibre=model.panel.carbohydrate_includes_fibre)
    scans = _one_sample(model.predict(item.scan, signal=signal, x_unit=x_unit), item)
    if len(bad := scans[~scans["accepted"]]):
        which = "the scan was" if len(bad) == len(scans) else f"{len(bad)} of {len(scans)} scans were"
        remarks.append(f"{which} rejected: {bad['reason'].iloc[0]}")
    if len(bad) == len(scans) or (seen and seen.sight is Sight.MIXED):  # one spot is not a mixed plate
        return refused
    measured = _composition(model, scans[scans["accepted"]])
    if expected and (gaps := _disagreements(measured, expected, refused.includes_fibre)):
        remarks.append(f"scan and {by} disagree: per 100 g, {', and '.join(gaps)}")
        return refused
    if seen and not expected:
        remarks.append("nothing confirms that the scanned food suits the model")
    if lacking := _lacking(measured):
        remarks.append(f"the model gives no {listing(lacking)}")
    return replace(refused, composition=measured)


def _identify(item: Item) -> Recognition | None:
    if item.food is not None:
        return named(item.food)
    if item.photo is None:
        return None
    captures = read_captures(item.photo, bands=())
    if len(captures) != 1:
        raise InputError(f"{item.photo} holds {len(captures)} photos. Give one for each item.")
    return recogniser().recognise(captures)[0]


def _one_sample(scans: pd.DataFrame, item: Item) -> pd.DataFrame:
    ids = scans["id"].unique().tolist()
    if item.scan_id is None and len(ids) == 1:
        return scans
    if item.scan_id not in ids:
        problem = f"{len(ids)} samples" if item.scan_id is None else f"no sample '{item.scan_id}'"
        raise InputError(
            f"The scan's file holds {problem}. Choose from {listing(ids)} with --scan-id or a column "
            "'scan_id'. Give repeated scans of one food the same id."
        )
    return scans[scans["id"] == item.scan_id]


def _composition(model: Model, scans: pd.DataFrame) -> Food:
    """Repeated scans share their errors, so their mean gets an interval that spans all of theirs."""
    ends = np.full((3, len(_KINDS)), np.nan)
    for i, kind in enumerate(_KINDS):
        targets = [target for target in model.panel.targets if target.nutrient == kind]
        if len(targets) > 1:
            raise InputError(
                f"This model has {len(targets)} targets for {kind}: {listing(t.name for t in targets)}. "
                "Train it with --target for one of them."
            )
        if targets:
            name, scale = targets[0].name, targets[0].scale
            found = scans[name].mean(), scans[f"{name}_low"].min(), scans[f"{name}_high"].max()
            ends[:, i] = np.array(found) * scale
        elif kind in model.panel.constants:
            ends[:, i] = model.panel.constants[kind]
    return Food("", *ends)


def _disagreements(measured: Food, expected: Food, includes_fibre: bool | None) -> list[str]:
    """The nutrients whose interval does not meet the table's range."""
    above, below = measured.low > expected.high, measured.high < expected.low
    if includes_fibre is False:  # the table's carbohydrate holds fibre too, so it is rightly higher
        below[_CARBOHYDRATE] = False
    return [
        f"{NUTRIENTS[i]} is {measured.low[i]:.1f} to {measured.high[i]:.1f} by the scan "
        f"but {expected.low[i]:.1f} to {expected.high[i]:.1f} in {expected.name}"
        for i in np.flatnonzero(above | below)
    ]


def _lacking(composition: Food) -> list[str]:
    return [kind for kind, value in zip(_KINDS[:4], composition.typical, strict=False) if np.isnan(value)]


def _total(portions: list[_Portion]) -> _Portion:
    grams = sum(portion.grams for portion in portions)
    source = " and ".join(dict.fromkeys(portion.source for portion in portions))
    accepted = [(portion, portion.composition) for portion in portions if portion.composition is not None]
    if rejected := [portion.item for portion in portions if portion.composition is None]:
        return _Portion("total", grams, None, source, None, [f"no total without {listing(rejected)}"])
    ends = np.average(
        [(food.typical, food.low, food.high) for _, food in accepted],
        axis=0,
        weights=[portion.grams for portion, _ in accepted],
    )
    remarks = [
        f"no total of {listing(lacking)}, unknown for {portion.item}"
        for portion, food in accepted
        if (lacking := _lacking(food))
    ]
    conventions = {portion.includes_fibre for portion, food in accepted if food.typical[_CARBOHYDRATE] > 0}
    if {True, False} <= conventions:
        ends[:, _CARBOHYDRATE] = np.nan
        remarks.append("no total of carbohydrate, which includes fibre for some items and not for others")
    elif conventions == {False}:
        remarks.append("carbohydrate excludes fibre")
    elif None in conventions:
        remarks.append("the model does not say whether its carbohydrate includes fibre")
    return _Portion("total", grams, None, source, Food("", *ends), remarks)
