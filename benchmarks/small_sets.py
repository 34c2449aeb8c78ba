"""Models of 15 to 20 samples: do their intervals hold, and is pure noise served as a target?

python benchmarks/small_sets.py [METHOD [DRAWS]]
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from suite_sets import load, truth

import nutrispec

SETS = ("tecator", "cereals_perten", "wheat_kernels", "sugarcane_scio", "milk_leuven")
NOISE = [f"noise {i}" for i in range(3)]


def draw(name, method, random):
    """One scan of each of a few samples, with made-up targets of pure noise. The other samples are the test."""
    spectra, choices = load(name)
    groups = pd.factorize(spectra.column(choices["group"]))[0]
    chosen = random.permutation(groups.max() + 1)[: random.integers(15, 21)]
    training = spectra[np.array([random.choice(np.flatnonzero(groups == group)) for group in chosen])]
    noise = {column: random.normal(size=len(training)).round(3).astype(str) for column in NOISE}
    training = replace(training, table=training.table.assign(**noise))
    targets = choices["targets"]
    model = nutrispec.train(
        training, method=method, targets=targets + NOISE, group=choices["group"], batch="none"
    )
    test = spectra[random.permutation(np.flatnonzero(~np.isin(groups, chosen)))[:200]]
    found = model.assess(test.values)
    real = slice(len(targets))
    holds = (found.low[:, real] <= truth(test, targets)) & (truth(test, targets) <= found.high[:, real])
    given = found.given[:, real] & (found.verdict == 0)[:, None]
    return {
        "set": name,
        "coverage": holds.mean(),
        "coverage_given": holds[given].mean() if given.any() else np.nan,
        "given": given.mean(),
        "noise_served": np.mean([column not in model.withheld for column in NOISE]),
    }


if __name__ == "__main__":
    method = sys.argv[1] if sys.argv[1:] else "auto"
    random = np.random.default_rng(0)
    draws = int(sys.argv[2]) if sys.argv[2:] else 100
    table = pd.DataFrame([draw(SETS[i % len(SETS)], method, random) for i in range(draws)])
    print(table.groupby("set").mean().round(3), table.drop(columns="set").mean().round(3), sep="\n")
    print(f"models that cover 72% or less: {(table.coverage <= 0.72).mean():.0%}")
