"""Ridge regression (Hoerl and Kennard, 1970), with each group's held-out estimates from the one fit on all rows.

A fit without a group differs from the full fit by a low-rank update, so nothing is fitted twice (An, Liu and
Venkatesh, 2007, "Fast cross-validation algorithms for least squares support vector machine and kernel ridge
regression"). Linear and kernel models both end up here, and a fold is just a large group.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nutrispec.numerics.missing import missing_patterns

# Times the sum of the eigenvalues: from rounding error to a fit that is all but the mean.
_NOISE_LEVELS = 10.0 ** np.arange(-11, 1.1, 0.25)
_BLOCK_ROWS = 2048  # bounds the copy of the design that a block of groups takes
_LEAST_SIZE = 1e-15  # of an eigenvalue of I - H, which rounding could leave at 0 or below
_SIZE_RATIO = 1.4  # of the groups in one block, so that under a third of it is padding


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: np.ndarray  # (components, targets), for scores: the basis times the root of its eigenvalues
    intercept: np.ndarray  # (targets,): 0 unless values are missing
    noise: np.ndarray  # (targets,): the ridge penalty
    errors: np.ndarray  # (rows, targets): reference minus the prediction made without the row's group
    inflation: np.ndarray  # (rows, targets): 1 + that prediction's leverage


class RidgeFit(NamedTuple):
    coefficients: np.ndarray  # (..., terms, targets)
    held_out: np.ndarray  # (..., rows, targets): each row's estimate from the fit without its group


def group_blocks(groups: np.ndarray) -> list[np.ndarray]:
    """Row numbers as (groups, size) arrays. Groups of like size share a block, padded with -1."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows = np.argsort(codes, kind="stable")
    starts = np.cumsum(sizes) - sizes
    size_classes = np.ceil(np.log(sizes) / np.log(_SIZE_RATIO))
    blocks = []
    for size_class in np.unique(size_classes):
        alike = np.flatnonzero(size_classes == size_class)
        places = np.arange(sizes[alike].max())
        padded = np.where(places < sizes[alike, None], rows[(starts[alike, None] + places) % len(rows)], -1)
        blocks += np.array_split(padded, min(len(padded), math.ceil(padded.size / _BLOCK_ROWS)))
    return blocks


def marginal_deviance(
    eigenvalues: np.ndarray, explained: np.ndarray, rest: np.ndarray, penalties: np.ndarray, freedom: int
) -> np.ndarray:
    """(penalties, targets): -2 log marginal likelihood, but for a constant, with the variance profiled out.

    `explained` is each target's sum of squares along each component, (components, targets), and `rest` is what
    remains of it. See Rasmussen and Williams (2006), "Gaussian Processes for Machine Learning", section 5.4.
    """
    variances = 1 + eigenvalues / penalties[:, None]
    misfit = (1 / variances) @ explained + rest
    return freedom * np.log(misfit + 1e-300) + np.log(variances).sum(axis=1, keepdims=True)


def solve(basis: np.ndarray, eigenvalues: np.ndarray, y: np.ndarray, blocks: list[np.ndarray]) -> Solution:
    """Fit centred targets, each with its likeliest penalty. `basis` is orthonormal and centred.

    A few values may be NaN. Their target is fitted exactly as without those rows, and its errors there are 0.
    """
    count, rank = basis.shape
    constant = count**-0.5  # the intercept's column
    levels = _NOISE_LEVELS * (eigenvalues.sum() or 1)
    shrinkages = np.ones((len(levels), rank + 1))  # the intercept is not shrunk
    shrinkages[:, :-1] = eigenvalues / (eigenvalues + levels[:, None])
    missing = np.isnan(y)
    y = np.where(missing, 0, y)
    along = np.vstack([basis.T @ y, constant * y.sum(axis=0)])
    totals = (y * y).sum(axis=0)

    def design(rows: np.ndarray) -> np.ndarray:
        """A copy of all the rows at once would double a large fit's memory."""
        return np.concatenate([basis[rows], np.full((*rows.shape, 1), constant)], axis=-1)

    def deviances(along: np.ndarray, totals: np.ndarray, rows: int) -> np.ndarray:
        rest = np.maximum(totals - (along * along).sum(axis=0), 0) * (rank < count - 1)
        return marginal_deviance(eigenvalues, along[:-1] ** 2, rest, levels, rows - 1)

    best = deviances(along, totals, count).argmin(axis=0)
    holes = {
        j: _Holes(design(np.flatnonzero(rows)), rows, shrinkages)
        for j, rows in enumerate(missing.T)
        if rows.any()
    }
    for target, hole in holes.items():
        fills = hole.fills(along[:, target])
        along_filled = along[:, target, None] + hole.design.T @ fills
        filled = deviances(along_filled, totals[target] + (fills * fills).sum(axis=0), count - len(fills))
        best[target] = np.argmin(np.diag(filled) + hole.log_determinants)
        y[hole.missing, target] = fills[:, best[target]]
        along[:, target] = along_filled[:, best[target]]

    shrunk = shrinkages[best].T * along
    residuals = y - basis @ shrunk[:-1] - constant * shrunk[-1]
    errors = np.zeros_like(y)
    inflation = np.ones_like(y)
    for block in blocks:
        whole = _LeftOut(block, design(block))
        for target, penalty in enumerate(best):
            left_out = holes[target].left_out(whole, penalty) if target in holes else whole
            normal = np.ones(left_out.design.shape[2])
            normal[: rank + 1] /= shrinkages[penalty]
            own = residuals[:, target, None]
            errors[left_out.rows, target], inflation[left_out.rows, target] = left_out.errors(normal, own)
    coefficients = shrunk[:-1] / np.sqrt(eigenvalues)[:, None]
    return Solution(coefficients, constant * shrunk[-1], levels[best], errors, inflation)


def ridge_path(
    design: np.ndarray, normals: np.ndarray, y: np.ndarray, blocks: list[np.ndarray], queries: np.ndarray
) -> RidgeFit:
    """One fit for each of `normals`, which are `design.T @ design` plus a penalty.

    They are (fits, terms, terms), or only their diagonals where the design's columns are orthogonal. `queries`
    are the rows as they are seen when they are predicted, which is usually `design` again.
    """
    moments = design.T @ y
    coefficients = moments / normals[..., None] if normals.ndim == 2 else np.linalg.solve(normals, moments)
    residuals = y - design @ coefficients
    held_out = queries @ coefficients
    for block in blocks:
        left_out = _LeftOut(block, design[block])
        held_out[:, left_out.rows] -= left_out.pull(normals, residuals, queries)
    return RidgeFit(coefficients, held_out)


def cross_validated_ridge(
    design: np.ndarray, y: np.ndarray, blocks: list[np.ndarray], penalties: np.ndarray
) -> RidgeFit:
    """Each column of `y`, which may hold NaN, under the best for it of `penalties`: (choices, terms)."""
    coefficients = np.empty((design.shape[1], y.shape[1]))
    held_out = np.empty_like(y)
    for known, columns in missing_patterns(y):
        taught = design * known[:, None]
        wanted = np.where(known[:, None], y[:, columns], 0)
        normals = taught.T @ taught + penalties[:, :, None] * np.eye(design.shape[1])
        path = ridge_path(taught, normals, wanted, blocks, design)
        best = (known @ (path.held_out - wanted) ** 2).argmin(axis=0)
        each = np.arange(len(columns))
        coefficients[:, columns] = path.coefficients[best, :, each].T
        held_out[:, columns] = path.held_out[best, :, each].T
    return RidgeFit(coefficients, held_out)


class _LeftOut:
    """What leaving out each group of a block does to a fit with the normal matrix A.

    With the group's design X and residuals r, the coefficients fall by (A - X'X)^-1 X'r. For a group with few
    rows, that is more quickly found as A^-1 X' (I - X A^-1 X')^-1 r, by Woodbury's identity.
    """

    def __init__(self, block: np.ndarray, design: np.ndarray) -> None:
        """Takes over `design`, which is (groups, size, terms), and clears its padding."""
        self.block = block
        self.real = block >= 0
        self.rows = block[self.real]
        design[~self.real] = 0
        self.design = design
        self.transposed = design.transpose(0, 2, 1)

    def pull(self, normals: np.ndarray, residuals: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """(fits, rows, targets): how far each of `rows` has its estimate moved by its own group."""
        own = residuals.take(self.block, axis=1)
        asked = queries.take(self.block, axis=0)
        if self._has_few_rows(normals[0]):
            hats = [(asked * (1 / normal)) @ self.transposed @ self._by_rows(normal) for normal in normals]
            return (np.stack(hats) @ own)[:, self.real]
        reduced = np.stack([self._by_terms(normal) for normal in normals])
        return (asked @ np.linalg.solve(reduced, self.transposed @ own))[:, self.real]

    def errors(self, normal: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For `rows` and one column of residuals: the held-out errors, and 1 + their leverage."""
        own = residuals[self.block]
        if self._has_few_rows(normal):
            inverse = self._by_rows(normal)
            errors = inverse @ own
            inflation = np.diagonal(inverse, axis1=1, axis2=2)
        else:
            through = self.design @ np.linalg.inv(self._by_terms(normal))
            errors = own + through @ (self.transposed @ own)
            inflation = 1 + (through * self.design).sum(axis=2)
        return errors[self.real, 0], inflation[self.real]

    def _has_few_rows(self, normal: np.ndarray) -> bool:
        return normal.ndim == 1 and self.block.shape[1] <= len(normal)

    def _by_rows(self, normal: np.ndarray) -> np.ndarray:
        """(I - X A^-1 X')^-1, for a diagonal A."""
        if self.block.shape[1] == 1:  # the same, without a library call for each group
            return 1 / (1 - np.tensordot(self._squares, 1 / normal, 1))[..., None]
        return np.linalg.inv(np.eye(self.block.shape[1]) - (self.design * (1 / normal)) @ self.transposed)

    def _by_terms(self, normal: np.ndarray) -> np.ndarray:
        """A - X'X."""
        return (np.diag(normal) if normal.ndim == 1 else normal) - self._gram

    @cached_property
    def _squares(self) -> np.ndarray:
        return self.design * self.design

    @cached_property
    def _gram(self) -> np.ndarray:
        return self.transposed @ self.design


class _Holes:
    """What a target's few missing rows M do to a fit whose hat matrix on all rows is H = X diag(shrinkage) X'.

    The fit without them equals the fit with their own predictions in their place (Yates, 1933), and its hat
    matrix is H + H[:, M] (I - H[M, M])^-1 H[M, :]. So targets with other holes share one decomposition.
    """

    def __init__(self, design: np.ndarray, missing: np.ndarray, shrinkages: np.ndarray) -> None:
        """`design` is X[M], and `shrinkages` are the choices, (penalties, terms)."""
        self.design = design
        self.missing = missing
        self.hats = design * shrinkages[:, None]  # times X', these are H[M, :]
        self.sizes, self.axes = np.linalg.eigh(np.eye(missing.sum()) - self.hats @ design.T)
        self.sizes = np.maximum(self.sizes, _LEAST_SIZE)

    @property
    def log_determinants(self) -> np.ndarray:
        """For each penalty: what the holes add to the log determinant in the marginal likelihood."""
        return np.log(self.sizes).sum(axis=1)

    def fills(self, along: np.ndarray) -> np.ndarray:
        """(holes, penalties): the predictions, from X'y of a target that is 0 in the holes."""
        pulls = np.einsum("pm,pmk->pk", self.hats @ along, self.axes)
        return np.einsum("pmk,pk->mp", self.axes, pulls / self.sizes)

    def left_out(self, whole: _LeftOut, penalty: int) -> _LeftOut:
        """For the other rows of the block of `whole`. The design gains a term for each hole, which is not shrunk."""
        weights = self.hats[penalty].T @ self.axes[penalty] / np.sqrt(self.sizes[penalty])
        terms = np.tensordot(whole.design, weights, 1)
        return _LeftOut(
            np.where(self.missing[whole.block], -1, whole.block), np.dstack([whole.design, terms])
        )
