"""A simulated LED rig with a turntable. It is for tests and the demo, and is no evidence of accuracy.

Foods come in pairs that look the same in RGB and in every band but one, where the richer food is darker.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.nutrition import KCAL_PER_GRAM, MACRONUTRIENTS
from nutrispec.outputs import Kind, csv_text, together, write_png, write_text
from nutrispec.samples import ArrayCapture, Captures, per_row, row_fields

BANDS = (385.0, 405.0, 810.0, 850.0, 870.0, 890.0, 910.0, 950.0, 970.0, 1020.0)  # the paper's candidates
PLANTED = (385.0, 910.0, 970.0)
_TRAY = 0.12  # reflectance


@dataclass(frozen=True)
class _Pair:
    foods: dict[str, tuple[float, float, float]]  # carbohydrate, protein and fat in g per 100 g
    colour: tuple[float, float, float]
    infrared: float  # reflectance
    grain: float  # strength of the surface pattern
    band: float  # the one that tells the two apart


_PAIRS = (
    _Pair({"coffee": (2, 1, 0), "coffee with sugar": (20, 1, 0)}, (0.42, 0.26, 0.15), 0.55, 0.02, 970.0),
    _Pair({"salad": (4, 1, 0), "salad with oil": (4, 1, 12)}, (0.30, 0.62, 0.22), 0.75, 0.20, 910.0),
    _Pair({"tofu": (2, 8, 4), "milk pudding": (22, 4, 6)}, (0.88, 0.86, 0.78), 0.80, 0.03, 385.0),
    _Pair({"bread": (49, 9, 3), "buttered bread": (42, 8, 16)}, (0.78, 0.58, 0.32), 0.70, 0.12, 910.0),
)


def simulate_rig(objects: int = 10, views: int = 3, size: int = 64, seed: int = 0) -> Captures:
    """Eight foods, `objects` portions of each and `views` turns of each portion, in RGB and `BANDS`.

    Parameters
    ----------
    objects : int, default 10
        The portions of each food.
    views : int, default 3
        The captures of each portion.
    size : int, default 64
        The side of each image, in pixels.
    seed : int, default 0
        Another seed gives other portions of the same foods.

    Returns
    -------
    Captures
        Its table has `id`, `label`, `group` (the portion), `energy_kcal`, `mass_g` and the macronutrients.
    """
    random = np.random.default_rng(seed)
    captures = []
    rows = []
    for pair in _PAIRS:
        for rich, (food, per_100g) in enumerate(pair.foods.items()):
            for number in range(1, objects + 1):
                radius = random.uniform(0.5, 0.75)
                grams = 400 * radius**2
                amounts = {
                    name: share * grams / 100 for name, share in zip(MACRONUTRIENTS, per_100g, strict=True)
                }
                group = f"{food.replace(' ', '-')}-{number}"
                references = {
                    "energy_kcal": round(sum(KCAL_PER_GRAM[name] * g for name, g in amounts.items()), 1),
                    "mass_g": round(grams, 1),
                    **{f"{name}_g": round(g, 2) for name, g in amounts.items()},
                }
                for view, pixels in enumerate(_views(pair, bool(rich), radius, views, size, random), 1):
                    captures.append(ArrayCapture(pixels, BANDS))
                    rows.append({"id": f"{group}-view-{view}", "label": food, "group": group, **references})
    table = pd.DataFrame(rows)
    fields = row_fields(len(rows), "the simulated rig", table["id"], table)
    return Captures(captures=per_row(captures), bands=BANDS, **fields)


def _views(
    pair: _Pair, rich: bool, radius: float, views: int, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """One portion from evenly spaced angles: 8-bit colour and 16-bit bands, both held as uint16."""
    nm = np.array(BANDS)
    bands = np.where(nm < 500, 0.25 + 0.5 * pair.colour[2], pair.infrared - (nm - 810) / 2000)
    bands = bands * np.where(rich & (nm == pair.band), 0.7, 1.0)
    reflectance = np.concatenate([pair.colour, bands]) * random.normal(1, 0.03, 3 + len(BANDS))
    waves = random.normal(0, 9, (6, 2))
    phases = random.uniform(0, 2 * np.pi, 6)
    centre = random.normal(0, 0.05, 2)
    stretch = random.uniform(0.9, 1.1)
    grid = np.stack(np.meshgrid(*[np.linspace(-1, 1, size)] * 2), axis=-1)
    shots = []
    for angle in random.uniform(0, 2 * np.pi) + np.arange(views) * 2 * np.pi / views:
        place = grid @ np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]) - centre
        distance = np.linalg.norm(place * [stretch, 1 / stretch], axis=-1) / radius
        cover = np.clip((1 - distance) * size / 4, 0, 1)
        surface = 1 + pair.grain * np.sin(place @ waves.T + phases).sum(axis=-1) / 3 - 0.15 * distance**2
        scene = cover * surface * reflectance[:, None, None] + (1 - cover) * _TRAY
        scene = np.clip(scene * random.normal(1, 0.02) + random.normal(0, 0.01, scene.shape), 0, 1)
        scene[:3] = np.round(scene[:3] * 255) / 255
        shots.append(np.round(scene * 65535).astype(np.uint16))
    return shots


def write_rig(captures: Captures, folder: str | Path) -> Path:
    """Write simulated captures as PNG files with a manifest.

    Parameters
    ----------
    captures : Captures
        From `simulate_rig`.
    folder : str or Path
        It gets `manifest.csv`, and a folder for RGB and for each band. No file with other content is replaced.

    Returns
    -------
    Path
        The manifest.
    """
    table = captures.table.copy()
    columns = ["rgb", *(f"band_{band:g}" for band in captures.bands)]
    for column in columns:
        table[column] = [f"{column}/{name}.png" for name in captures.ids]
    manifest = Path(folder, "manifest.csv")
    with together():
        for capture, names in zip(captures.captures, table[columns].to_numpy(), strict=True):
            pixels = capture.read(None, captures.bands)
            colour = np.round(pixels[:3].transpose(1, 2, 0) * 255).astype(np.uint8)
            bands = np.round(pixels[3:] * 65535).astype(np.uint16)
            for name, image in zip(names, [colour, *bands], strict=True):
                write_png(Path(folder, name), image, Kind.EXAMPLE)
        write_text(manifest, csv_text(table), Kind.EXAMPLE)
    return manifest
