"""The members of the blend: ridge and Matern kernel models on many views of the spectra."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from nutrispec.numerics.linalg import Landmarks, eigen, principal_axes
from nutrispec.numerics.ridge import Solution, group_blocks, solve
from nutrispec.progress import track
from nutrispec.spectral.blend.predictor import Projection, Scalings, matern
from nutrispec.spectral.blend.relevance import relevances
from nutrispec.spectral.preprocessing import View

_COORDINATES = 40  # principal components under a kernel
_LEARNED_COORDINATES = 14
_CHUNK_ROWS = 1024
_NORMALISED = (View(False, 1, 0.05), View(False, 2, 0.05), View(False, 2, 0.1))  # divided by their own size
_FILTERS = ((0, 0.0), (1, 0.02), (1, 0.05), (1, 0.1), (2, 0.05), (2, 0.1))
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
    filters = [matrix[:, :: max(1, matrix.shape[1] // 50)] for matrix in filters]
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

    def projection(self, after: np.ndarray) -> Projection:
        """From a spectrum to its components, times `after`."""
        through = self.axes @ after
        scaling = np.zeros((2 + len(_NORMALISED), after.shape[1]))
        scaling[self.member.scaling] = 1
        return Projection(self.filter @ through, scaling, -self.centre @ through)


def fit_members(
    members: Sequence[Member],
    x: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray,
    axis: np.ndarray,
    landmarks: int,
) -> Iterator[Fitted]:
    """Fit centred targets. Kernels are exact up to about `landmarks` rows, and low-rank (Nystrom) beyond."""
    gains, blocks = make_scalings(axis).gains(x), group_blocks(groups)
    if (group_count := len(np.unique(groups))) < 7 * _LEARNED_COORDINATES:
        members = [member for member in members if not member.relevance]
    by_view = [list(same) for _, same in groupby(members, key=lambda member: (member.view, member.scaling))]
    for same_view in track(by_view, "Fitting"):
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
            common = (member, matrix[:, part], centre[part])
            if member.length is None:
                yield Fitted(
                    *common, axes, solve(values[:, part] @ (axes / sizes), sizes**2, y, blocks), sizes
                )
                continue
            count = _LEARNED_COORDINATES if member.relevance else _COORDINATES
            sizes, axes = sizes[:count], axes[:, :count]
            lift = (
                1 / np.hypot(sizes, sizes[0] * 10**-member.whitening)
                if member.whitening
                else np.ones(len(sizes))
            )
            axes = axes * lift * np.sqrt(5 * len(x)) / (np.linalg.norm(sizes * lift) * member.length)
            if member.relevance:
                axes = axes * relevances(values[:, part] @ axes, y)
            solution, kernel = _fit_kernel(values[:, part] @ axes, y, blocks, landmarks)
            if member.relevance:  # the scales were learned from every row, which flatters held-out errors
                solution = replace(solution, errors=solution.errors * (1 + count / group_count))
            yield Fitted(*common, axes, solution, sizes, kernel)


def _components(values: np.ndarray, autoscaled: bool) -> tuple[np.ndarray, np.ndarray]:
    if not autoscaled:
        return principal_axes(values)
    deviations = values.std(axis=0)
    deviations += 1e-3 * deviations.mean() + 1e-300
    sizes, axes = principal_axes(values / deviations)
    return sizes, axes / deviations[:, None]


def _fit_kernel(
    points: np.ndarray, y: np.ndarray, blocks: list[np.ndarray], most: int
) -> tuple[Solution, Kernel]:
    most = len(points) if len(points) <= 1.25 * most else most  # just past the limit, exact is also quicker
    chosen = points[np.sort(np.random.default_rng(0).permutation(len(points))[:most])]
    landmarks = Landmarks(chosen)
    kernel = matern(landmarks.squared_distances(chosen))
    means = kernel.mean(axis=0)
    eigenvalues, basis = eigen(kernel - means - means[:, None] + means.mean())
    to_scores = (basis - basis.mean(axis=0)) / np.sqrt(eigenvalues)
    centre = means @ to_scores
    if len(chosen) < len(points):
        basis = np.empty((len(points), len(eigenvalues)))
        chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(points), _CHUNK_ROWS)]
        for rows in chunks:
            basis[rows] = matern(landmarks.squared_distances(points[rows])) @ to_scores
        centre = basis.mean(axis=0)
        basis -= centre
        eigenvalues, rotation = eigen(basis.T @ basis)
        to_scores, centre, unit = to_scores @ rotation, centre @ rotation, rotation / np.sqrt(eigenvalues)
        for rows in chunks:  # in place, since this is the largest array of all
            basis[rows, : len(eigenvalues)] = basis[rows] @ unit
        basis = basis[:, : len(eigenvalues)]
    solution = solve(basis, eigenvalues, y, blocks)
    return solution, Kernel(chosen, to_scores @ solution.coefficients, -centre @ solution.coefficients)
