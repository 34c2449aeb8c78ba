"""One answer for each sample from its replicate scans."""

from __future__ import annotations

from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import chdtri

from nutrispec.model import Model, as_model
from nutrispec.progress import note
from nutrispec.readers import ReadOptions, Wavelengths
from nutrispec.samples import KnownValues
from nutrispec.wording import option

if TYPE_CHECKING:
    from nutrispec.model import Data

_LEVEL = 0.01  # the most false alarms, reached only if a scan's whole error were noise


def predict_average(
    model: Model | str | Path,
    data: Data,
    *,
    group: str | None = None,
    known: KnownValues | None = None,
    show_rejected: bool = False,
    diagnostics: bool = False,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> pd.DataFrame:
    """Predict one row for each sample from its replicate scans.

    Rejected scans are left out. The interval is the mean of the scans' intervals, and no narrower, because
    replicates share the model's error. A sample whose accepted scans disagree is rejected.

    Parameters
    ----------
    model : Model or path
        The model to predict with.
    data : path, list of paths, DataFrame or Spectra
        The scans. Those that share an id are one sample.
    group : str, optional
        The column of samples, in place of the ids.
    known : float, sequence of float or str, optional
        The model's known quantity: see `Model.predict`.
    show_rejected : bool, default False
        Show rejected and withheld values too. Do not act on them.
    diagnostics : bool, default False
        Add the scans' mean `leverage`, `residual` and `neighbour_distance`: see `Model.predict`.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    DataFrame
        The columns of `Model.predict`, then `replicates`, `replicates_used` and `replicates_disagree`, with the
        samples in order of first appearance.
    """
    model = as_model(model)
    tables = []
    for block in model.blocks(data, ReadOptions(signal, x_unit, wavelengths), known):
        table = model.predict_samples(block, show_rejected, diagnostics)
        if group is not None and (block.problems == "").any():
            table["id"] = np.where(block.column(group) == "", block.ids, block.column(group))
        tables.append(table)
    scans = pd.concat(tables, ignore_index=True)
    if scans.id.str.casefold().is_unique:
        note(
            f"No two scans share an id, so nothing is averaged. Name the column of samples with {option('group')}."
        )
    return merge_replicates(model, scans, show_rejected)


def merge_replicates(model: Model, scans: pd.DataFrame, show_rejected: bool = False) -> pd.DataFrame:
    """One row for each id among `model.predict`'s rows. Where none of an id's scans is accepted, all speak."""
    scans = scans.set_axis(pd.factorize(scans.id.str.casefold())[0])
    samples = scans.groupby(level=0)
    used = scans[scans.accepted | ~samples.accepted.transform("any")]
    merged = used[~used.index.duplicated()].sort_index()
    numbers = list(scans.select_dtypes("float").columns)
    withheld = used[numbers].isna().groupby(level=0).any()  # for one scan, so for the sample
    merged[numbers] = used[numbers].groupby(level=0).mean().mask(withheld)
    for name in used.columns.intersection(["widened", "reason"]):
        merged[name] = used[name].mask(used[name] == "").groupby(level=0).first().fillna("")
    doubts = _disagreements(model, used).where(merged.accepted, "")
    agree = doubts == ""
    if not show_rejected:
        answers = merged.columns[1 : merged.columns.get_loc("uncertainty")]
        merged[answers] = merged[answers].where(agree, axis=0)
    merged["reason"] = merged.reason.where(
        agree, "its replicates disagree on " + doubts + "; mix it and scan again"
    )
    merged["accepted"] &= agree
    counts = {
        "replicates": samples.size(),
        "replicates_used": samples.accepted.sum(),
        "replicates_disagree": ~agree,
    }
    return merged.assign(**counts).reset_index(drop=True)


def _disagreements(model: Model, used: pd.DataFrame) -> pd.Series:
    """For each sample, the targets on which its scans differ by more than their intervals allow (chi-squared)."""
    samples = used.groupby(level=0)
    names = [name for name in model.panel.names if name not in model.withheld]
    limits = chdtri(np.maximum(samples.size() - 1, 1), _LEVEL / max(len(names), 1))
    z = NormalDist().inv_cdf((1 + model.trust.intervals.coverage) / 2)
    differ = {}
    for name in names:
        deviation = np.maximum(used[f"{name}_high"] - used[name], used[name] - used[f"{name}_low"]) / z
        squares = ((used[name] - samples[name].transform("mean")) / deviation) ** 2
        differ[name] = squares.groupby(level=0).sum() > limits
    if model.classes:
        differ["label"] = samples.label.nunique() > 1
    found = pd.Series("", index=samples.size().index)
    for name, flags in differ.items():
        found = found.where(~flags, found + ", " + name)
    return found.str.removeprefix(", ")
