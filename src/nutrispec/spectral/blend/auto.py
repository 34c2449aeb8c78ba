"""Method `auto`: a weighted blend of ridge and kernel models on many preprocessings."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from nutrispec.errors import InputError
from nutrispec.method import Doubt, Fit, Task
from nutrispec.numerics import group_count, near_patterns, random_sample, row_blocks
from nutrispec.parallel import threads_for
from nutrispec.spectral.binning import Binning
from nutrispec.spectral.blend.members import Fitted, Member, fit_members, library, make_scalings
from nutrispec.spectral.blend.predictor import Blend, KernelBlend, Projection, blend_estimate, side_by_side
from nutrispec.spectral.blend.weights import blend_weights

# Targets that lack so few of each other's rows, as after screening, share one fit.
_HOLES_SHARE = 0.05
_MOST_HOLES = 250  # their cost grows with the cube of their number, and here nears that of another fit
# Kernels have a landmark for every few rows, within these limits. More change the error on milk by under 1%.
_ROWS_PER_LANDMARK = 4
_LANDMARK_LIMITS = (400, 1200)
_SURVEY_LANDMARKS = 80  # enough to rank the members
_SURVEY_ROWS = (
    600  # with more rows, a sample of half, and at most this many, picks the kernel members worth fitting
)
_ALL_LINEAR_ROWS = 3000  # with more rows, it picks the linear members too
_SHORTLISTED_LINEAR = 30
_LEVERAGE_MEMBERS = 3
_DISAGREEMENT_SHARE = 0.1  # leverage ranks the errors of sound scans far better than disagreement does
# A refit has only to show how errors grow, so it takes a tenth of the time.
_REFIT_LINEAR = 12
_REFIT_KERNELS = 4
_REFIT_LANDMARKS = 200
_DOUBT_REASON = (
    "the blend's members disagree on it; check the instrument, or add such samples to the training set"
)


@dataclass(frozen=True)
class Settings:
    landmarks: int | None = None  # kernels are exact up to half as many rows again, and low-rank beyond
    kernels: int = 14  # the most kernel members kept; prediction time grows with it

    def landmarks_for(self, rows: int) -> int:
        return self.landmarks or int(np.clip(rows // _ROWS_PER_LANDMARK, *_LANDMARK_LIMITS))

    def weights(self, errors: np.ndarray, group_count: int, costly: np.ndarray) -> np.ndarray:
        """Each target has weights of its own. Classes share theirs."""
        return blend_weights(errors, group_count, costly, self.kernels)


def fit(task: Task, settings: Settings, members: list[Member] | None = None) -> Fit:
    if (settings.landmarks is not None and settings.landmarks < 10) or settings.kernels < 1:
        raise InputError("Option 'landmarks' must be 10 or more, and 'kernels' 1 or more.")
    return _fit(task, settings, members or library())


def _fit(task: Task, settings: Settings, members: list[Member]) -> Fit:
    assert task.axis is not None
    if binning := Binning.of(task.axis):
        task = binning.apply(task)
    assert task.axis is not None
    scalings = make_scalings(task.axis)
    fewest = np.isfinite(task.y).sum(axis=0).min()
    patterns = near_patterns(task.y, min(int(_HOLES_SHARE * fewest), _MOST_HOLES))
    results = np.empty((3, *task.y.shape))
    parts = []
    for known, columns in patterns:
        parts.append(part := _fit_blend(task.take_targets(columns).take(known), settings, members))
        results[np.ix_(np.arange(3), known, columns)] = part.held_out
        lacking = np.isnan(task.y[:, columns])
        unknown = np.flatnonzero(lacking.any(axis=1))
        for block in row_blocks(len(unknown), 256):
            rows = unknown[block]
            places = np.ix_(np.arange(3), rows, columns)
            estimates = part.blend.estimate(task.x[rows], scalings.gains(task.x[rows]))
            results[places] = np.where(lacking[rows], estimates, results[places])
    order = np.argsort(np.concatenate([pattern.columns for pattern in patterns]))
    kept = {member for part in parts for member in part.heaviest}
    return Fit(
        KernelBlend(scalings, tuple(part.blend for part in parts), order, _DISAGREEMENT_SHARE, binning),
        blend_estimate(results[0], results[1], results[2], _DISAGREEMENT_SHARE),
        details=tuple(sentence for part in parts for sentence in part.details),
        doubt=Doubt(_DOUBT_REASON),
        selective=True,
        refit=partial(
            _fit,
            settings=replace(settings, landmarks=min(settings.landmarks_for(len(task.x)), _REFIT_LANDMARKS)),
            members=[member for member in members if member in kept],
        ),
    )


class _Part(NamedTuple):
    """The fit of the targets that share their rows."""

    blend: Blend
    held_out: np.ndarray  # (3, rows, targets), as `Blend.estimate` gives them
    details: list[str]
    heaviest: list[Member]


def _fit_blend(task: Task, settings: Settings, members: list[Member]) -> _Part:
    # A row given twice would look like a measurement without noise.
    keys = [hash(x.tobytes() + y.tobytes()) for x, y in zip(task.x, task.y, strict=True)]
    _, firsts, copies = np.unique(keys, return_index=True, return_inverse=True)
    copies = np.argsort(np.argsort(firsts))[copies]
    task = task.take(np.sort(firsts))
    kernels = sum(member.length is not None for member in members)
    candidates = kernels if len(task.x) <= _ALL_LINEAR_ROWS else len(members)
    if len(task.x) > _SURVEY_ROWS and candidates > settings.kernels:
        with threads_for(_SURVEY_ROWS):
            members = _shortlist(task, settings, members)
    fitted, errors, weights = _weigh(task, settings, members)
    mean = np.nanmean(task.y, axis=0)

    # Errors that chose the weights flatter them, so each fold is blended by the other folds' weights.
    folds = task.folds(10)
    error = np.empty_like(task.y)
    disagreement = np.empty_like(task.y)
    for fold in np.unique(folds):
        test = folds == fold
        others = _weights(fitted, errors[:, ~test], task.groups[~test], settings)[:, None]
        error[test] = (others * errors[:, test]).sum(axis=0)
        disagreement[test] = (others * (errors[:, test] - error[test]) ** 2).sum(axis=0)

    components, precisions, inflation = _leverage(fitted, errors)
    signals = np.stack([inflation, disagreement])
    typical = np.nanmedian(np.where(np.isnan(task.y), np.nan, signals), axis=1)
    typical += 1e-12 * np.stack([0 * mean, np.nanvar(task.y, axis=0)]) + 1e-300
    held_out = np.stack([task.y - error, *(signals / typical[:, None])])[:, copies]
    details = [
        f"{target.name}: {np.count_nonzero(column)} members; the heaviest, at {column.max():.0%}, is "
        f"{fitted[int(column.argmax())].member}."
        for target, column in zip(task.targets, weights.T, strict=True)
    ]
    blend = Blend(*_pack(fitted, weights), components, precisions, mean, typical)
    return _Part(blend, held_out, details, _heaviest(fitted, weights))


def _heaviest(fitted: list[Fitted], weights: np.ndarray) -> list[Member]:
    """The members that a quick refit keeps: a few of each kind, with the plain linear ones that give leverage."""
    ranked = [fitted[i].member for i in np.argsort(-weights.sum(axis=1), kind="stable")]
    linear = [member for member in ranked if member.length is None]
    kernels = [member for member in ranked if member.length is not None and not member.relevance]
    plain = [member for member in linear if not member.autoscaled]
    return linear[:_REFIT_LINEAR] + plain[:_LEVERAGE_MEMBERS] + kernels[:_REFIT_KERNELS]


def _weigh(
    task: Task, settings: Settings, members: list[Member]
) -> tuple[list[Fitted], np.ndarray, np.ndarray]:
    assert task.axis is not None
    centred = task.y - np.nanmean(task.y, axis=0)
    landmarks = settings.landmarks_for(len(task.x))
    fitted = fit_members(members, task.x, centred, task.groups, task.axis, landmarks)
    errors = np.stack([one.solution.errors for one in fitted])
    return fitted, errors, _weights(fitted, errors, task.groups, settings)


def _weights(fitted: list[Fitted], errors: np.ndarray, groups: np.ndarray, settings: Settings) -> np.ndarray:
    costly = np.array([one.member.length is not None for one in fitted])
    return settings.weights(errors, group_count(groups), costly)


def _shortlist(task: Task, settings: Settings, members: list[Member]) -> list[Member]:
    """The members that do best on a sample of the rows."""
    sample = task.take(random_sample(len(task.x), min(_SURVEY_ROWS, len(task.x) // 2), task.seed))
    all_linear = len(task.x) <= _ALL_LINEAR_ROWS
    # Where every linear member stays, those on the whole axis are rivals enough for the kernels.
    rivals = [one for one in members if one.length is not None or one == Member(one.view, one.normalised)]
    survey = replace(settings, kernels=len(members), landmarks=_SURVEY_LANDMARKS)
    fitted, errors, weights = _weigh(sample, survey, rivals if all_linear else members)
    squares = (errors**2).mean(axis=1) + 1e-300
    merit = (weights + 0.05 * squares.min(axis=0) / squares).max(axis=1)
    ranked = [fitted[i].member for i in np.argsort(-merit, kind="stable")]
    linear = [member for member in (members if all_linear else ranked) if member.length is None]
    kernels = [member for member in ranked if member.length is not None][: settings.kernels]
    kept = {*kernels, *(linear if all_linear else linear[:_SHORTLISTED_LINEAR])}
    return [member for member in members if member in kept]


def _leverage(fitted: list[Fitted], errors: np.ndarray) -> tuple[Projection, np.ndarray, np.ndarray]:
    """The best linear members' mean leverage: components and precisions for new scans, and 1 + it, held out."""
    ranked = (
        fitted[i] for i in np.argsort(np.log((errors**2).mean(axis=1) + 1e-300).sum(axis=1), kind="stable")
    )
    best = [one for one in ranked if one.member.length is None and not one.member.autoscaled][
        :_LEVERAGE_MEMBERS
    ]
    components, precisions = [], []
    for one in best:
        axes = one.axes
        if axes.shape[1] < len(axes):  # add the directions that no training scan showed
            axes = np.linalg.qr(axes, mode="complete")[0]
        components.append(replace(one, axes=axes).projection(np.eye(len(axes))))
        sizes = np.pad(one.sizes, (0, len(axes) - len(one.sizes)))
        precisions.append(1 / (sizes[:, None] ** 2 + one.solution.noise) / len(best))
    inflation = np.mean([one.solution.inflation for one in best], axis=0)
    return side_by_side(components), np.vstack(precisions), inflation


def _pack(
    fitted: list[Fitted], weights: np.ndarray
) -> tuple[Projection, Projection, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The first fields of a Blend. The first member of each kind stays if all lack weight: no array is empty."""
    linear = [(one, w) for one, w in zip(fitted, weights, strict=True) if one.kernel is None]
    curved = [(one, one.kernel, w) for one, w in zip(fitted, weights, strict=True) if one.kernel is not None]
    linear = [item for item in linear if item[-1].any()] or linear[:1]
    curved = [item for item in curved if item[-1].any()] or curved[:1]
    size = max(one.axes.shape[1] for one, _, _ in curved)
    return (
        side_by_side(
            [one.projection(one.solution.coefficients, one.solution.intercept) for one, _ in linear]
        ),
        side_by_side([one.projection(np.eye(one.axes.shape[1], size)) for one, _, _ in curved]),
        np.stack([kernel.landmarks @ np.eye(one.axes.shape[1], size) for one, kernel, _ in curved]),
        np.stack([kernel.duals for _, kernel, _ in curved]),
        np.concatenate([kernel.intercept for _, kernel, _ in curved]),
        np.vstack([np.diag(w) for _, w in linear] + [np.diag(w) for _, _, w in curved]),
    )
