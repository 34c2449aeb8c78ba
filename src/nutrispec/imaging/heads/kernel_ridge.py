"""Kernel ridge regression on a mix of views, with each group's held-out estimates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.imaging.heads.views import CLASSES, Views
from nutrispec.numerics import RidgeFit, group_blocks, nystrom, orthogonalised, ridge_path

Mix = dict[str, float]  # each view's share of a kernel

CONSTANT = 10.0  # added to each kernel, so that the mean is estimated without the held-out group too
_EIGENVALUE_FLOOR = 1e-5  # anchors are stored as float16, and smaller eigenvalues are its rounding


@dataclass(frozen=True, eq=False)
class KernelRidge:
    kernels: Views  # (rows, anchors) for each view
    guessed: np.ndarray | None  # the kernel of the classes as they are held out
    kept: np.ndarray  # the rows that are anchors
    groups: np.ndarray

    def fit(self, mix: Mix, wanted: np.ndarray, penalties: np.ndarray) -> RidgeFit:
        """Weights and held-out estimates: (penalties, anchors or rows, columns of `wanted`)."""
        taught = sum((share * self.kernels[name] for name, share in mix.items()), np.array(CONSTANT))
        projection = nystrom((taught[self.kept] + taught[self.kept].T) / 2, _EIGENVALUE_FLOOR).projection
        projection, eigenvalues, design = orthogonalised(projection, taught @ projection)
        queries = design
        if CLASSES in mix:
            queries = (taught + mix[CLASSES] * (self.guessed - self.kernels[CLASSES])) @ projection
        path = ridge_path(
            design, eigenvalues + penalties[:, None], wanted, group_blocks(self.groups), queries
        )
        return RidgeFit(projection @ path.coefficients, path.held_out)
