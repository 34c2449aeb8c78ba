"""Fitting the heads on a frozen encoder, for `auto` and `encoder`."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from nutrispec.imaging.encoder import Encoder
from nutrispec.imaging.heads.classes import fit_classes
from nutrispec.imaging.heads.familiarity import familiarity_of_classes, familiarity_of_photos
from nutrispec.imaging.heads.groups import anchors_of, sitting_folds
from nutrispec.imaging.heads.predictor import ClassHead, EncoderModel, QuantityHead, known_misfit, with_known
from nutrispec.imaging.heads.quantities import fit_quantities
from nutrispec.imaging.heads.views import BANDS, CELLS, CLASSES, KNOWN, POOLED, REGIONS, Viewer, Views
from nutrispec.imaging.heads.vocabulary import FoodTexts
from nutrispec.method import Doubt, Estimate, Fit, Task
from nutrispec.numerics import even_sample, missing_patterns, softmax, stratified_sample
from nutrispec.samples import Captures

_MOST_FAMILIAR = 4000  # stored photos; 6 MB for SigLIP
_GAIN_PHOTOS = 200  # enough to find how much of the range a camera fills
_DARK = 0.25  # no sound set of photos stays wholly under this share of white
_UNTAUGHT = "looks like no food that this model was taught; if it is one, add such photos to the training set"
_UNFAMILIAR = "is unlike every training photo; photograph the food as they were, or add such photos to them"


def fit_heads(
    task: Task,
    encoder: str,
    outputs: tuple[str, ...],
    bands: tuple[float, ...],
    regions: bool = False,
    ingredients: np.ndarray | None = None,
) -> Fit:
    viewer = Viewer(Encoder.open(encoder), outputs, bands, camera_gain(task.x))
    if regions:
        viewer = viewer.with_regions(task.x, task.seed)
    views = viewer.of_captures(task.x)
    embeddings = views[POOLED]
    kept = stratified_sample(task.groups, _MOST_FAMILIAR)
    familiar = {POOLED: anchors_of(POOLED, embeddings, kept)}
    texts = None
    if task.vocabulary is not None and task.vocabulary.encoder == viewer.encoder.sha256:
        texts = FoodTexts.of(task.vocabulary, embeddings)

    classes = logits = None
    if task.labels is None:
        familiarity = familiarity_of_photos(embeddings, familiar[POOLED], kept, texts, task.groups)
    else:
        folds = sitting_folds(views["depth1" if "depth1" in views else POOLED], task.labels, task.groups)
        whole = {name: view for name, view in views.items() if name not in (REGIONS, CELLS)}
        classes, logits = fit_classes(whole, task.labels, len(task.classes), task.groups, folds)
        familiarity = familiarity_of_classes(
            embeddings, familiar[POOLED], kept, texts, task.labels, logits, folds
        )
    views = with_known(views, task.x.known)
    quantities, value, spread = _fit_each_pattern(task, views, logits, ingredients)
    known = misfit = None
    if KNOWN in views:
        known, suggested, _ = fit_quantities(
            {POOLED: embeddings}, None, views[KNOWN], [0], task.groups, task.seed
        )
        misfit = known_misfit(views, suggested)

    helped = _helped_by_bands(task, classes, quantities)
    if helped:
        familiar[BANDS] = anchors_of(BANDS, views[BANDS], kept[:1])
    else:
        viewer = replace(viewer, bands=())
    model = EncoderModel(
        viewer, classes, quantities, familiar, familiarity.foods, familiarity.photo_weight, known
    )
    return Fit(
        model,
        Estimate(value, spread, logits, model.features(views), familiarity.held_out, misfit),
        details=_details(model, helped, bool(bands)),
        doubt=Doubt(_UNFAMILIAR if texts is None else _UNTAUGHT, untaught=familiarity.untaught),
    )


def _helped_by_bands(
    task: Task, classes: ClassHead | None, quantities: tuple[QuantityHead, ...]
) -> list[str]:
    helped = ["the class"] if classes and BANDS in classes.weights else []
    for head in quantities:
        if BANDS in head.coefficients:
            used = np.flatnonzero(head.coefficients[BANDS].reshape(-1, len(head.columns)).any(axis=0))
            helped += [task.targets[head.columns[at]].name for at in used]
    return helped


def _details(model: EncoderModel, helped: list[str], had_bands: bool) -> tuple[str, ...]:
    details = [f"The encoder is {model.viewer.encoder.name}, frozen."]
    if model.viewer.regions is not None:
        details.append("Amounts are also summed over the regions of each photo.")
    if any(head.blend and head.blend.recipes for head in model.quantities):
        details.append("The lists of ingredients were used in training. Prediction does not need them.")
    if helped:
        details.append(
            f"The extra bands lowered the held-out error of {', '.join(helped)}, and are used for that."
        )
    elif had_bands:
        details.append("The extra bands did not clearly lower the held-out error, so only RGB is used.")
    if model.viewer.gain != 1:
        details.append(
            f"The training photos are dark, so every photo is brightened {model.viewer.gain:g} times."
        )
    if model.foods is None:
        details.append(
            "No food texts come with this encoder, so it refuses fewer untaught foods than the default."
        )
    return tuple(details)


def camera_gain(captures: Captures) -> float:
    """A power of two that brings the brightest training photos above half of white, if all are dark."""
    some = captures.captures[even_sample(len(captures), _GAIN_PHOTOS)]
    brightest = max(capture.read(64, ()).max() for capture in some)
    return float(2 ** np.floor(-np.log2(max(brightest, 2**-12)))) if brightest < _DARK else 1.0


def _fit_each_pattern(
    task: Task, views: Views, logits: np.ndarray | None, ingredients: np.ndarray | None
) -> tuple[tuple[QuantityHead, ...], np.ndarray, np.ndarray]:
    """One head for each set of targets that have references on the same rows; held-out values and spreads."""
    taught = asked = views
    if logits is not None:
        taught = views | {CLASSES: np.eye(len(task.classes))[task.labels]}
        asked = views | {CLASSES: softmax(logits)}
    heads = []
    value = np.empty_like(task.y)
    spread = np.empty_like(task.y)
    for measured, columns in missing_patterns(task.y):
        cells = np.ix_(measured, columns)
        chances = _take(asked, measured).get(CLASSES)
        listed = None if ingredients is None else ingredients[measured]
        head, value[cells], spread[cells] = fit_quantities(
            _take(taught, measured),
            chances,
            task.y[cells],
            columns.tolist(),
            task.groups[measured],
            task.seed,
            listed,
        )
        cells = np.ix_(~measured, columns)
        value[cells], spread[cells] = head.estimate(_take(asked, ~measured))
        heads.append(head)
    return tuple(heads), value, spread


def _take(views: Views, rows: np.ndarray) -> Views:
    return {name: view[rows] for name, view in views.items()}
