"""The splits of an evaluation, and a warning where a sample sits on both sides of one."""

from __future__ import annotations

import numpy as np

from nutrispec.errors import InputError
from nutrispec.numerics.folds import group_folds
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.captures import Captures
from nutrispec.samples.references import References
from nutrispec.wording import option
from nutrispec.workflows.fold_column import Split, column_splits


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
        remarks.append(f"{shared} groups sit on both sides of a split, so these figures are optimistic.")
    elif isinstance(samples, Captures) and "group" in map(str.casefold, samples.table.columns):
        objects = samples.column("group")
        if shared := _on_both_sides(np.where(objects == "", samples.ids, objects), splits):
            remarks.append(
                f"Views of {shared} objects sit on both sides of a split, so these figures are optimistic."
            )
    for remark in remarks:
        note(remark)
    return splits, tuple(remarks)


def _on_both_sides(groups: np.ndarray, splits: list[Split]) -> int:
    return len(set().union(*(set(groups[split.train]) & set(groups[split.test]) for split in splits)))
