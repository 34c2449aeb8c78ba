"""A wide network of paired subnetworks, after Wi-HSNN (Zhang, Wu and Yang, Neurocomputing, 2020).

    H_i = sin(X A_i)      Z_i = sin(H_i B_i)      Y = (Z_1 + ... + Z_L) W

It grows a pair at a time, without gradients: each new pair is fitted to the residual, pulled back through the
layers. The authors' text and code were not available. The sine, the absence of biases and the scaling into the
arcsine's domain are inferred.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.numerics import Array
from nutrispec.parts import Part


@dataclass(frozen=True, eq=False)
class WideNetwork(Part, name="wide-network"):
    entrances: np.ndarray  # A: (pairs, features, D)
    exits: np.ndarray  # B: (pairs, D, d)
    weights: np.ndarray  # W: (d, outputs), in the outputs' own units
    mean: np.ndarray  # of each output

    def __call__(self, x: Array) -> Array:
        xp = x.__array_namespace__()
        pairs = zip(self.entrances.astype(float), self.exits.astype(float), strict=True)
        summed = sum(xp.sin(xp.sin(x @ xp.asarray(a)) @ xp.asarray(b)) for a, b in pairs)
        return summed @ xp.asarray(self.weights) + xp.asarray(self.mean)


def grow_network(
    x: np.ndarray, y: np.ndarray, pairs: int, units: tuple[int, int], c: float, seed: int
) -> WideNetwork:
    """`x` is centred, with rows about 1 long. `units` are D and d, and 1 / `c` is every ridge's penalty."""
    mean = y.mean(axis=0)
    deviation = np.where(y.std(axis=0) > 0, y.std(axis=0), 1)
    targets = (y - mean) / deviation
    random = np.random.default_rng(seed)
    entrances = [random.normal(size=(x.shape[1], units[0]))]
    exits = [random.normal(size=units) / np.sqrt(units[0])]
    summed = np.sin(np.sin(x @ entrances[0]) @ exits[0])
    from_features = _pseudo_inverse(x, c)
    for _ in range(1, pairs):
        weights = _pseudo_inverse(summed, c) @ targets
        residual = targets - summed @ weights
        wanted_exit = _arcsine(residual @ _pseudo_inverse(weights, c))
        wanted_entrance = _arcsine(wanted_exit @ _pseudo_inverse(exits[-1], c))
        entrances.append(from_features @ wanted_entrance)
        hidden = np.sin(x @ entrances[-1])
        exits.append(_pseudo_inverse(hidden, c) @ wanted_exit)
        summed += np.sin(hidden @ exits[-1])
    weights = _pseudo_inverse(summed, c) @ targets
    return WideNetwork(
        np.array(entrances, np.float32), np.array(exits, np.float32), weights * deviation, mean
    )


def _pseudo_inverse(matrix: np.ndarray, c: float) -> np.ndarray:
    """(M'M + I / c)^-1 M', through the smaller Gram matrix."""
    rows, columns = matrix.shape
    if rows < columns:
        return _pseudo_inverse(matrix.T, c).T
    return np.linalg.solve(matrix.T @ matrix + np.eye(columns) / c, matrix.T)


def _arcsine(values: np.ndarray) -> np.ndarray:
    """Of values that are first scaled to fill its domain."""
    return np.arcsin(values / (np.abs(values).max() or 1))
