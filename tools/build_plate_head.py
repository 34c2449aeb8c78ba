"""Fit the head that `nutrispec photo` ships, on weighed plates of Nutrition5k. It needs the `deep` extra.

    python tools/build_plate_head.py SIDE OVERHEAD

Both are folders with a manifest.csv of id, rgb, mass_g, energy_kcal, carbohydrate_g, protein_g, fat_g and
ingredients ("name:grams;name:grams"). The photos from the SIDE also have group (the day) and fold (whole days),
and teach everything. Other dishes from OVERHEAD only show which photos the head carries over to, and help to
set the width of the intervals.

Nutrition5k: Thames et al. (2021), CC BY 4.0. No other photos may train the shipped head.
"""

import argparse
import json
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save
from scipy.optimize import nnls

from nutrispec.food.plate.evidence import cell_features, cell_logits, weigh
from nutrispec.food.plate.head import HEAD_FILE, CellHead, DensityHead, PlateHead
from nutrispec.food.plate.lexicon import lexicon
from nutrispec.food.plate.nutrients import COVERAGE, error_sources, over_cells
from nutrispec.food.plate.portions import portions
from nutrispec.food.prompts import prompts
from nutrispec.food.usda import MAIN_NUTRIENTS, NUTRIENTS
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.numerics.linalg import unit_rows
from nutrispec.progress import track
from nutrispec.readers.images.manifest import read_captures

LINKS = Path(__file__).with_name("plate_ingredients.txt")
UNSEEN = (
    "olive oil",
    "water",
    "sugar",
    "vinaigrette",
    "garlic",
    "mustard",
)  # listed foods that are stirred in
LEAST_SHARE = 0.03  # of a plate's weight, for an ingredient to be looked for
# These gave the least error in cross-validation by day within folds A to C.
STEPS = 40
RATE = 0.2
NAMING_PENALTY = 2e-4
HEAVINESS_PENALTY = 3e-4
BIAS_PENALTY = 1e-3
NUTRIENT_WEIGHT = 2.0  # of the relative error in the nutrients, against the shares' cross-entropy
MATCHINGS = 5  # rounds that bring the cells' ingredients near the weighed shares
LEAST_CELL = 0.005  # of a plate's weight; lighter cells only cost time
PRIOR_PLATES = 0.05  # of the mean cell, added to each food's cells, so that a food barely seen says little
SHRINKAGE = 0.7  # times the mean variance, added to that of each feature
DISCRIMINANT_SHARE = 0.12  # of its logits, which are far too sure
AXES = 64  # of the photos' span; 32 to 128 tell plates from restaurant meals about equally well
KERNEL_WIDTH = 2.0  # times the median squared distance between plates
RIDGE = 0.1
CORRECTION_SHARE = 0.5  # the mean of the tables' estimate and the corrected one beats both
DIFFICULTY_RIDGE = 0.6
ERROR_FLOOR = 0.3  # of the expected error, added before its logarithm is taken, which near 0 is all noise
DIFFICULTY_GAIN = 1.3  # undoes the flattening by that floor
REWEIGHTINGS = 4  # by then the weights of the sources of error have settled


@dataclass(frozen=True, eq=False)
class Plates:
    table: pd.DataFrame
    regions: np.ndarray  # (plates, views, regions, features): as photographed, and perhaps mirrored

    def of(self, folds: Collection[str]) -> "Plates":
        rows = self.table.fold.isin(folds).to_numpy()
        return Plates(self.table[rows], self.regions[rows])


def read_plates(side: Path, overhead: Path) -> tuple[Plates, Plates]:
    """An overhead dish gets the fold of its day, so that no day is on both sides of a split."""
    taught = pd.read_csv(side / "manifest.csv")
    others = pd.read_csv(overhead / "manifest.csv")
    others = others[~others.id.isin(taught.id)]
    times = taught.id.str.removeprefix("dish_").astype(int).to_numpy()
    nearest = [np.abs(times - int(name.removeprefix("dish_"))).argmin() for name in others.id]
    others = others.assign(fold=taught.fold.to_numpy()[nearest])
    return _encoded(side, taught, mirrored=True), _encoded(overhead, others, mirrored=False)


def _encoded(folder: Path, table: pd.DataFrame, mirrored: bool) -> Plates:
    encoder = Encoder(**prompts().encoder)
    regions = []
    for capture in track(read_captures([folder / path for path in table.rgb]).captures, "Encoding"):
        pixels = capture.read(encoder.size, ())
        views = [pixels, pixels[:, :, ::-1]] if mirrored else [pixels]
        regions.append([encoder.encode_regions(view) for view in views])
    return Plates(table, np.array(regions))


def ingredient_shares(text: str) -> dict[str, float]:
    """From "name:grams;name:grams" or "name grams g; name grams g"."""
    weights: dict[str, float] = {}
    for name, grams in re.findall(r" ?([^;]*)[: ]([\d.]+)(?: g)?(?:;|$)", text):
        weights[name] = weights.get(name, 0) + float(grams)
    return {name: grams / sum(weights.values()) for name, grams in weights.items()}


def read_links() -> dict[str, list[str]]:
    """The listed foods that each ingredient may look like."""
    links = {name: [name] for name in lexicon().names[lexicon().is_edible].tolist() if name not in UNSEEN}
    for line in LINKS.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            ingredients, foods = ([name.strip() for name in side.split(";")] for side in line.split("|"))
            links |= dict.fromkeys(ingredients, foods)
    return links


def densities(table: pd.DataFrame) -> np.ndarray:
    """(plates, nutrients) in 100 g. Nutrition5k lacks fibre and sugars: those are of its ingredients in the tables."""
    links = read_links()
    values = np.zeros((len(table), len(NUTRIENTS)))
    for row, text in zip(values, table.ingredients, strict=True):
        for name, share in ingredient_shares(text).items():
            if name in links:
                row += share * lexicon().values[lexicon().place[links[name][0]]]
    measured = table[list(MAIN_NUTRIENTS)].to_numpy() / table[["mass_g"]].to_numpy()
    values[:, : len(MAIN_NUTRIENTS)] = 100 * measured
    return values


def wanted_shares(table: pd.DataFrame) -> pd.DataFrame:
    """(plates, ingredients): the shares of what can be seen."""
    links = read_links()
    shares = pd.DataFrame(map(ingredient_shares, table.ingredients))
    shares = shares.where(shares >= LEAST_SHARE).dropna(axis=1, how="all")
    shares = shares[[name for name in shares if name in links]]
    return shares.div(shares.sum(axis=1), axis=0).fillna(0)


def likenesses(foods: Collection[str], ingredients: Collection[str]) -> np.ndarray:
    """(foods, ingredients): 1 where the ingredient may look like the food."""
    links = read_links()
    return np.array([[food in links[name] for name in ingredients] for food in foods], np.float32)


def main_axes(photos: np.ndarray) -> np.ndarray:
    return np.linalg.svd(photos, full_matrices=False).Vh[:AXES]


def fit_cells(plates: Plates) -> CellHead:
    """Learning from label proportions (Quadrianto et al. 2009): only whole plates' shares are known, not cells'.

    The discriminant is left at zero, for `fit_discriminant`.
    """
    links = read_links()
    shares = wanted_shares(plates.table)
    foods = sorted({food for name in shares for food in links[name]})
    looks_like = torch.tensor(likenesses(foods, shares.columns))
    learned = lexicon().places(foods)
    others = lexicon().is_edible.copy()
    others[learned] = False

    views = plates.regions.reshape(-1, *plates.regions.shape[2:])
    main = len(MAIN_NUTRIENTS)
    truth = densities(plates.table)[:, :main]
    grams = plates.table[["mass_g"]].to_numpy()
    wanted, nutrients, cost = (
        torch.tensor(array.repeat(plates.regions.shape[1], axis=0)).float()
        for array in (shares.to_numpy(), truth, grams / grams.mean() / truth.mean(axis=0))
    )
    values = torch.tensor(lexicon().values[learned, :main]).float()
    cells = np.array([cell_features(regions) for regions in views])
    by_text = []
    for logits, foodness in (cell_logits(each, lexicon()) for each in cells):
        rest = torch.logsumexp(torch.tensor(logits[:, others]), 1)
        by_text.append(np.column_stack([logits[:, learned], rest, np.log(foodness)]).astype(np.float32))
    own, rest, log_foodness = torch.tensor(np.array(by_text)).split([len(foods), 1, 1], dim=2)
    centre = cells.mean(axis=(0, 1))
    centred = torch.tensor(cells - centre)

    naming = torch.zeros(len(centre), len(foods), requires_grad=True)
    bias = torch.zeros(len(foods), requires_grad=True)
    common_bias = torch.zeros(1, requires_grad=True)
    heaviness = torch.zeros(len(centre), 1, requires_grad=True)
    torch.set_float32_matmul_precision("medium")  # twice as fast on a processor with bfloat16
    optimiser = torch.optim.Adam([naming, bias, common_bias, heaviness], RATE)
    for _ in range(STEPS):
        optimiser.zero_grad()
        chances = torch.cat([own + centred @ naming + bias + common_bias, rest], 2).softmax(2)[..., :-1]
        weights = (log_foodness + centred @ heaviness).softmax(1)
        found = (weights * chances).sum(1)
        loss = -(wanted * torch.log(found @ looks_like + 1e-4)).sum(1).mean()
        loss += (
            NUTRIENT_WEIGHT * (cost * (found @ values / found.sum(1, keepdim=True) - nutrients).abs()).mean()
        )
        loss += NAMING_PENALTY * naming.square().sum() + BIAS_PENALTY * bias.square().sum()
        loss += HEAVINESS_PENALTY * heaviness.square().sum()
        loss.backward()
        optimiser.step()
    photos = unit_rows(plates.regions[:, 0, 0])
    return CellHead(
        foods=tuple(foods),
        centre=centre,
        naming=naming.detach().numpy(),
        naming_bias=(bias + common_bias).detach().numpy(),
        discriminant=np.zeros(naming.shape, np.float32),
        discriminant_bias=np.zeros(len(foods), np.float32),
        heaviness=heaviness[:, 0].detach().numpy(),
        photos=photos,
        span=main_axes(photos),
    )


def label_cells(
    chances: np.ndarray, weights: np.ndarray, looks_like: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """(cells, foods): the weight of each food in each cell, given the plate's ingredients and their shares.

    By damped iterative proportional fitting (Deming and Stephan 1940).
    """
    odds = np.ones(len(shares))
    for _ in range(MATCHINGS):
        ingredients = chances @ looks_like * odds
        found = weights @ (ingredients / ingredients.sum(axis=1, keepdims=True))
        odds *= np.sqrt(shares / found)
    labels = chances * (looks_like @ odds)
    return weights[:, None] * labels / labels.sum(axis=1, keepdims=True)


def fit_discriminant(plates: Plates, head: CellHead) -> CellHead:
    """Regularised discriminant analysis (Friedman 1989) of the cells, as this head and the ingredients label them."""
    shares = wanted_shares(plates.table)
    looks_like = likenesses(head.foods, shares.columns)
    learned = lexicon().places(head.foods)
    features = []
    weighed = []
    for views, wanted in zip(plates.regions, shares.to_numpy(), strict=True):
        there = wanted > 0
        if not there.any():
            continue
        for regions in views:
            evidence = weigh(regions, lexicon(), head, familiarity=1.0)
            heavy = evidence.weights > LEAST_CELL
            chances = evidence.cells[:, learned]
            own = label_cells(chances, evidence.weights, looks_like[:, there], wanted[there])
            features.append(cell_features(regions)[heavy])
            weighed.append(own[heavy] / len(views))
    labels = np.vstack(weighed, dtype=np.float32)
    cells = np.vstack(features, dtype=np.float32)
    weights = labels.sum(axis=1)
    centre = np.average(cells, axis=0, weights=weights)
    cells -= centre
    amounts = labels.sum(axis=0)
    means = cells.T @ labels / (amounts + PRIOR_PLATES)
    within = ((cells.T * weights) @ cells - (means * amounts) @ means.T) / weights.sum()
    within += SHRINKAGE * within.diagonal().mean() * np.eye(len(within))
    slopes = DISCRIMINANT_SHARE * np.linalg.solve(within, means)
    bias = (head.centre - centre) @ slopes - (means * slopes).sum(axis=0) / 2
    return replace(head, discriminant=slopes, discriminant_bias=bias)


@dataclass(frozen=True, eq=False)
class Readings:
    """What cell heads make of plates whose days they have not seen. Each array has a row for each plate."""

    fold: np.ndarray
    grams: np.ndarray
    truth: np.ndarray
    summary: np.ndarray
    over_cells: np.ndarray
    listed: np.ndarray
    sources: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Readings":
        return Readings(**{name: array[rows] for name, array in vars(self).items()})

    def errors(self, values: np.ndarray) -> np.ndarray:
        return np.abs(np.sqrt(values) - np.sqrt(self.truth))

    def expected_errors(self, weights: np.ndarray) -> np.ndarray:
        return (self.sources * weights).sum(axis=1)


def fit_density(seen: Readings) -> DensityHead:
    """Heavy plates count for more, as their densities are surer and their errors cost more."""
    weights = np.sqrt(seen.grams / seen.grams.mean())
    residuals = np.sqrt(seen.truth) - np.sqrt(seen.over_cells)
    width = np.array([KERNEL_WIDTH * np.median(2 - 2 * seen.summary @ seen.summary.T)])
    head = DensityHead(seen.summary, width, np.zeros_like(residuals))
    system = head.kernel(seen.summary) + np.diag(RIDGE / weights)
    return replace(head, weights=CORRECTION_SHARE * np.linalg.solve(system, residuals))


def fit_sources(seen: Readings, errors: np.ndarray) -> np.ndarray:
    """(sources, nutrients): the weights that foretell an error's size, by reweighted non-negative least squares."""
    fitted = []
    for sources, sizes in zip(seen.sources.transpose(2, 0, 1), errors.T, strict=True):
        weights = nnls(sources, sizes)[0]
        for _ in range(REWEIGHTINGS):
            expected = sources @ weights + 0.05 * sizes.mean()
            weights = nnls(sources / expected[:, None], sizes / expected)[0]
        fitted.append(weights)
    return np.array(fitted).T


def fit_difficulty(kernel: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Kernel weights that foretell how far errors exceed the expected. Half is shared among the nutrients."""
    logs = np.log(ratios + ERROR_FLOOR)
    logs -= logs.mean(axis=0)
    shared = (logs + logs.mean(axis=1, keepdims=True)) / 2
    return DIFFICULTY_GAIN * np.linalg.solve(kernel + DIFFICULTY_RIDGE * np.eye(len(kernel)), shared)


def covering_factor(ratios: list[np.ndarray]) -> np.ndarray:
    """What holds COVERAGE of the errors, where each camera has the same say."""
    votes = np.concatenate([np.full(len(rows), 1 / len(rows)) for rows in ratios])
    return np.quantile(np.vstack(ratios), COVERAGE, axis=0, weights=votes, method="inverted_cdf")


class Learner:
    """Each stage learns from what the stage before says of days that it has not seen (stacking, Wolpert 1992)."""

    def __init__(self, side: Plates, overhead: Plates) -> None:
        self._side = side
        self._overhead = overhead
        self._cell_heads: dict[frozenset[str], CellHead] = {}

    def head(self, folds: frozenset[str]) -> PlateHead:
        """From the plates of these folds alone."""
        unlike = self._readings(self._side, folds, familiarity=0.0)
        errors = unlike.errors(unlike.listed)
        by_tables = fit_sources(unlike, errors)
        by_tables *= covering_factor([errors / unlike.expected_errors(by_tables)])

        side = self._readings(self._side, folds, familiarity=1.0)
        overhead = self._readings(self._overhead, folds, familiarity=1.0)
        densities_without = {fold: fit_density(side[side.fold != fold]) for fold in folds}

        def held_out_errors(seen: Readings) -> np.ndarray:
            values = np.zeros_like(seen.truth)
            for fold, density in densities_without.items():
                rows = seen.fold == fold
                values[rows] = density.predict(density.kernel(seen.summary[rows]), seen.over_cells[rows])
            return seen.errors(values)

        learned = fit_sources(side, held_out_errors(side))
        ratios = [held_out_errors(seen) / seen.expected_errors(learned) for seen in (side, overhead)]
        taught_ratios = ratios[0].copy()
        for fold, density in densities_without.items():
            difficulty = fit_difficulty(density.kernel(density.plates), taught_ratios[side.fold != fold])
            for seen, own in zip((side, overhead), ratios, strict=True):
                rows = seen.fold == fold
                own[rows] /= np.exp(density.kernel(seen.summary[rows]) @ difficulty)
        density = fit_density(side)
        reach = np.array([by_tables, learned * covering_factor(ratios)])
        difficulty = fit_difficulty(density.kernel(density.plates), taught_ratios)
        cells = self._cells(folds)
        photos = np.vstack([cells.photos, unit_rows(self._overhead.of(folds).regions[:, 0, 0])])
        return PlateHead(replace(cells, photos=photos, span=main_axes(photos)), density, reach, difficulty)

    def _cells(self, folds: frozenset[str]) -> CellHead:
        if folds not in self._cell_heads:
            plates = self._side.of(folds)
            self._cell_heads[folds] = fit_discriminant(plates, fit_cells(plates))
        return self._cell_heads[folds]

    def _readings(self, plates: Plates, folds: frozenset[str], familiarity: float) -> Readings:
        plates = plates.of(folds)
        table = plates.table
        rows = []
        for regions, fold in zip(plates.regions[:, 0], table.fold, strict=True):
            evidence = weigh(regions, lexicon(), self._cells(folds - {fold}), familiarity)
            found = portions(evidence, lexicon())
            listed = sum(portion.share * lexicon().values[portion.food] for portion in found)
            sources = error_sources(evidence, found, lexicon())
            rows.append((evidence.summary, over_cells(evidence, lexicon()), listed, sources))
        columns = map(np.array, zip(*rows, strict=True))
        return Readings(table.fold.to_numpy(), table.mass_g.to_numpy(), densities(table), *columns)


def write(head: PlateHead) -> None:
    cells = asdict(head.cells)
    about = {
        "foods": json.dumps(cells.pop("foods")),
        "credit": "Nutrition5k, Thames et al. (2021), CC BY 4.0",
    }
    arrays = {f"cells.{name}": array for name, array in cells.items()}
    arrays |= {f"density.{name}": array for name, array in asdict(head.density).items()}
    arrays |= {"reach": head.reach, "difficulty": head.difficulty}
    large = ("cells.photos", "cells.span", "cells.naming", "cells.discriminant", "density.plates")
    stored = {
        name: np.ascontiguousarray(array, np.float16 if name in large else np.float32)
        for name, array in arrays.items()
    }
    HEAD_FILE.write_bytes(save(stored, about))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("side", type=Path)
    parser.add_argument("overhead", type=Path)
    arguments = parser.parse_args()
    side, overhead = read_plates(arguments.side, arguments.overhead)
    write(Learner(side, overhead).head(frozenset(side.table.fold)))


if __name__ == "__main__":
    main()
