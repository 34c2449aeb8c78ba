"""Two saved models side by side on the same samples."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nutrispec.errors import InputError, listing
from nutrispec.model import Model, Provenance, as_model, read
from nutrispec.numerics import group_count, resampled, with_interval
from nutrispec.outputs import notebook_html
from nutrispec.progress import note
from nutrispec.samples import find_groups
from nutrispec.workflows.evaluation import paired_difference
from nutrispec.workflows.maintain import (
    find_lab_values,
    find_label_column,
    refuse_other_unit,
    training_remark,
)

if TYPE_CHECKING:
    from nutrispec.model import Data, Table
    from nutrispec.readers import Wavelengths

_FEWEST_SAMPLES = 10  # with fewer, a bootstrap's interval is much too short
_DECIMALS = 12  # finer differences are rounding, and must not decide a verdict
_VERDICTS = {"better": "second is better", "worse": "first is better"}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Two models on the same samples.

    Attributes
    ----------
    scores : DataFrame
        One row for each `target` and `measure`: the figure of the `first` model and of the `second`, their
        `difference` (second minus first) with its paired 95% interval, and a `verdict`.
    predictions : DataFrame
        Each scan's `id`, and for each target both models' values and any lab value.
    models : tuple of str
        The identities of the first and the second.
    remarks : tuple of str
        What weakens the comparison, such as scans that trained one of the models.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    models: tuple[str, str]
    remarks: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Comparison of {' and '.join(self.models)} on {len(self.predictions)} rows>"

    def _repr_html_(self) -> str:
        caption = f"The first model is {self.models[0]}, and the second {self.models[1]}."
        return notebook_html(" ".join([caption, *self.remarks]), self.scores)


def compare(
    first: Model | str | Path,
    second: Model | str | Path,
    data: Data,
    *,
    references: Table | None = None,
    targets: Mapping[str, str] | None = None,
    group: str | None = None,
    seed: int = 0,
    signal: str | None = None,
    x_unit: str | None = None,
    wavelengths: Wavelengths | None = None,
) -> Comparison:
    """Set two models side by side, on the targets that they share and the scans that both accept.

    Parameters
    ----------
    first, second : Model or path
        Such as the model in use, and the one that may replace it.
    data : path, list of paths, DataFrame, Spectra or Captures
        Samples that trained neither. Without lab values, the result is how far the models' values lie apart.
    references, targets, group : optional
        A lab sheet, its column for a target, and the column of physical samples: see `validate`.
    seed : int, default 0
        For the bootstrap, which draws whole samples.
    signal, x_unit, wavelengths : optional
        How to read `data`: see `read`.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If the models share no target, or give it on different bases.
    """
    models = (as_model(first), as_model(second))
    names = _shared_targets(*models)
    samples = read(data, signal=signal, x_unit=x_unit, wavelengths=wavelengths, references=references)
    panel = models[0].panel
    label, targets = find_label_column(models[0], samples, targets)
    truth, columns = find_lab_values(panel, samples, targets)
    groups, grouping = find_groups(samples, group, columns)
    note(f"{len(samples)} rows in {group_count(groups)} samples, by {grouping}.")
    given = Provenance.of(samples, data)
    tables = []
    remarks = []
    for place, model in zip(("First", "Second"), models, strict=True):
        assessment, reasons = model.judge(samples)
        tables.append(model.table(samples.ids, assessment, reasons, show_rejected=False))
        if remark := training_remark(assessment):
            remarks.append(f"{place} model: {remark}")
        elif set(given.hashes) & set(model.provenance.hashes):
            remarks.append(
                f"{place} model: it was {model.provenance.action} with these scans, which flatter it."
            )
    refuse_other_unit(panel, truth, tables[0][panel.names].to_numpy(float))

    rows = []
    predictions = {"id": samples.ids}
    scales = [{target.name: target.scale for target in model.panel.targets} for model in models]
    for name, other in names.items():
        factor = scales[1][other] / scales[0][name]
        value, low, high = (
            np.stack([tables[0][name + end], factor * tables[1][other + end]])
            for end in ("", "_low", "_high")
        )
        lab = truth[:, panel.names.index(name)]
        predictions |= {f"{name}_first": value[0], f"{name}_second": value[1], f"{name}_reference": lab}
        measures = {"acceptance": 1.0 * np.isfinite(value), "mean": value, "mean_width": high - low}
        if np.isfinite(lab).any():
            covered = np.where(np.isfinite(value + lab), (low <= lab) & (lab <= high), np.nan)
            measures = {"rmse": (value - lab) ** 2, "bias": value - lab, "coverage": covered} | measures
            del measures["mean"]
        rows += [{"target": name} | _row(*measure, groups, seed) for measure in measures.items()]
    if all(model.classes for model in models):
        labels = np.stack([table.label.fillna("").str.casefold() for table in tables])
        predictions |= {"label_first": tables[0].label, "label_second": tables[1].label}
        measures = {"acceptance": 1.0 * (labels != "")}
        if label is not None:
            lab = np.array([cell.casefold() for cell in samples.column(label)], dtype=object)
            measures = {"accuracy": np.where((labels != "") & (lab != ""), labels == lab, np.nan)} | measures
        rows += [{"target": "label"} | _row(*measure, groups, seed) for measure in measures.items()]
    scores = pd.DataFrame(rows)
    if not scores.measure.isin(["rmse", "accuracy"]).any():
        remarks.append(
            "There are no lab values, so this shows how the models differ, and not which is right."
        )
    for remark in remarks:
        note(remark)
    identities = (models[0].identity, models[1].identity)
    return Comparison(scores, pd.DataFrame(predictions), identities, tuple(remarks))


def _shared_targets(first: Model, second: Model) -> dict[str, str]:
    """The second model's name for each of the first one's targets that it has: by name, or else by nutrient."""
    names = {}
    for target in first.panel.targets:
        named = [other for other in second.panel.targets if other.name.casefold() == target.name.casefold()]
        alike = [
            other for other in second.panel.targets if target.nutrient and other.nutrient == target.nutrient
        ]
        if len(found := named or alike) == 1:
            names[target.name] = found[0].name
    if not names and not (first.classes and second.classes):
        raise InputError(
            f"The models share no target: the first has {listing(first.panel.names) or 'labels'}, and the second "
            f"{listing(second.panel.names) or 'labels'}."
        )
    if names and first.panel.basis != second.panel.basis:
        raise InputError(
            f"The first model's values are {first.panel.basis.text}, and the second's {second.panel.basis.text}, "
            "so they cannot be compared."
        )
    return names


def _row(measure: str, pair: np.ndarray, groups: np.ndarray, seed: int) -> dict[str, Any]:
    """`pair` is (2, rows): each model's term of the mean, NaN where it has none."""
    known = np.isfinite(pair).all(axis=0)
    pair = pair[:, known]
    groups = groups[known]
    power = 0.5 if measure == "rmse" else 1.0
    first, second = _rounded(pair.mean(axis=1) ** power) if known.any() else (np.nan, np.nan)
    row: dict[str, Any] = {
        "measure": measure,
        "samples": group_count(groups),
        "first": first,
        "second": second,
    }
    row |= {"difference": second - first, "difference_low": np.nan, "difference_high": np.nan}
    if row["samples"] < _FEWEST_SAMPLES:
        return row | {"verdict": "too few samples"}
    if measure in ("rmse", "accuracy"):
        found = paired_difference(measure, pair[1], pair[0], groups, seed)
        verdict = _VERDICTS.get(found["verdict"], found["verdict"])
        return row | {"difference_low": found["low"], "difference_high": found["high"], "verdict": verdict}
    draws = resampled(lambda counts: {"": counts @ (pair[1] - pair[0]) / counts.sum(axis=1)}, groups, seed)
    row |= with_interval("difference", _rounded(draws[""]))
    if row["difference_low"] <= 0 <= row["difference_high"]:
        return row | {"verdict": "within noise"}
    return row | {"verdict": f"second is {'higher' if second > first else 'lower'}"}


def _rounded(figures: np.ndarray) -> np.ndarray:
    return figures.round(_DECIMALS) + 0.0  # adding zero turns -0 into 0
