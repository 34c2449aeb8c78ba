"""Fitting the heads on a frozen encoder, for `auto` and `encoder`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nutrispec.imaging.encoder import Encoder
from nutrispec.imaging.head import EncoderModel, QuantityHead, softmax
from nutrispec.imaging.head_anchors import anchors_of, nearest_other_group, spaced
from nutrispec.imaging.head_classes import fit_classes
from nutrispec.imaging.head_quantities import fit_quantities
from nutrispec.imaging.views import BANDS, CLASSES, POOLED, Viewer, Views
from nutrispec.method.contract import Estimate, Fit, Task
from nutrispec.samples.captures import Captures
from nutrispec.validation.folds import group_folds

_MOST_FAMILIAR = 4000
_MARGIN = 1.1
_UNFAMILIAR = "is unlike every training photo; photograph the food as they were, or add such photos to them"


def fit_heads(task: Task, encoder: str, outputs: tuple[str, ...], bands: tuple[float, ...]) -> Fit:
    viewer = Viewer(Encoder.open(encoder), outputs, bands, _gain(task.x))
    views = viewer.of_captures(task.x)
    classes, logits, seen = None, None, views
    if task.labels is not None:
        classes, logits = fit_classes(views, task.labels, len(task.classes), task.groups, task.folds())
        seen = views | {CLASSES: softmax(logits)}
    quantities, value, spread = _fit_each_pattern(task, seen)

    helped = ["the class"] if classes and BANDS in classes.weights else []
    for head in quantities:
        weights = head.coefficients.get(BANDS, np.zeros((1, len(head.columns))))
        helped += [
            task.targets[column].name
            for column, used in zip(head.columns, weights.any(axis=0), strict=True)
            if used
        ]
    kept = spaced(task.groups, _MOST_FAMILIAR)
    familiar = {POOLED: anchors_of(POOLED, views[POOLED], kept)}
    if helped:
        familiar[BANDS] = anchors_of(BANDS, views[BANDS], kept[:1])
    model = EncoderModel(viewer if helped else replace(viewer, bands=()), classes, quantities, familiar)
    doubt = nearest_other_group(familiar[POOLED], views[POOLED], task.groups, kept)

    details = [f"The encoder is {viewer.encoder.name}, frozen."]
    if helped:
        details.append(
            f"The extra bands lowered the held-out error of {', '.join(helped)}, and are used for that."
        )
    elif bands:
        details.append("The extra bands did not clearly lower the held-out error, so only RGB is used.")
    if viewer.gain != 1:
        details.append(f"The training photos are dark, so every photo is brightened {viewer.gain:g} times.")
    held_out = Estimate(value, spread, logits, model.features(views), doubt)
    limit = _MARGIN * float(np.quantile(doubt, 0.99))
    return Fit(model, held_out, limit, _UNFAMILIAR, details=tuple(details))


def _gain(captures: Captures) -> float:
    """A power of two that brings the brightest training photos above half of white, if all are under a quarter."""
    brightest = max(capture.read(64, ()).max() for capture in captures.captures[:: -(-len(captures) // 200)])
    return float(2 ** np.floor(-np.log2(max(brightest, 2**-12)))) if brightest < 0.25 else 1.0


def _fit_each_pattern(task: Task, views: Views) -> tuple[tuple[QuantityHead, ...], np.ndarray, np.ndarray]:
    """One head for each set of targets that have references on the same rows; held-out values and spreads."""
    patterns: dict[bytes, list[int]] = {}
    for column, known in enumerate(np.isfinite(task.y).T):
        patterns.setdefault(known.tobytes(), []).append(column)
    heads, value, spread = [], np.empty_like(task.y), np.empty_like(task.y)
    for columns in patterns.values():
        rows = np.isfinite(task.y[:, columns[0]])
        unmeasured = np.ones(len(task.classes))
        if task.labels is not None:
            unmeasured[task.labels[rows]] = 0
        groups, cells = task.groups[rows], np.ix_(rows, columns)
        measured = {name: view[rows] for name, view in views.items()}
        folds = group_folds(groups, 5, task.seed)
        head, value[cells], spread[cells] = fit_quantities(
            measured, task.y[cells], tuple(columns), groups, folds, unmeasured
        )
        if not rows.all():
            cells = np.ix_(~rows, columns)
            value[cells], spread[cells] = head.estimate({name: view[~rows] for name, view in views.items()})
        heads.append(head)
    return tuple(heads), value, spread
