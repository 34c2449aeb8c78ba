"""What a scan says of a meal's item, and whether that fits the food that it is said to be."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.food import CARBOHYDRATE, KINDS_OF_NUTRIENT, MAIN_NUTRIENTS, NO_VALUES, SUFFIXES, Food, lacking
from nutrispec.model import Model, as_model
from nutrispec.nutrition import Basis
from nutrispec.wording import option
from nutrispec.workflows.average import merge_replicates


@dataclass(frozen=True)
class Scanned:
    composition: Food | None  # per 100 g; None if rejected
    remarks: list[str]


def open_model(model: Any) -> Model:
    opened = as_model(model)
    if opened.inputs.kind != "spectra":
        raise InputError("This model takes images. A meal needs a model of spectra, and none for its photos.")
    if opened.panel.basis != Basis.AS_IS:
        raise InputError(
            f"This model gives values {Basis(opened.panel.basis).text}, which cannot be scaled to the grams on a "
            f"plate. Use a model trained on values {Basis.AS_IS.text}."
        )
    if not {target.nutrient for target in opened.panel.targets} & set(KINDS_OF_NUTRIENT):
        raise InputError(
            f"This model gives {listing(opened.panel.names)}, and none of {listing(KINDS_OF_NUTRIENT)}."
        )
    return opened


def scanned(model: Model, predictions: pd.DataFrame, scan_id: str | None) -> Scanned:
    """The composition of one sample, from the model's predictions for its scans."""
    scans = _one_sample(predictions, scan_id)
    merged = merge_replicates(model, scans).iloc[0]
    if not merged["accepted"]:
        return Scanned(None, [f"the scan was rejected: {merged['reason']}"])
    remarks = [merged["reason"]] if merged["reason"] else []
    if len(rejected := scans[~scans["accepted"]]):
        remarks.append(f"{len(rejected)} of {len(scans)} scans were rejected: {rejected['reason'].iloc[0]}")
    if merged["widened"]:
        remarks.append(f"the scan's intervals were widened: {merged['widened']}")
    composition = _composition(model, merged)
    if absent := lacking(composition.typical):
        remarks.append(f"the model gives no {listing(absent)}")
    return Scanned(composition, remarks)


def disagreements(measured: Food, expected: Food, includes_fibre: bool | None) -> list[str]:
    """The main nutrients whose interval does not meet the expected range."""
    above = measured.low > expected.high
    below = measured.high < expected.low
    if includes_fibre is False:  # the table's carbohydrate holds fibre too, so it is rightly higher
        below[CARBOHYDRATE] = False
    return [
        f"{nutrient} is {measured.low[i]:.1f} to {measured.high[i]:.1f} by the scan "
        f"but {expected.low[i]:.1f} to {expected.high[i]:.1f} in {expected.name}"
        for i, nutrient in enumerate(MAIN_NUTRIENTS)
        if above[i] or below[i]
    ]


def _one_sample(scans: pd.DataFrame, scan_id: str | None) -> pd.DataFrame:
    ids = scans["id"].str.casefold()
    if scan_id is None and ids.nunique() == 1:
        return scans
    if scan_id is None or not (ids == scan_id.casefold()).any():
        problem = f"{ids.nunique()} samples" if scan_id is None else f"no sample '{scan_id}'"
        raise InputError(
            f"The scan's file holds {problem}. Choose from {listing(scans['id'].unique())} with "
            f"{option('scan_id')} or a column 'scan_id'. Give repeated scans of one food the same id."
        )
    return scans[ids == scan_id.casefold()]


def _composition(model: Model, row: pd.Series) -> Food:
    ends = NO_VALUES.copy()
    for i, kind in enumerate(KINDS_OF_NUTRIENT):
        targets = [target for target in model.panel.targets if target.nutrient == kind]
        if len(targets) > 1:
            raise InputError(
                f"This model has {len(targets)} targets for {kind}: {listing(t.name for t in targets)}. "
                f"Train it with {option('targets')} for one of them."
            )
        if targets:
            ends[:, i] = [row[targets[0].name + suffix] * targets[0].scale for suffix in SUFFIXES]
        elif kind in model.panel.constants:
            ends[:, i] = model.panel.constants[kind]
    return Food("", ends[0], ends[1], ends[2])
