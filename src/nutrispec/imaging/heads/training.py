"""Fitting the heads on a frozen encoder, for `auto` and `encoder`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.imaging.heads.classes import fit_classes
from nutrispec.imaging.heads.groups import anchors_of, nearest_other_group, sitting_folds, spaced
from nutrispec.imaging.heads.predictor import EncoderModel, QuantityHead
from nutrispec.imaging.heads.quantities import fit_quantities
from nutrispec.imaging.heads.views import BANDS, CLASSES, POOLED, Viewer, Views
from nutrispec.method.contract import Estimate, Fit, Task
from nutrispec.numerics.linalg import softmax
from nutrispec.samples.captures import Captures

_MOST_FAMILIAR = 4000
_MARGIN = 1.1
_UNFAMILIAR = "is unlike every training photo; photograph the food as they were, or add such photos to them"


def fit_heads(task: Task, encoder: str, outputs: tuple[str, ...], bands: tuple[float, ...]) -> Fit:
    viewer = Viewer(Encoder.open(encoder), outputs, bands, _gain(task.x))
    views = viewer.of_captures(task.x)
    classes, logits = None, None
    if task.labels is not None:
        folds = sitting_folds(views["depth1" if "depth1" in views else POOLED], task.labels, task.groups)
        classes, logits = fit_classes(views, task.labels, len(task.classes), task.groups, folds)
    quantities, value, spread = _fit_each_pattern(task, views, logits)

    helped = ["the class"] if classes and BANDS in classes.weights else []
    for head in quantities:
        if BANDS in head.coefficients:
            used = np.flatnonzero(head.coefficients[BANDS].any(axis=0))
            helped += [task.targets[head.columns[at]].name for at in used]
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


def _fit_each_pattern(
    task: Task, views: Views, logits: np.ndarray | None
) -> tuple[tuple[QuantityHead, ...], np.ndarray, np.ndarray]:
    """One head for each set of targets that have references on the same rows; held-out values and spreads."""
    taught = asked = views
    if logits is not None:
        taught = views | {CLASSES: np.eye(len(task.classes))[task.labels]}
        asked = views | {CLASSES: softmax(logits)}
    patterns: dict[bytes, list[int]] = {}
    for column, known in enumerate(np.isfinite(task.y).T):
        patterns.setdefault(known.tobytes(), []).append(column)
    heads, value, spread = [], np.empty_like(task.y), np.empty_like(task.y)
    for columns in patterns.values():
        rows = np.isfinite(task.y[:, columns[0]])
        cells, chances = np.ix_(rows, columns), _take(asked, rows).get(CLASSES)
        head, value[cells], spread[cells] = fit_quantities(
            _take(taught, rows), chances, task.y[cells], columns, task.groups[rows], task.seed
        )
        cells = np.ix_(~rows, columns)
        value[cells], spread[cells] = head.estimate(_take(asked, ~rows))
        heads.append(head)
    return tuple(heads), value, spread


def _take(views: Views, rows: np.ndarray) -> Views:
    return {name: view[rows] for name, view in views.items()}
