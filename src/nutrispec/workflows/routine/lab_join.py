"""Lab values for the samples in a log."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing, suggestion
from nutrispec.nutrition import Basis, Panel, Target, describe_column
from nutrispec.progress import note
from nutrispec.readers.tables import lab_sheet
from nutrispec.samples import Samples, row_fields
from nutrispec.workflows.maintain import find_lab_values, no_lab_values, refuse_other_unit
from nutrispec.workflows.routine.log_reading import Log


def lab_values_of(
    log: Log, references: str | Path | pd.DataFrame, targets: Mapping[str, str]
) -> tuple[pd.Series, pd.Series]:
    """The lab value of each of the log's results, in its unit, or NaN; and the lab's label of each scan, or ""."""
    values = pd.Series(np.nan, index=log.results.index)
    labels = pd.Series("", index=log.scans.index)
    lab, source = lab_sheet.read_given(references)
    if lab.empty:
        note(f"No lab values are in {source} yet.")
        return values, labels
    ids = log.scans.id.unique().tolist()
    table = pd.DataFrame(lab_sheet.join({}, ids, [""] * len(ids), lab, source)[0], dtype=object)
    samples = Samples(**row_fields(len(ids), source, ids) | {"table": table})[
        (table != "").any(axis=1).to_numpy()
    ]
    named = dict(targets)
    label = _label_column(samples, log, named.pop("label", None))
    columns = {target_named(name, log): column for name, column in named.items()}
    if label is not None:
        labels = log.scans.id.map(dict(zip(samples.ids, samples.column(label), strict=True))).fillna("")
    has_columns = label is not None
    for model, rows in log.results.groupby("model", sort=False):
        panel = _panel(rows.target.unique().tolist(), log.scans.basis[log.scans.model == model].iloc[0])
        found, used = find_lab_values(panel, samples, {n: c for n, c in columns.items() if n in panel.names})
        has_columns |= bool(used)
        means = rows.pivot_table("value", "id", "target").reindex(index=samples.ids, columns=panel.names)
        refuse_other_unit(panel, found, means.to_numpy(float))
        by_sample = pd.DataFrame(found, index=samples.ids, columns=panel.names).stack()
        values[rows.index] = by_sample.reindex(pd.MultiIndex.from_frame(rows[["id", "target"]])).to_numpy()
    if not has_columns:
        raise no_lab_values(samples, log.results.target.unique().tolist() or ["label"])
    return values, labels


def _label_column(samples: Samples, log: Log, given: str | None) -> str | None:
    """The one that is given, or is named `label`, or else the only one that holds some of the log's labels."""
    logged = set(log.scans.label.str.casefold()) - {""}
    if given is not None or not logged:
        return given and samples.column_name(given)
    alike = [name for name in samples.table if logged & {cell.casefold() for cell in samples.column(name)}]
    # A column of numbers may match numbered classes by chance.
    is_sure = len(alike) == 1 and not any(label.isdigit() for label in logged)
    return samples.find_column("label") or (alike[0] if is_sure else None)


def target_named(name: str, log: Log) -> str:
    """A target of the log, by its name or by its nutrient."""
    known = log.results.target.unique().tolist()
    nutrient = describe_column(name).nutrient
    named = [target for target in known if target.casefold() == name.strip().casefold()]
    alike = [target for target in known if nutrient and describe_column(target).nutrient == nutrient]
    if len(found := named or alike) != 1 or (not named and describe_column(name).unit):
        raise InputError(f"The log has no target '{name}'. {suggestion(name, known)}")
    return str(found[0])


def reused_ids(results: pd.DataFrame) -> tuple[list[str], str]:
    """Ids that name several samples, as row numbers do: they recur with intervals that do not meet. And a remark."""
    runs = results.groupby(["model", "target", "id", "run"])[["low", "high"]].mean().groupby(level=[0, 1, 2])
    apart = runs.low.max() > runs.high.min()
    ids = apart[apart].index.get_level_values("id").unique().tolist()
    return ids, (
        f"{len(ids)} ids recur with results that disagree, so their lab values are not used: {listing(ids)}. "
        "Give each sample its own id."
    )


def _panel(names: list[str], basis_text: str) -> Panel:
    """What the names and the basis say of a model's targets."""
    targets = []
    for name in names:
        column = describe_column(name)
        unit = column.unit or ("g" if column.nutrient else "")
        targets.append(Target(name, column.nutrient, unit, column.scale, 0.0 if column.nutrient else None))
    return Panel(tuple(targets), Basis.of_text(basis_text))
