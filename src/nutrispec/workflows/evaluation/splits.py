"""The splits of an evaluation, and a warning where a sample sits on both sides of one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.imaging.translator import Translator
from nutrispec.numerics import group_folds
from nutrispec.nutrition import Basis
from nutrispec.samples import BY_VIEW, Captures, References, Samples
from nutrispec.wording import option
from nutrispec.workflows.fold_column import Split, column_splits

OPTIMISTIC = "optimistic"  # every remark on a split that flatters has this word


def make_splits(
    samples: Samples, references: References, fold_column: str | None, count: int, seed: int
) -> tuple[list[Split], tuple[str, ...]]:
    """The splits, and sentences on how they were made. A fold column wins over the groups."""
    if fold_column is None:
        if count < 2:
            raise InputError(f"{option('folds')} must be 2 or more; found {count}.")
        numbers = group_folds(references.groups, count, seed, references.labels)
        splits = [Split(str(k + 1), numbers != k, numbers == k) for k in np.unique(numbers)]
        remarks = [f"{len(splits)} folds of whole groups, by {references.grouping}."]
    else:
        splits = column_splits(samples, fold_column)
        remarks = [f"Test folds from column '{fold_column}': {len(splits)}."]
    if shared := _on_both_sides(references.groups, splits):
        remarks.append(f"{shared} groups sit on both sides of a split, so these figures are {OPTIMISTIC}.")
    elif references.grouping == BY_VIEW:
        remarks.append(
            f"Views of one object sit on both sides of a split, so these figures are {OPTIMISTIC}: they say how "
            "well an object is known again, and nothing about a new portion."
        )
    elif isinstance(samples, Captures):
        remarks += _shared_views(samples, references, splits)
    return splits, tuple(remarks)


def check_unseen(translator: Translator, captures: Captures, splits: list[Split], remedy: str) -> None:
    """Refuse a given translator that was trained on a test photo."""
    tested = np.any([split.test for split in splits], axis=0)
    if (seen := translator.has_seen(captures) & tested).any():
        raise InputError(
            f"The translator was trained on {seen.sum()} of the test photos (the first is "
            f"{captures.places[seen][0]}), which would flatter it. {remedy}, so that each fold trains its own, "
            "or test other objects."
        )


def _shared_views(captures: Captures, references: References, splits: list[Split]) -> list[str]:
    """A remark where views of one object are, or may be, both learned and tested."""
    objects = captures.ids
    if (column := captures.find_column("group")) is not None:
        objects = np.where(captures.column(column) == "", objects, captures.column(column))
    if shared := _on_both_sides(objects, splits):
        return [f"Views of {shared} objects sit on both sides of a split, so these figures are {OPTIMISTIC}."]
    if column is None and _has_one_portion_a_class(references):
        return [
            "The photos of each class share their amounts, as views of one object do. They sit on both sides of "
            f"a split, so these figures are {OPTIMISTIC}. If they show several, name each in a column 'group'."
        ]
    return []


def _has_one_portion_a_class(references: References) -> bool:
    if references.labels is None or not references.panel.targets or references.panel.basis != Basis.PORTION:
        return False
    portions = pd.DataFrame(references.values).groupby(references.labels).nunique().max(axis=1)
    return bool(portions.median() == 1)


def _on_both_sides(groups: np.ndarray, splits: list[Split]) -> int:
    return len(set().union(*(set(groups[split.train]) & set(groups[split.test]) for split in splits)))
