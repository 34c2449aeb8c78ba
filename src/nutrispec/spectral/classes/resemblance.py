"""Learning how close a scan lies to its class, so that one of no taught class can be refused.

The distance is Mahalanobis's, under the scatter within classes, and goes to the nearest training scan of the class
(Cover and Hart, 1967) and not to its mean: a class of several lots or recipes is no single cloud. Like SIMCA (Wold,
1976), it needs no scan of what it is to refuse.
"""

from dataclasses import replace

import numpy as np

from nutrispec.method import Task
from nutrispec.numerics import group_count, group_means, principal_axes, row_blocks, stratified_sample
from nutrispec.spectral.classes.predictor import Resemblance
from nutrispec.spectral.preprocessing import View, with_snv

_VIEWS = (View(False), View(True, 1, 0.02), View(False, 2, 0.02))  # levels, shapes and fine detail
_MOST_COMPONENTS = 100  # of a view, which bounds the time of each fold; later ones lie far under the floor
_WITHIN_COMPONENTS = 20  # whitened in full. Later ones are mostly noise, which would hide a real difference
_MOST_BETWEEN = 20  # further coordinates, one for each class but the first
_MOST_ANCHORS = 1500  # bounds the time for one scan
_FLOOR = 0.01  # of a squared distance, in which each coordinate has a variance of about 1
_SCORE_WEIGHT = 0.4  # the scores tell a close relative from its class; with more weight, sound scans are lost
_PRIOR_GROUPS = 10.0  # a class's usual distance is drawn to that of all classes with the weight of this many
_FOLDS = 10  # with fewer, each fold lacks so many neighbours that the limit comes out lenient
_BLOCK_ROWS = 256  # bounds the distances that are held at once


def fit_resemblance(task: Task, logits: np.ndarray) -> tuple[Resemblance, np.ndarray]:
    """The resemblance, and each row's doubt from a fit that saw none of its fold. `logits` are held out."""
    assert task.axis is not None and task.labels is not None
    labels = task.labels
    kept = stratified_sample(labels, _MOST_ANCHORS)
    both = with_snv(task.x[kept])
    centre = both.mean(axis=0)
    both -= centre
    bases = [_basis(both, view, task.axis) for view in _VIEWS]
    components = [both @ basis for basis in bases]
    classes = len(task.classes)
    within = int(np.clip((group_count(task.groups[kept]) - classes) // 3, 1, _WITHIN_COMPONENTS))
    size = within + min(classes - 1, _MOST_BETWEEN)

    def fit(rows: np.ndarray) -> Resemblance:
        """From these of the kept rows."""
        own = labels[kept][rows]
        maps = [_coordinates(values[rows], own, within, size) for values in components]
        projection = np.hstack([basis @ one for basis, one in zip(bases, maps, strict=True)])
        anchors = np.stack([values[rows] @ one for values, one in zip(components, maps, strict=True)])
        return Resemblance(projection, centre, anchors, own, np.zeros(classes), _FLOOR, _SCORE_WEIGHT)

    folds = task.folds(_FOLDS)
    remoteness = np.empty(len(labels))
    for fold in np.unique(folds):
        fitted = fit(folds[kept] != fold)
        test = np.flatnonzero(folds == fold)
        for rows in (test[block] for block in row_blocks(len(test), _BLOCK_ROWS)):
            remoteness[rows] = fitted.remoteness(task.x[rows], logits[rows])
    # A class whose every scan was in the fold had no anchor.
    remoteness = np.minimum(remoteness, remoteness.max(where=np.isfinite(remoteness), initial=0))
    predicted = logits.argmax(axis=1)
    usual = _usual(remoteness, predicted, task.groups, classes)
    return replace(fit(np.ones(len(kept), dtype=bool)), usual=usual), np.exp(remoteness - usual[predicted])


def _basis(both: np.ndarray, view: View, axis: np.ndarray) -> np.ndarray:
    """From `with_snv` to the view's principal components."""
    matrix = view.matrix(axis)
    axes = principal_axes(both[:, view.half(len(axis))] @ matrix)[1]
    return view.lift(matrix @ axes[:, :_MOST_COMPONENTS])


def _coordinates(values: np.ndarray, labels: np.ndarray, within: int, size: int) -> np.ndarray:
    """(components, size): whiten the scatter within classes, and keep the leading axes of all the rows."""
    if not values.shape[1]:
        return np.zeros((0, size))
    codes = np.unique(labels, return_inverse=True)[1]
    sizes, axes = principal_axes(values - group_means(values, labels)[codes])
    whitening = np.eye(values.shape[1])
    if len(sizes):
        floor = sizes[min(within, len(sizes) - 1)]
        whitening -= (axes * (1 - floor / np.hypot(sizes, floor))) @ axes.T
        whitening *= np.sqrt(len(values)) / floor
    leading = principal_axes((values - values.mean(axis=0)) @ whitening)[1]
    return whitening @ leading @ np.eye(leading.shape[1], size)


def _usual(remoteness: np.ndarray, labels: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Each class's median, so that a varied or rare class does not bear all the false alarms."""
    usual = np.full(count, np.median(remoteness))
    for label in np.unique(labels):
        rows = labels == label
        samples = group_count(groups[rows])
        usual[label] += (np.median(remoteness[rows]) - usual[label]) * samples / (samples + _PRIOR_GROUPS)
    return usual
