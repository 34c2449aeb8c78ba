"""Transfer between instruments, and the choice of samples for the lab.

Each draw splits the samples anew: some to train, 15 to transfer, and the rest to test. The yardstick is a model
trained on the same training samples as scanned by the new instrument. `python benchmarks/transfer.py corn` runs
one part: corn, wheat or suggest.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
from chemotools.adaptation import PiecewiseDirectStandardization
from data import DATA

import nutrispec
from nutrispec.samples.targets import lab_values
from nutrispec.workflows.maintain.suggest import suggest
from nutrispec.workflows.maintain.transfer import transfer

TRANSFERRED, FIRST_SEED = 15, 100
PDS = {"window_length": 2, "n_components": 1, "scale": False}  # the best of six tried on corn


def scans(name, instrument):
    spectra = nutrispec.read(DATA / "nir" / f"{name}.csv")
    spectra = spectra[spectra.column("instrument") == instrument]
    return spectra[np.argsort(spectra.ids)]


def unlabelled(spectra):
    return replace(spectra, table=spectra.table[[]])


def score(model, test, truth):
    """Over all test scans, rejected ones included."""
    result = model.judge(test)[0]
    covered = (result.low <= truth) & (truth <= result.high)
    rmse = np.sqrt(((result.value - truth) ** 2).mean(axis=0))
    return rmse, {"coverage": covered.mean(), "accepted": (result.verdict == 0).mean()}


def study(name, first, others, tested, draws):
    old = scans(name, first)
    news, rows = {other: scans(name, other) for other in others}, []
    for draw in range(draws):
        order = np.random.default_rng(FIRST_SEED + draw).permutation(len(old))
        test, fresh, train = np.split(order, [tested, tested + TRANSFERRED])
        known, model = train[:TRANSFERRED], nutrispec.train(old[train])
        for other, new in news.items():
            truth = lab_values(new, model.panel)[test]
            pds = PiecewiseDirectStandardization(**PDS).fit(new.values[fresh], X_source=old.values[fresh])
            routes = {
                "trained on the new instrument": nutrispec.train(new[train]),
                "no transfer": model,
                "lab values, new samples": transfer(model, new[fresh]),
                "the same with --unseen": transfer(model, new[fresh], unseen=True),
                "lab values, training samples": transfer(model, new[known]),
                "--source, new samples": transfer(model, unlabelled(new[fresh]), source=old[fresh]),
                "--source, training samples": transfer(model, unlabelled(new[known]), source=old[known]),
            }
            results = {route: score(one, new[test], truth) for route, one in routes.items()}
            results["chemotools PDS"] = score(
                model, replace(new[test], values=pds.transform(new.values[test])), truth
            )
            for route, (rmse, shares) in results.items():
                ratio = rmse / results["trained on the new instrument"][0]
                wrong = (routes.get(route, model).judge(old[test])[0].verdict == 0).mean()
                by_target = dict(zip(model.panel.names, ratio, strict=True))
                rows.append(
                    {"to": other, "route": route, "ratio": ratio.mean(), **shares, "old_accepted": wrong}
                    | by_target
                )
    print(f"\n{name}, from {first}: {len(train)} to train, {len(test)} to test, {draws} draws")
    print(pd.DataFrame(rows).groupby(["to", "route"], sort=False).mean().round(3).to_string(), flush=True)


def suggestions(spectra, name, count=25, draws=8):
    """Test RMSE with suggested samples, over that with random ones: for a first model, and then 15 more."""
    ratios = []
    for draw in range(draws):
        pool, test = np.array_split(np.random.default_rng(FIRST_SEED + draw).permutation(len(spectra)), 2)
        pool, test = spectra[pool], spectra[test]
        start, rest = nutrispec.train(pool[:count]), pool[count:]
        first = np.isin(pool.ids, suggest(pool, count=count).id)
        more = np.r_[np.ones(count, bool), np.isin(rest.ids, suggest(rest, count=15, model=start).id)]
        models = [
            nutrispec.train(pool[first]),
            start,
            nutrispec.train(pool[more]),
            nutrispec.train(pool[: count + 15]),
        ]
        errors = [score(model, test, lab_values(test, start.panel))[0] for model in models]
        ratios.append(np.log([errors[0] / errors[1], errors[2] / errors[3]]).mean(axis=1))
    first_ratio, more_ratio = np.exp(np.mean(ratios, axis=0))
    print(
        f"{name}: first {count} samples {first_ratio:.2f}, 15 more with --model {more_ratio:.2f}", flush=True
    )


if __name__ == "__main__":
    parts = sys.argv[1:] or ["corn", "wheat", "suggest"]
    if "corn" in parts:
        study("corn", "m5", ["mp5", "mp6"], tested=20, draws=20)
    if "wheat" in parts:
        study("wheat_idrc2016_a", "A2", ["A_test"], tested=100, draws=10)
        study("wheat_idrc2016_b", "B2", ["B_test"], tested=100, draws=10)
    if "suggest" in parts:
        tecator = nutrispec.read(DATA / "nir" / "tecator.csv")
        suggestions(tecator[np.unique(tecator.column("spectrum_group"), return_index=True)[1]], "tecator")
        for name in ("cereals_perten", "wheat_kernels"):
            suggestions(nutrispec.read(DATA / "nir" / f"{name}.csv"), name)
