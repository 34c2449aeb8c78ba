"""Does a transferred model refuse other foods as its original does?

python benchmarks/transfer_guard.py

The foods are real. The second instrument is simulated: a gain, a sloping offset, a small shift and a blur.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from data import DATA
from scipy.ndimage import gaussian_filter1d, shift

import nutrispec
from nutrispec.trust.disclosure import disclose

CASES = [
    ("cereals_perten", "wheat", "corn", "water_pct"),
    ("cereals_perten", "wheat", "barley", "protein_pct"),
    ("cereals_perten", "barley", "corn", "water_pct"),
    ("cereals_icrisat", "sorghum", "maize", "protein_pct"),
    ("cereals_icrisat", "pearl millet", "finger millet", "protein_pct"),
]
STRENGTHS = (0, 1, 3)
TRANSFERRED, TESTED = 12, 30


def other_instrument(spectra, strength):
    x, along = spectra.values, np.linspace(-1, 1, len(spectra.axis))
    x = shift(gaussian_filter1d(x, 0.01 + 0.3 * strength, axis=1), (0, 0.2 * strength), mode="nearest")
    return replace(spectra, values=x * (1 + 0.02 * strength) + strength * (0.02 + 0.01 * along))


def answers(model, spectra, target):
    """Each scan alone: the share that gets a value, and the share whose interval then misses."""
    found = disclose(model.assess(spectra.values))
    truth = spectra.table[[target]].to_numpy(float)
    return np.isfinite(found["value"]).mean(), ((truth < found["low"]) | (truth > found["high"])).mean()


def study(name, food, other, target):
    spectra = nutrispec.read(DATA / "nir" / f"{name}.csv")
    own, foreign = (spectra[spectra.column("food") == one] for one in (food, other))
    parts = np.split(np.random.default_rng(0).permutation(len(own)), [TRANSFERRED, TRANSFERRED + TESTED])
    standards, test, training = (own[rows] for rows in parts)
    model = nutrispec.train(training, targets=target, batch="none")
    yield "original", 0, *answers(model, test, target), *answers(model, foreign, target)
    for strength in STRENGTHS:
        moved, new_test, new_foreign = (other_instrument(s, strength) for s in (standards, test, foreign))
        for route, source in (("lab values", None), ("paired scans", standards)):
            new = nutrispec.transfer(model, moved, source=source)
            yield route, strength, *answers(new, new_test, target), *answers(new, new_foreign, target)


if __name__ == "__main__":
    columns = ["case", "route", "strength", "own_given", "own_missed", "other_given", "other_missed"]
    table = pd.DataFrame([(f"{c[1]} to {c[2]}", *row) for c in CASES for row in study(*c)], columns=columns)
    print(table.round(2).to_string(index=False))
    print(table.groupby("route", sort=False)[columns[3:]].mean().round(3))
