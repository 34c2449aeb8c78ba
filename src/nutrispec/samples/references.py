"""The truth that goes with training samples: lab values, class labels and groups."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.nutrition import Panel
from nutrispec.progress import note
from nutrispec.samples.base import Samples
from nutrispec.samples.batches import find_batches
from nutrispec.samples.groups import find_groups
from nutrispec.samples.lab_values import LabTable
from nutrispec.samples.labels import find_labels
from nutrispec.samples.spectra import Spectra
from nutrispec.samples.targets import choose_targets, lab_values
from nutrispec.wording import option


@dataclass(frozen=True, eq=False)
class References:
    panel: Panel
    values: np.ndarray  # (rows, targets), NaN where missing
    groups: np.ndarray
    grouping: str  # what the groups rest on
    labels: np.ndarray | None = None  # indices into `classes`
    classes: tuple[str, ...] = ()
    batches: np.ndarray | None = None  # indices into `batch_names`; a group may span several batches
    batch_names: tuple[str, ...] = ()
    batch_column: str | None = None
    subsets: pd.DataFrame | None = None  # a categorical column for each way to divide the scores
    label_column: str = "label"
    exact: bool = False  # fit these very numbers: screening touches no row or value

    def __getitem__(self, rows: Any) -> References:
        labels = None if self.labels is None else self.labels[rows]
        batches = None if self.batches is None else self.batches[rows]
        subsets = None if self.subsets is None else self.subsets.iloc[rows]
        return replace(
            self,
            values=self.values[rows],
            groups=self.groups[rows],
            labels=labels,
            batches=batches,
            subsets=subsets,
        )


def find_references(
    samples: Samples,
    targets: Sequence[str] = (),
    label: str | None = None,
    group: str | None = None,
    nutrients: Mapping[str, str | float] | None = None,
    basis: str | None = None,
    carbohydrate: str | None = None,
    batch: str | None = None,
) -> References:
    """With neither targets nor a label named, take the nutrient columns, and for images `label` too."""
    search = not targets and label is None
    if search and not isinstance(samples, Spectra):
        label = next((name for name in samples.table.columns if name.casefold() == "label"), None)
    table = LabTable(samples)
    panel = choose_targets(table, targets, nutrients or {}, basis, carbohydrate, search)
    if not panel.targets and label is None:
        others = f"Its columns are: {listing(samples.table.columns, 12)}. " if samples.table.shape[1] else ""
        raise InputError(
            f"{samples.source} has no column named for a nutrient. {others}"
            f"Name one with {option('targets')}, join a lab sheet with {option('references')}, or name a "
            f"column of classes with {option('label')}."
        )
    values = lab_values(samples, panel, table)
    groups, grouping = find_groups(samples, group, panel.names, label, table)
    note(f"{len(samples)} rows in {groups.max() + 1} groups, by {grouping}.")
    references = References(panel, values, groups, grouping)
    taken = panel.names if label is None else [*panel.names, samples.column_name(label)]
    if isinstance(samples, Spectra) and not panel.targets:
        if batch is not None and batch.strip().casefold() != "none":
            note(f"{option('batch')} sets the intervals of quantities, so it does nothing for a label alone.")
    elif (batches := find_batches(samples, batch, groups, taken)) is not None:
        references = replace(
            references, batches=batches.codes, batch_names=batches.names, batch_column=batches.column
        )
    if label is None:
        return references
    labels, classes = find_labels(samples, label, groups)
    return replace(references, labels=labels, classes=classes, label_column=samples.column_name(label))
