"""Do intervals hold in the next batch? Each case is trained with its batch column, and without.

python benchmarks/batches.py
"""

import numpy as np
import pandas as pd
from shifts import read
from suite_sets import truth

import nutrispec
from nutrispec.trust.disclosure import disclose

MILK = ["fat_pct", "protein_pct", "lactose_pct"]
GRAIN = ["water_pct", "protein_pct"]
CASES = [
    ("milk_leuven", "cow", MILK, "week", "week <= 4", "week >= 5"),
    ("milk_leuven", "cow", MILK, "week", "week <= 6", "week >= 7"),
    ("cereals_perten", "sample_id", GRAIN, "year", "year <= 2008", "year > 2008"),
    ("cereals_perten", "sample_id", GRAIN, "year", "year >= 2007", "year < 2007"),
]


def study(name, group, targets, batch, training, test):
    """Scans are given one at a time, so that the file as a whole tells nothing."""
    spectra, table = read(name)
    known, later = (spectra[table.eval(query).to_numpy()] for query in (training, test))
    lab = truth(later, targets)
    row = {"case": f"{name}: {test}"}
    for label, column in (("without", "none"), ("with", batch)):
        model = nutrispec.train(known, targets=targets, group=group, batch=column)
        answer = disclose(model.assess(later.values))
        given = np.isfinite(answer["value"] + lab)
        row[f"coverage {label}"] = ((answer["low"] <= lab) & (lab <= answer["high"]))[given].mean()
        row[f"given {label}"] = given.mean()
    scores = model.validation.held_out
    return row | {"batch RMSE over plain": np.mean([one.batch_rmse / one.rmse for one in scores])}


if __name__ == "__main__":
    print(pd.DataFrame([study(*case) for case in CASES]).round(2).to_string(index=False))
