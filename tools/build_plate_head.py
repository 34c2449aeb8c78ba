"""Fit the head that `nutrispec photo` ships, on weighed plates of Nutrition5k. It needs the `deep` extra.

    python tools/build_plate_head.py FOLDER

FOLDER has a manifest.csv with the columns rgb, group (the day), fold (whole days), mass_g, energy_kcal,
carbohydrate_g, protein_g, fat_g and ingredients ("name:grams;name:grams").

Nutrition5k: Thames et al. (2021), CC BY 4.0. No other photos may train the shipped head.
"""

import argparse
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.numpy import save
from scipy.optimize import nnls

from nutrispec.food.plate.evidence import cell_features, cell_logits, unit, weigh
from nutrispec.food.plate.head import HEAD_FILE, CellHead, DensityHead, PlateHead
from nutrispec.food.plate.lexicon import lexicon
from nutrispec.food.plate.nutrients import COVERAGE, error_sources, over_cells
from nutrispec.food.plate.portions import portions
from nutrispec.food.prompts import prompts
from nutrispec.food.usda import MAIN_NUTRIENTS, NUTRIENTS
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.progress import track
from nutrispec.readers.images.manifest import read_captures
from nutrispec.trust.intervals import group_quantile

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
NAMING_PENALTY = 1e-4
HEAVINESS_PENALTY = 3e-4
BIAS_PENALTY = 1e-3
KERNEL_WIDTH = 2.0  # times the median squared distance between plates
RIDGE = 0.1


@dataclass(frozen=True, eq=False)
class Plates:
    table: pd.DataFrame
    regions: np.ndarray  # (plates, views, regions, features): as photographed, and mirrored

    def __getitem__(self, rows: np.ndarray) -> "Plates":
        return Plates(self.table[rows], self.regions[rows])


def read_plates(folder: Path) -> Plates:
    table = pd.read_csv(folder / "manifest.csv")
    encoder = Encoder(**prompts().encoder)
    regions = []
    for capture in track(read_captures([folder / path for path in table.rgb]).captures, "Encoding"):
        pixels = capture.read(encoder.size, ())
        regions.append([encoder.encode_regions(pixels), encoder.encode_regions(pixels[:, :, ::-1])])
    return Plates(table, np.array(regions))


def ingredient_shares(text: str) -> dict[str, float]:
    shares: dict[str, float] = {}
    for name, _, grams in (part.rpartition(":") for part in text.split(";")):
        shares[name] = shares.get(name, 0) + float(grams)
    return {name: grams / sum(shares.values()) for name, grams in shares.items()}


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


def fit_cells(plates: Plates) -> CellHead:
    """Learning from label proportions (Quadrianto et al. 2009): only whole plates' shares are known, not cells'."""
    links = read_links()
    shares = wanted_shares(plates.table)
    foods = sorted({food for name in shares for food in links[name]})
    looks_like = torch.tensor([[food in links[name] for name in shares] for food in foods]).float()
    learned = lexicon().places(foods)
    others = lexicon().is_edible.copy()
    others[learned] = False

    views = plates.regions.reshape(-1, *plates.regions.shape[2:])
    wanted = torch.tensor(shares.to_numpy(np.float32).repeat(plates.regions.shape[1], axis=0))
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
    optimiser = torch.optim.Adam([naming, bias, common_bias, heaviness], RATE)
    for _ in range(STEPS):
        optimiser.zero_grad()
        chances = torch.cat([own + centred @ naming + bias + common_bias, rest], 2).softmax(2)[..., :-1]
        weights = (log_foodness + centred @ heaviness).softmax(1)
        found = (weights * chances).sum(1) @ looks_like
        loss = -(wanted * torch.log(found + 1e-4)).sum(1).mean()
        loss += NAMING_PENALTY * naming.square().sum() + BIAS_PENALTY * bias.square().sum()
        loss += HEAVINESS_PENALTY * heaviness.square().sum()
        loss.backward()
        optimiser.step()
    arrays = [tensor.detach().numpy() for tensor in (naming, bias + common_bias, heaviness[:, 0])]
    return CellHead(tuple(foods), centre, *arrays, unit(plates.regions[:, 0, 0]))


def fit_density(
    summaries: np.ndarray, from_tables: np.ndarray, truth: np.ndarray, grams: np.ndarray
) -> DensityHead:
    """Heavy plates count for more, as their densities are surer and their errors cost more."""
    weights = np.sqrt(grams / grams.mean())
    lines = [
        np.polyfit(x, y, 1, w=np.sqrt(weights))
        for x, y in zip(np.sqrt(from_tables).T, np.sqrt(truth).T, strict=True)
    ]
    line = np.array(lines).T[::-1]
    width = np.array([KERNEL_WIDTH * np.median(2 - 2 * summaries @ summaries.T)])
    head = DensityHead(summaries, width, line, np.zeros_like(truth))
    residuals = np.sqrt(truth) - line[0] - line[1] * np.sqrt(from_tables)
    return replace(
        head, weights=np.linalg.solve(head.kernel(summaries) + np.diag(RIDGE / weights), residuals)
    )


def fit_reach(sources: np.ndarray, values: np.ndarray, truth: np.ndarray, days: np.ndarray) -> np.ndarray:
    """(sources, nutrients): the weights that best foretell the size of an error, scaled to COVERAGE."""
    errors = np.abs(np.sqrt(values) - np.sqrt(truth))
    reach = np.zeros(sources.shape[1:])
    for k in range(len(NUTRIENTS)):
        weights = nnls(sources[:, :, k], errors[:, k])[0]
        reach[:, k] = weights * group_quantile(errors[:, k] / (sources[:, :, k] @ weights), days, COVERAGE)
    return reach


class Learner:
    """Each stage learns from what the stage before says of days that it has not seen (stacking, Wolpert 1992)."""

    def __init__(self, plates: Plates) -> None:
        self._plates = plates
        self._cell_heads: dict[frozenset[str], CellHead] = {}

    def cells(self, folds: frozenset[str]) -> CellHead:
        if folds not in self._cell_heads:
            self._cell_heads[folds] = fit_cells(self._plates[self._plates.table.fold.isin(folds).to_numpy()])
        return self._cell_heads[folds]

    def head(self, folds: frozenset[str]) -> PlateHead:
        """From the plates of these folds alone."""
        plates = self._plates[self._plates.table.fold.isin(folds).to_numpy()]
        fold_of = plates.table.fold.to_numpy()
        days = plates.table.group.to_numpy()
        grams = plates.table.mass_g.to_numpy()
        truth = densities(plates.table)
        like = self._held_out(plates, folds, familiarity=1.0)
        unlike = self._held_out(plates, folds, familiarity=0.0)

        learned = np.zeros_like(truth)
        for fold in folds:
            rest = fold_of != fold
            density = fit_density(like["summary"][rest], like["over_cells"][rest], truth[rest], grams[rest])
            learned[~rest] = density.predict(like["summary"][~rest], like["over_cells"][~rest])
        reach = [
            fit_reach(unlike["sources"], unlike["listed"], truth, days),
            fit_reach(like["sources"], learned, truth, days),
        ]
        density = fit_density(like["summary"], like["over_cells"], truth, grams)
        return PlateHead(self.cells(folds), density, np.array(reach))

    def _held_out(self, plates: Plates, folds: frozenset[str], familiarity: float) -> dict[str, np.ndarray]:
        rows = []
        for regions, fold in zip(plates.regions[:, 0], plates.table.fold, strict=True):
            evidence = weigh(regions, lexicon(), self.cells(folds - {fold}), familiarity)
            found = portions(evidence, lexicon())
            rows.append(
                {
                    "summary": evidence.summary,
                    "over_cells": over_cells(evidence, lexicon()),
                    "listed": sum(portion.share * lexicon().values[portion.food] for portion in found),
                    "sources": error_sources(evidence, found, lexicon()),
                }
            )
        return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def write(head: PlateHead) -> None:
    cells = asdict(head.cells)
    about = {
        "foods": json.dumps(cells.pop("foods")),
        "credit": "Nutrition5k, Thames et al. (2021), CC BY 4.0",
    }
    arrays = {f"cells.{name}": array for name, array in cells.items()}
    arrays |= {f"density.{name}": array for name, array in asdict(head.density).items()}
    arrays["reach"] = head.reach
    large = ("cells.photos", "cells.naming", "density.plates")
    stored = {
        name: np.ascontiguousarray(array, np.float16 if name in large else np.float32)
        for name, array in arrays.items()
    }
    HEAD_FILE.write_bytes(save(stored, about))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    plates = read_plates(parser.parse_args().folder)
    write(Learner(plates).head(frozenset(plates.table.fold)))


if __name__ == "__main__":
    main()
