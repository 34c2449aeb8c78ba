"""What was learned from the weighed plates of Nutrition5k (Thames et al. 2021, CC BY 4.0).

tools/build_plate_head.py fits it and writes the file that is read here.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors import safe_open

from nutrispec.food.usda import DATA

HEAD_FILE = DATA / "plate_head.safetensors"


@dataclass(frozen=True, eq=False)
class CellHead:
    """Linear corrections to what the texts say of each cell of a photo."""

    foods: tuple[str, ...]  # those that were on the plates
    centre: np.ndarray  # (features,): the mean cell
    naming: np.ndarray  # (features, foods), added to the logits
    naming_bias: np.ndarray  # (foods,)
    discriminant: np.ndarray  # (features, foods): logits of a second opinion, which owes nothing to the texts
    discriminant_bias: np.ndarray  # (foods,)
    heaviness: np.ndarray  # (features,), added to the logarithm of a cell's weight
    photos: np.ndarray  # (plates, features): the unit embedding of each photo that it is known to suit
    span: np.ndarray  # (axes, features): the main axes of those embeddings, orthonormal


@dataclass(frozen=True, eq=False)
class DensityHead:
    """Kernel ridge regression of the square roots of the nutrients in 100 g, around the tables' estimate."""

    plates: np.ndarray  # (plates, 2 * features): the `Evidence.summary` of each
    width: np.ndarray  # one number: the squared distance at which the kernel is 1/e
    weights: np.ndarray  # (plates, nutrients)

    def kernel(self, summaries: np.ndarray) -> np.ndarray:
        return np.exp((2 * summaries @ self.plates.T - 2) / self.width)

    def predict(self, kernel: np.ndarray, from_tables: np.ndarray) -> np.ndarray:
        roots = np.sqrt(from_tables) + kernel @ self.weights
        return roots.clip(min=0) ** 2


@dataclass(frozen=True, eq=False)
class PlateHead:
    cells: CellHead
    density: DensityHead
    # (2, sources, nutrients): what each source of error adds to half a 90% interval, on the scale of roots,
    # for a photo unlike the plates and for one like them.
    reach: np.ndarray
    difficulty: np.ndarray  # (plates, nutrients): kernel weights of the logarithm of a factor on the second


@cache
def plate_head() -> PlateHead:
    with safe_open(HEAD_FILE, framework="numpy") as file:
        foods = tuple(json.loads(file.metadata()["foods"]))
        arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118

    def part(prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    return PlateHead(
        CellHead(foods, **part("cells.")),
        DensityHead(**part("density.")),
        arrays["reach"],
        arrays["difficulty"],
    )
