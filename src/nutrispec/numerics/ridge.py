"""Ridge regression in an eigenbasis, with leave-group-out errors in closed form.

One decomposition serves every target and every noise level. Linear and kernel models both end up here.
"""

from dataclasses import dataclass

import numpy as np

_NOISE_LEVELS = 10.0 ** np.arange(-11, 1.1, 0.25)  # times the sum of the eigenvalues
_BLOCK_ROWS = 2048


@dataclass(frozen=True, eq=False)
class Solution:
    coefficients: np.ndarray  # (components, targets), for scores: the basis times the root of its eigenvalues
    noise: np.ndarray  # (targets,): the ridge penalty
    errors: np.ndarray  # (rows, targets): reference minus the prediction made without the row's group
    inflation: np.ndarray  # (rows, targets): 1 + that prediction's leverage


def group_blocks(groups: np.ndarray) -> list[np.ndarray]:
    """Row numbers as (groups, size) arrays. Groups of like size share a block, padded with -1."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows, starts = np.argsort(codes, kind="stable"), np.cumsum(sizes) - sizes
    classes, blocks = np.ceil(np.log(sizes) / np.log(1.4)), []
    for size_class in np.unique(classes):
        alike = np.flatnonzero(classes == size_class)
        places = np.arange(sizes[alike].max())
        padded = np.where(places < sizes[alike, None], rows[(starts[alike, None] + places) % len(rows)], -1)
        blocks += np.array_split(padded, min(len(padded), -(-padded.size // _BLOCK_ROWS)))
    return blocks


def solve(basis: np.ndarray, eigenvalues: np.ndarray, y: np.ndarray, blocks: list[np.ndarray]) -> Solution:
    """Fit centred targets. `basis` is orthonormal and centred; noise is chosen by marginal likelihood."""
    count, rank = basis.shape
    along = basis.T @ y
    rest = np.maximum((y * y).sum(axis=0) - (along * along).sum(axis=0), 0) * (rank < count - 1)
    levels = _NOISE_LEVELS[:, None] * (eigenvalues.sum() or 1)
    fit = (1 / (eigenvalues + levels)) @ along**2 + rest / levels
    complexity = np.log(eigenvalues + levels).sum(axis=1, keepdims=True) + (count - 1 - rank) * np.log(levels)
    noise = levels[np.argmin((count - 1) * np.log(fit + 1e-300) + complexity, axis=0), 0]

    shrinkage = eigenvalues[:, None] / (eigenvalues[:, None] + noise)
    residuals = y - basis @ (shrinkage * along)
    roots = np.sqrt(np.vstack([shrinkage, np.ones(len(noise))]))  # the intercept is not shrunk
    errors, inflation = np.empty_like(y), np.empty_like(y)
    for block in blocks:
        real = block >= 0
        rows = (
            np.concatenate([basis[block], np.full((*block.shape, 1), count**-0.5)], axis=2) * real[..., None]
        )
        for j in range(len(noise)):
            error, inflated = _leave_out(rows * roots[:, j], residuals[block, j] * real)
            errors[block[real], j], inflation[block[real], j] = error[real], inflated[real]
    return Solution(shrinkage * along / np.sqrt(eigenvalues)[:, None], noise, errors, inflation)


def _leave_out(factor: np.ndarray, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(I - H)^-1 times the residuals, and its diagonal, where H = factor factor' for each group."""
    size, rank = factor.shape[1:]
    transposed = factor.transpose(0, 2, 1)
    if size <= rank:
        inverse = np.linalg.inv(np.eye(size) - factor @ transposed)
        return (inverse @ residuals[..., None])[..., 0], np.diagonal(inverse, axis1=1, axis2=2)
    through = factor @ np.linalg.inv(np.eye(rank) - transposed @ factor)  # Woodbury, for very large groups
    return residuals + (through @ (transposed @ residuals[..., None]))[..., 0], 1 + (through * factor).sum(
        axis=2
    )
