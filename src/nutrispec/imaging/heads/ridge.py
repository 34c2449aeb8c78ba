"""Kernel ridge regression with leave-one-group-out estimates in closed form."""

import numpy as np

from nutrispec.numerics.linalg import eigen

PENALTIES = 10.0 ** np.arange(-3.5, 1.1, 0.5)


def ridge(
    taught: np.ndarray, asked: np.ndarray, kept: np.ndarray, y: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each penalty: every row's estimate from a fit without its group, and the weights on the anchors.

    `taught` and `asked` are (rows, anchors): the kernel when a row is learned, and when it is predicted. The
    anchors are the rows `kept`. With fewer anchors than rows this is Nystrom's approximation.
    """
    values, vectors = eigen((taught[kept] + taught[kept].T) / 2)
    to_basis = vectors[:, values > 1e-5] / np.sqrt(values[values > 1e-5])
    basis = taught @ to_basis
    values, turn = eigen(basis.T @ basis)
    basis, to_basis = basis @ turn, to_basis @ turn
    questions = basis if asked is taught else asked @ to_basis
    filters = 1 / (values + PENALTIES[:, None])
    weights = filters[:, :, None] * (basis.T @ y)
    residuals, estimates = y - basis @ weights, questions @ weights
    order = np.argsort(groups, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        pull = filters[:, :, None] * basis[rows].T
        left_out = np.linalg.solve(np.eye(len(rows)) - basis[rows] @ pull, residuals[:, rows])
        estimates[:, rows] -= questions[rows] @ (pull @ left_out)
    return estimates, to_basis @ weights
