"""The NIR suite: its sets, their published folds, and the figures of tuned PLS."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.samples.spectra import Spectra

SUITE = pd.read_csv(DATA / "nir" / "suite.csv")
SETS = list(SUITE.set.unique())


@cache
def load(name: str) -> tuple[Spectra, dict]:
    """A set's spectra, and the keywords that name its targets and groups."""
    rows = SUITE[SUITE.set == name]
    return nutrispec.read(DATA / "nir" / f"{name}.csv"), {
        "targets": list(rows.target),
        "group": rows.group.iloc[0],
    }


def splits(spectra: Spectra) -> Iterator[tuple[Spectra, Spectra]]:
    folds = spectra.column("fold")
    for fold in sorted(set(folds) - {"train"}):
        yield spectra[folds != fold], spectra[folds == fold]


def truth(spectra: Spectra, targets: list[str]) -> np.ndarray:
    return spectra.table[targets].to_numpy(dtype=float)


def geometric_mean(values) -> float:
    return float(np.exp(np.mean(np.log(values))))
