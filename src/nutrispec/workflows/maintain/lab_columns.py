"""New lab values for the targets of a model that is already trained."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.model import Model
from nutrispec.nutrition import Basis, Panel, Target, describe_column
from nutrispec.progress import note
from nutrispec.samples import Samples
from nutrispec.samples.targets import lab_values, read_lab_column
from nutrispec.wording import option

# The nearest units differ by 4.18 (kcal and kJ). No bias of an instrument scales level and spread by this much.
_OTHER_UNIT = 3.0
_FEWEST_FOR_SPREAD = 5


def find_lab_values(
    panel: Panel, samples: Samples, targets: Mapping[str, str] | None = None
) -> tuple[np.ndarray, list[str]]:
    """(rows, targets) in the model's units, NaN where there is none; and the columns that they came from.

    `targets` gives the column for some of the model's targets, each named as the model does or by its nutrient.
    """
    columns = {
        find_target(panel, name).name: samples.column_name(column) for name, column in (targets or {}).items()
    }
    if len(set(columns.values())) < len(targets or {}):
        raise InputError(
            f"{option('targets')} names a target or a column twice. Give each target its own column."
        )
    for target in panel.targets:
        if target.name in columns or target.computed:
            continue
        if (column := _column(panel, target, samples, list(columns.values()))) is not None:
            columns[target.name] = column
    present = tuple(target for target in panel.targets if target.name in columns)
    cells = {target.name: _converted(panel, target, samples, columns[target.name]) for target in present}
    renamed = replace(samples, table=pd.DataFrame(cells, index=samples.table.index))
    values = np.full((len(samples), len(panel.targets)), np.nan)
    values[:, [target in present for target in panel.targets]] = lab_values(
        renamed, replace(panel, targets=present, energy=None)
    )
    return panel.with_computed_energy(values), list(columns.values())


def find_label_column(
    model: Model, samples: Samples, targets: Mapping[str, str] | None
) -> tuple[str | None, dict[str, str]]:
    """The column of true labels, if there is one, and `targets` without their entry for it.

    It is the one that `targets` names, or else that of training, or else "label".
    """
    others = dict(targets or {})
    if not model.classes:
        return None, others
    for name in others:
        if name.casefold() in ("label", model.label_column.casefold()):
            return samples.column_name(others.pop(name)), others
    return samples.find_column(model.label_column) or samples.find_column("label"), others


def no_lab_values(samples: Samples, names: list[str], advice: str = "") -> InputError:
    others = listing(samples.table.columns, 12) or "none"
    return InputError(
        f"{samples.source} has no lab values for {listing(names)}. Its columns are: {others}. Name a target's "
        f"column with {option('targets', {names[0]: 'COLUMN'})}, or join a lab sheet with "
        f"{option('references')}{advice}."
    )


def refuse_other_unit(panel: Panel, lab: np.ndarray, predicted: np.ndarray) -> None:
    """Refuse lab values whose level and spread are both a multiple of the predictions', as in another unit."""
    for target, given, expected in zip(panel.targets, lab.T, predicted.T, strict=True):
        known = np.isfinite(given + expected)
        if target.computed or known.sum() < _FEWEST_FOR_SPREAD:
            continue
        given, expected = given[known], expected[known]
        with np.errstate(all="ignore"):
            ratios = np.array([np.median(given) / np.median(expected), given.std() / expected.std()])
        if np.isfinite(ratios).all() and (
            ratios.min() > _OTHER_UNIT or (ratios.min() > 0 and ratios.max() < 1 / _OTHER_UNIT)
        ):
            raise InputError(
                f"The lab values for {target.name} are {ratios[0]:.3g} times the model's, so they seem to be in "
                "another unit. Put their true unit in the column's name, such as 'fat (g/kg)', or convert them."
            )


def find_target(panel: Panel, name: str) -> Target:
    """The measured target of this name, or else the only one of its nutrient."""
    named = [target for target in panel.targets if target.name.casefold() == name.strip().casefold()]
    nutrient = describe_column(name).nutrient
    found = named or [target for target in panel.targets if nutrient and target.nutrient == nutrient]
    if len(found) != 1:
        raise InputError(f"The model has no target '{name}'. {suggestion(name, panel.names)}")
    if found[0].computed:
        raise InputError(
            f"The model computes {found[0].name} from the macronutrients. Give columns for those."
        )
    return found[0]


def _column(panel: Panel, target: Target, samples: Samples, taken: list[str]) -> str | None:
    """The column of the same name, or else the only one of the same nutrient that can be converted."""
    names = [name for name in samples.table.columns if name not in taken]
    if target.name.casefold() in map(str.casefold, names):
        return samples.column_name(target.name)
    if target.nutrient is None or [other.nutrient for other in panel.targets].count(target.nutrient) > 1:
        return None
    alike = [name for name in names if describe_column(name).nutrient == target.nutrient]
    suited = [name for name in alike if not _conflict(panel, target, name)]
    if len(suited) > 1:
        raise InputError(
            f"{samples.source} has several columns for {target.name}: {listing(suited)}. "
            f"Choose one with {option('targets', {target.name: 'COLUMN'})}."
        )
    if suited:
        note(f"Column '{suited[0]}' is taken as the model's {target.name}, {panel.basis.text}.")
    elif alike:
        note(f"Column '{alike[0]}' is not used for {target.name}: {_conflict(panel, target, alike[0])}.")
    return str(suited[0]) if suited else None


def _conflict(panel: Panel, target: Target, name: str) -> str:
    """Why no factor turns this column into the target, or nothing."""
    column = describe_column(name)
    if name.casefold() == target.name.casefold():
        return ""
    if column.unreadable_unit:
        return "its unit cannot be converted"
    if column.nutrient and target.nutrient and column.nutrient != target.nutrient:
        return f"it holds {column.nutrient}, not {target.nutrient}"
    if column.basis not in (None, panel.basis) and target.nutrient not in ("water", "mass"):
        return f"it is {column.basis.text}, and the model's values are {panel.basis.text}"
    if column.share and panel.basis == Basis.PORTION and not describe_column(target.name).share:
        return "it is a share of the weight, and the model's values are per portion"
    if {column.includes_fibre, panel.carbohydrate_includes_fibre} == {True, False}:
        return "only one of them includes fibre"
    if column.unit and not target.unit:
        return f"it is in {column.unit}, and the model's unit is not known; name it '{target.name}' if they agree"
    return ""


def _converted(panel: Panel, target: Target, samples: Samples, name: str) -> np.ndarray:
    """The column's cells in the target's unit."""
    if conflict := _conflict(panel, target, name):
        raise InputError(f"{samples.source}: column '{name}' cannot stand for {target.name}: {conflict}.")
    column = describe_column(name)
    values = read_lab_column(samples, name)
    if (
        column.unit
        and name.casefold() != target.name.casefold()
        and not np.isclose(column.scale, target.scale)
    ):
        values = values * (factor := column.scale / target.scale)
        note(f"Column '{name}' is multiplied by {factor:.4g}, to be in the unit of {target.name}.")
    return np.where(np.isnan(values), "", values.astype(str)).astype(object)
