"""The members of the blend: ridge and Matern kernel models on many views of the spectra."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, lapack

from nutrispec.numerics import (
    Landmarks,
    Solution,
    group_blocks,
    group_count,
    nystrom,
    orthogonalised,
    principal_axes,
    random_sample,
    row_blocks,
    solve,
)
from nutrispec.parallel import thread_map
from nutrispec.progress import track
from nutrispec.spectral.blend.predictor import Projection, Scalings, matern
from nutrispec.spectral.blend.relevance import relevances
from nutrispec.spectral.preprocessing import View

_COORDINATES = 40  # principal components under a kernel; later ones add noise to the distances
_LEARNED_COORDINATES = 14  # fewer where each has a length scale to learn
_ROWS_FOR_SCALES = 2  # for each landmark, so that a rough fit also learns its scales quickly
_GROUPS_PER_SCALE = 7  # with fewer groups for each learned length scale, the scales fit noise
_EXACT_MARGIN = 1.5  # this far past the limit on landmarks, the exact kernel is still the quicker
_CANDIDATES = 2.5  # random rows for each landmark, among which the landmarks are chosen
_LEAST_PIVOT = 1e-12  # of a kernel whose diagonal is 1; less is rounding error
_SIZE_OUTPUTS = 50  # about this many points of a derivative are enough to measure its size
_AUTOSCALE_FLOOR = 1e-3  # of the mean deviation, so that a flat band is not blown up
_BLOCK_ROWS = 1024  # bounds the kernel that is held at once
_NORMALISED = (View(False, 1, 0.05), View(False, 2, 0.05), View(False, 2, 0.1))  # divided by their own size
_FILTERS = ((0, 0.0), (1, 0.02), (1, 0.05), (1, 0.1), (2, 0.05), (2, 0.1))  # derivative and window
_RICH = ((1, 0.02), (1, 0.05), (2, 0.1))  # these also get kernels on sub-ranges


@dataclass(frozen=True)
class Member:
    view: View
    normalised: bool = False
    span: tuple[float, float] = (0.0, 1.0)  # the part of the axis used, as shares
    autoscaled: bool = False
    length: float | None = None  # the kernel's length scale, over the coordinates' RMS norm; None is linear
    whitening: float = 0.0  # components down to 10^-whitening of the first are lifted to its size
    relevance: bool = False  # each component's length scale is learned

    @property
    def scaling(self) -> int:
        """Its column of `Scalings.gains`."""
        return 2 + _NORMALISED.index(self.view) if self.normalised else int(self.view.snv)

    def __str__(self) -> str:
        extras = ["normalised"] * self.normalised + ["autoscaled"] * self.autoscaled
        extras += ["learned relevance"] * self.relevance
        if self.span != (0, 1):
            extras.append(f"{self.span[0]:.0%} to {self.span[1]:.0%} of the axis")
        return f"{'ridge' if self.length is None else 'kernel'} on {', '.join([str(self.view), *extras])}"


def library() -> list[Member]:
    views = [(View(snv, *pair), False) for snv in (False, True) for pair in _FILTERS]
    members = []
    for view, normalised in views + [(view, True) for view in _NORMALISED]:
        spans = [(0.0, 1.0), (0.0, 0.33), (0.33, 0.67), (0.67, 1.0), (0.0, 0.75), (0.25, 1.0)]
        members += [Member(view, normalised, span) for span in spans]
        members.append(Member(view, normalised, autoscaled=True))
        members += [Member(view, normalised, length=25), Member(view, normalised, length=4, whitening=1.5)]
        if normalised or view in (View(False, 2, 0.1), View(True, 1, 0.05)):
            members.append(Member(view, normalised, length=8, whitening=1.5, relevance=True))
        if (view.derivative, view.width) in _RICH and not normalised:
            members += [Member(view, length=1.5, whitening=0.75), Member(view, autoscaled=True, length=10)]
            members += [Member(view, span=(s, s + 0.5), length=10, whitening=1) for s in (0.0, 0.25, 0.5)]
    return members


def make_scalings(axis: np.ndarray) -> Scalings:
    filters = [view.matrix(axis) for view in _NORMALISED]
    filters = [matrix[:, :: max(1, matrix.shape[1] // _SIZE_OUTPUTS)] for matrix in filters]
    return Scalings(np.hstack(filters), block_diag(*(np.ones((matrix.shape[1], 1)) for matrix in filters)))


class Kernel(NamedTuple):
    landmarks: np.ndarray
    duals: np.ndarray
    intercept: np.ndarray


@dataclass(frozen=True, eq=False)
class Fitted:
    """A member's components are `(x @ filter) * gain - centre`, times `axes`."""

    member: Member
    filter: np.ndarray
    centre: np.ndarray
    axes: np.ndarray
    solution: Solution
    sizes: np.ndarray  # of the components, for a linear member
    kernel: Kernel | None = None

    def projection(self, after: np.ndarray, intercept: np.ndarray | float = 0.0) -> Projection:
        """From a spectrum to its components, times `after`, plus `intercept`."""
        through = self.axes @ after
        scaling = np.zeros((2 + len(_NORMALISED), after.shape[1]))
        scaling[self.member.scaling] = 1
        return Projection(self.filter @ through, scaling, intercept - self.centre @ through)


def fit_members(
    members: Sequence[Member],
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    axis: np.ndarray,
    landmarks: int,
) -> list[Fitted]:
    """Fit centred targets, a few of whose values may be NaN.

    Kernels are exact up to about `landmarks` rows, and low-rank (Nystrom) beyond.
    """
    gains = make_scalings(axis).gains(x)
    blocks = group_blocks(groups)
    objects = group_count(groups)
    if objects < _GROUPS_PER_SCALE * _LEARNED_COORDINATES:
        members = [member for member in members if not member.relevance]
    by_view = [list(same) for _, same in groupby(members, key=lambda member: (member.view, member.scaling))]

    def fit_view(same_view: list[Member]) -> Iterator[Fitted]:
        view = same_view[0].view
        matrix = view.matrix(axis)
        matrix = matrix - matrix.mean(axis=0) if view.snv else matrix
        values = (x @ matrix) * gains[:, same_view[0].scaling, None]
        centre = values.mean(axis=0)
        values -= centre
        decompositions: dict[tuple[object, ...], tuple[np.ndarray, np.ndarray]] = {}
        for member in same_view:
            first = int(member.span[0] * len(centre))
            part = slice(first, max(int(member.span[1] * len(centre)), first + 1))
            if (key := (member.span, member.autoscaled)) not in decompositions:
                decompositions[key] = _components(values[:, part], member.autoscaled)
            sizes, axes = decompositions[key]
            if not len(sizes):  # this part of the spectra never varies
                continue
            kernel = None
            if member.length is None:
                solution = solve(values[:, part] @ (axes / sizes), sizes**2, y, blocks)
            else:
                sizes, axes = _kernel_axes(member, values[:, part], y, sizes, axes, landmarks)
                solution, kernel = _fit_kernel(values[:, part] @ axes, y, blocks, landmarks)
            if member.relevance:  # the scales were learned from every row, which flatters held-out errors
                solution = replace(solution, errors=solution.errors * (1 + _LEARNED_COORDINATES / objects))
            yield Fitted(member, matrix[:, part], centre[part], axes, solution, sizes, kernel)

    slowest_first = sorted(by_view, key=_effort, reverse=True)  # so that the threads end together
    views = thread_map(lambda same_view: list(fit_view(same_view)), slowest_first)
    fitted = {one.member: one for view in track(views, "Fitting", len(by_view)) for one in view}
    return [fitted[member] for member in members if member in fitted]


def _effort(members: list[Member]) -> tuple[int, int, int]:
    return sum(one.relevance for one in members), sum(one.length is not None for one in members), len(members)


def _components(values: np.ndarray, autoscaled: bool) -> tuple[np.ndarray, np.ndarray]:
    if not autoscaled:
        return principal_axes(values)
    deviations = values.std(axis=0)
    deviations += _AUTOSCALE_FLOOR * deviations.mean() + 1e-300
    sizes, axes = principal_axes(values / deviations)
    return sizes, axes / deviations[:, None]


def _kernel_axes(
    member: Member, values: np.ndarray, y: np.ndarray, sizes: np.ndarray, axes: np.ndarray, landmarks: int
) -> tuple[np.ndarray, np.ndarray]:
    """The leading components' sizes, and their axes scaled to the coordinates that `matern` takes."""
    assert member.length is not None
    count = _LEARNED_COORDINATES if member.relevance else _COORDINATES
    sizes = sizes[:count]
    lift = 1 / np.hypot(sizes, sizes[0] * 10**-member.whitening) if member.whitening else np.ones(len(sizes))
    axes = axes[:, :count] * lift * np.sqrt(5 * len(values)) / (np.linalg.norm(sizes * lift) * member.length)
    if member.relevance:
        axes = axes * relevances(values @ axes, y, _ROWS_FOR_SCALES * landmarks)
    return sizes, axes


def _fit_kernel(
    points: np.ndarray, y: np.ndarray, blocks: list[np.ndarray], most: int
) -> tuple[Solution, Kernel]:
    """Ridge regression on the centred features of the kernel (Scholkopf, Smola and Muller, 1998)."""
    if len(points) <= _EXACT_MARGIN * most:
        chosen = points
        kernel = matern(Landmarks(points).squared_distances(points))
        means = kernel.mean(axis=0)
        projection, eigenvalues, features = nystrom(kernel - means - means[:, None] + means.mean())
        projection -= projection.mean(axis=0)
    else:
        chosen, projection = _pivots(points, most)
        landmarks = Landmarks(chosen)
        features = np.empty((len(points), projection.shape[1]))
        means = np.zeros(most)
        for rows in row_blocks(len(points), _BLOCK_ROWS):
            kernel = matern(landmarks.squared_distances(points[rows]))
            features[rows] = kernel @ projection
            means += kernel.sum(axis=0) / len(points)
        features -= features.mean(axis=0)
        projection, eigenvalues, features = orthogonalised(projection, features)
    features /= np.sqrt(eigenvalues)
    solution = solve(features, eigenvalues, y, blocks)
    duals = projection @ solution.coefficients
    return solution, Kernel(chosen, duals, solution.intercept - means @ duals)


def _pivots(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Landmarks, and the projection from a kernel with them to features, by pivoted Cholesky.

    Each landmark is the point that the earlier ones describe worst (Fine and Scheinberg, 2001), so that rare foods
    get theirs. Landmarks past the kernel's rank have no weight.
    """
    points = points[random_sample(len(points), int(_CANDIDATES * count), seed=0)]
    kernel = matern(Landmarks(points).squared_distances(points))
    lower, order, rank, _ = lapack.dpstrf(kernel.T, tol=_LEAST_PIVOT, lower=True, overwrite_a=True)
    rank = min(rank, count)
    projection = np.zeros((count, rank))
    projection[:rank] = lapack.dtrtri(np.tril(lower[:rank, :rank]), lower=True)[0].T
    return points[order[:count] - 1], projection
