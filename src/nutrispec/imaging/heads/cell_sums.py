"""Amounts as sums over the cells of a photo, as objects are counted from a density map (Lempitsky and Zisserman, 2010).

A small network gives each cell's part, and learns from the totals alone (Zaheer et al., 2017, "Deep Sets"). One is
trained for each fold. That gives every row a held-out estimate, and new photos get the mean of them all.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from nutrispec.errors import require
from nutrispec.numerics import Array, group_folds
from nutrispec.parts import Part
from nutrispec.progress import track

_FOLDS = 10  # with five, errors are 1% higher, and training takes half the time
_HIDDEN = 64  # units; more learned the same
_BATCH = 32
_EPOCHS = 50  # more gain little for their time
_STEPS = (200, 2000)  # the fewest that settle, and the most that still help
_RATE = 4e-3
_WARM_UP_STEPS = 20  # Adam's first steps are large, since it has no variances yet
_DECAY = 1.0  # AdamW's; a few hundred plates are soon learned by heart
_DROPOUT = 0.15  # of the components, the same in all cells of a photo
_START = 0.3  # of the usual size of first weights, so that every photo starts near the mean amount
_EXACT_WITHIN = 0.1  # of the mean amount: the loss is squared within this, and absolute beyond
_LOSS_FLOOR = 0.3  # of the mean amount, so that tiny portions do not rule the loss
_LARGEST_LOG = 6.0  # of a cell's amount over the mean, so that no strange cell overflows


@dataclass(frozen=True, eq=False)
class CellSums(Part, name="image-cell-sums"):
    first: np.ndarray  # (networks, components, hidden)
    first_bias: np.ndarray  # (networks, hidden)
    second: np.ndarray  # (networks, hidden, outputs)
    second_bias: np.ndarray  # (networks, outputs)
    largest_log: float

    def __call__(self, cells: Array) -> Array:
        """(rows, outputs), from (rows, cells, components)."""
        count = len(self.first)
        return sum(self.one(cells, network) for network in range(count)) / count

    def one(self, cells: Array, network: int) -> Array:
        xp = cells.__array_namespace__()
        hidden = xp.clip(
            cells @ xp.asarray(self.first[network]) + xp.asarray(self.first_bias[network]), min=0.0
        )
        logs = hidden @ xp.asarray(self.second[network]) + xp.asarray(self.second_bias[network])
        return xp.astype(xp.mean(xp.exp(xp.clip(logs, max=self.largest_log)), axis=1), xp.float64)


def fit_cell_sums(
    cells: np.ndarray, amounts: np.ndarray, groups: np.ndarray, seed: int
) -> tuple[CellSums, np.ndarray]:
    """The networks and the held-out amounts. Each column of `amounts` is positive, with a mean of 1."""
    folds = group_folds(groups, _FOLDS, seed)
    tests = [folds == fold for fold in np.unique(folds)]
    networks = [
        _train(cells[~test], amounts[~test], seed + number)
        for number, test in enumerate(track(tests, "Learning amounts by region"))
    ]
    first, first_bias, second, second_bias = map(np.stack, zip(*networks, strict=True))
    sums = CellSums(first, first_bias, second, second_bias, _LARGEST_LOG)
    held_out = np.empty_like(amounts)
    for network, test in enumerate(tests):
        held_out[test] = sums.one(cells[test], network)
    return sums, held_out


def _train(cells: np.ndarray, amounts: np.ndarray, seed: int) -> list[np.ndarray]:
    """One network's arrays, by AdamW (Loshchilov and Hutter, 2019)."""
    torch = require("torch", "deep")
    random = np.random.default_rng(seed)
    components = cells.shape[2]
    starts = [
        random.normal(0, _START / np.sqrt(components), (components, _HIDDEN)),
        np.zeros(_HIDDEN),
        random.normal(0, _START / np.sqrt(_HIDDEN), (_HIDDEN, amounts.shape[1])),
        np.zeros(amounts.shape[1]),
    ]
    arrays = [torch.tensor(start, dtype=torch.float32, requires_grad=True) for start in starts]
    first, first_bias, second, second_bias = arrays
    optimiser = torch.optim.AdamW(
        [{"params": [first, second]}, {"params": [first_bias, second_bias], "weight_decay": 0}],
        betas=(0.9, 0.99),
        weight_decay=_DECAY,
        fused=True,
    )
    steps = int(np.clip(_EPOCHS * len(cells) // _BATCH, *_STEPS))
    epochs = [random.permutation(len(cells)) for _ in range(steps * _BATCH // len(cells) + 1)]
    for step, rows in enumerate(np.concatenate(epochs)[: steps * _BATCH].reshape(steps, _BATCH)):
        batch = cells[rows]
        batch *= (random.random((_BATCH, 1, components)) > _DROPOUT) / np.float32(1 - _DROPOUT)
        wanted = torch.tensor(amounts[rows], dtype=torch.float32)
        logs = (torch.from_numpy(batch) @ first + first_bias).relu() @ second + second_bias
        found = logs.clamp(max=_LARGEST_LOG).exp().mean(dim=1)
        losses = torch.nn.functional.smooth_l1_loss(found, wanted, reduction="none", beta=_EXACT_WITHIN)
        optimiser.zero_grad()
        (losses / (wanted + _LOSS_FLOOR).sqrt()).mean().backward()
        for group in optimiser.param_groups:
            group["lr"] = _RATE * min((step + 1) / _WARM_UP_STEPS, 1) * (1 - step / steps)
        optimiser.step()
    return [array.detach().numpy() for array in arrays]
