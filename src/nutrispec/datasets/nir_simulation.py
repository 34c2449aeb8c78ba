"""Simulated short-wave NIR scans of many foods: the setting of the NIR paper, whose data is private.

The compositions and energies are real (USDA Standard Reference 28). The spectra are not: each constituent is
a few Gaussian bands near its O-H, C-H or N-H overtones. Use them for tests and trials, never as evidence of
accuracy.
"""

from importlib.resources import files

import numpy as np
import pandas as pd

from nutrispec.errors import InputError
from nutrispec.samples import Spectra

# Bands of each pure constituent: centre in nm, standard deviation in nm, absorbance.
_BANDS = {
    "water_g": ((838, 20, 0.05), (972, 26, 0.46), (1010, 30, 0.12), (1150, 60, 0.3)),
    "carbohydrate_g": ((878, 16, 0.03), (914, 14, 0.07), (988, 28, 0.22), (1048, 22, 0.06)),
    "protein_g": ((808, 14, 0.02), (908, 13, 0.09), (1020, 24, 0.18), (1056, 14, 0.05)),
    "fat_g": ((830, 14, 0.015), (898, 13, 0.06), (929, 11, 0.2), (1038, 20, 0.09)),
    "alcohol_g": ((906, 10, 0.14), (936, 12, 0.06), (1008, 30, 0.16)),
}
_REFERENCES = ("energy_kcal", "carbohydrate_g", "protein_g", "fat_g")


def simulate_foods(count: int = 400, *, scans: int = 1, noise: float = 1.0, seed: int = 0) -> Spectra:
    """Absorbance at 256 bands over 780-1070 nm for `count` foods, each scanned `scans` times.

    The table has `food` (the group), `description`, and per 100 g `energy_kcal` (USDA's own value, so not
    exactly 4/4/9), `carbohydrate_g`, `protein_g` and `fat_g`. `noise` scales the detector noise.
    """
    foods = _foods()
    if not (1 <= count <= len(foods) and scans >= 1 and noise >= 0):
        raise InputError(
            f"Cannot simulate {count} foods with {scans} scans each at noise {noise}. Ask for 1 to "
            f"{len(foods)} foods, at least 1 scan and a noise of 0 or more."
        )
    random = np.random.default_rng(seed)
    foods = foods.iloc[np.sort(random.choice(len(foods), count, replace=False))]
    axis = np.linspace(780, 1070, 256)
    absorbed = np.repeat(_absorbance(foods, axis, random), scans, axis=0)
    foods = foods.iloc[np.repeat(np.arange(count), scans)]
    values = _scan(absorbed, axis, noise, random)
    return Spectra.from_arrays(
        values,
        axis,
        ids="simulated-" + foods["ndb_no"],
        table=foods.assign(food=foods["ndb_no"])[["food", "description", *_REFERENCES]],
        signal="absorbance",
        source="simulated foods",
    )


def _foods() -> pd.DataFrame:
    with (files("nutrispec.food") / "data" / "usda_sr28.csv").open("rb") as file:
        table = pd.read_csv(file, dtype={"ndb_no": str})
    return table.fillna({"alcohol_g": 0}).dropna(subset=[*_REFERENCES, "water_g"])


def _absorbance(foods: pd.DataFrame, axis: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Beer-Lambert mixing, with what differs between foods: band positions, path length and colour."""
    count = len(foods)
    total = np.zeros((count, len(axis)))
    for column, bands in _BANDS.items():
        shifted = axis - random.normal(0, 1.5, (count, 1))  # temperature and hydrogen bonding
        pure = sum(height * np.exp(-0.5 * ((shifted - at) / width) ** 2) for at, width, height in bands)
        total += foods[[column]].to_numpy() / 100 * pure
    pigment = random.exponential(0.05, (count, 1)) * np.exp((axis[0] - axis) / 45)
    return random.lognormal(0, 0.2, (count, 1)) * total + pigment


def _scan(absorbed: np.ndarray, axis: np.ndarray, noise: float, random: np.random.Generator) -> np.ndarray:
    """Add scatter, and detector noise, which grows in dark samples and where silicon loses sensitivity."""
    count = len(absorbed)
    position = np.linspace(-1, 1, len(axis))
    baseline = random.normal((0.4, 0, 0), (0.12, 0.03, 0.008), (count, 3)) @ position ** np.arange(3)[:, None]
    values = random.lognormal(0, 0.05, (count, 1)) * absorbed + baseline
    level = 2e-4 * noise * 10**values * (1 + np.exp((axis - 1050) / 20))
    return values + level * random.normal(size=values.shape)
