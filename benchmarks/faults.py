"""Faults put into every test scan: how many are accepted with a large error?

python benchmarks/faults.py [SET...]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from data import DATA
from suite_sets import load, splits, truth

import nutrispec


def faults(x: np.ndarray, other: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each kind of fault, in absorbance scans. `other` holds scans of another material."""
    random, bands, size = np.random.default_rng(0), np.arange(x.shape[1]), x.std()
    yield "reflectance", 10**-x
    for shift in (1, 3, 10):
        yield f"shift {shift}", x[:, np.clip(bands - shift, 0, None)]
        yield f"shift -{shift}", x[:, np.clip(bands + shift, None, bands[-1])]
    for share in (0.05, 0.2, 0.5):
        yield f"saturated {share:.0%}", np.minimum(x, np.quantile(x, 1 - share, axis=1, keepdims=True))
    for share in (0.01, 0.05, 0.2):
        yield f"step {share:.0%}", x + share * size * (bands >= len(bands) // 2)
        yield f"noise {share:.0%}", x + share * size * random.normal(size=x.shape)
        light = 10**-x
        yield f"stray light {share:.0%}", -np.log10(light + share * light.mean(axis=1, keepdims=True))
        yield f"stray light {share:.0%} of peak", -np.log10(light + share * light.max(axis=1, keepdims=True))
        yield f"stray light {share:.0%} of white", -np.log10((light + share) / (1 + share))
        yield f"tilt {share:.0%}", x + share * size * np.linspace(-1, 1, len(bands))
        yield f"gain {share:.0%}", x * (1 + share)
        yield f"ripple {share:.0%}", x + share * size * np.sin(bands * 2 * np.pi * 8 / len(bands))
        yield (
            f"spike {share:.0%}",
            x + 10 * share * size * (bands == random.integers(len(bands), size=(len(x), 1))),
        )
    yield "flat", np.broadcast_to(x.mean(axis=1, keepdims=True), x.shape).copy()
    picks = np.linspace(0, other.shape[1] - 1, len(bands)).astype(int)
    yield "another material", other[np.arange(len(x)) % len(other)][:, picks]


def confidently_wrong(name: str) -> pd.Series:
    """Percent of scans accepted with an error over 3x the clean RMSE in any target, beyond the clean share."""
    spectra, choices = load(name)
    other = load("tecator" if name == "wheat_kernels" else "wheat_kernels")[0].values
    errors, accepted = {}, {}
    for training, test in splits(spectra):
        model = nutrispec.train(training, **choices)
        for kind, values in [("clean", test.values), *faults(test.values, other)]:
            result, _ = model.judge(replace(test, values=values))
            errors.setdefault(kind, []).append(result.value - truth(test, choices["targets"]))
            accepted.setdefault(kind, []).append(result.verdict == 0)
    limit = 3 * np.sqrt(np.mean(np.vstack(errors["clean"]) ** 2, axis=0))
    wrong = {
        k: np.mean((np.abs(np.vstack(e)) > limit).any(axis=1) & np.hstack(accepted[k]))
        for k, e in errors.items()
    }
    shares = pd.Series(wrong)
    return 100 * (shares.drop("clean") - shares["clean"]).clip(lower=0)


def corrupt_scan() -> None:
    """The real corrupt scan of wheat_idrc2016_a: predicted, and among the training rows."""
    spectra = nutrispec.read(DATA / "nir" / "wheat_idrc2016_a.csv")
    corrupt = (spectra.ids == "20140190") & (spectra.column("instrument") == "A2")
    folds = pd.factorize(spectra.ids)[0] % 5
    folds[spectra.ids == "20140190"] = -1
    rmse = {}
    for label, usable in (("with it", np.ones(len(spectra), bool)), ("without", ~corrupt)):
        errors = []
        for fold in range(5):
            model, test = nutrispec.train(spectra[usable & (folds != fold)]), spectra[folds == fold]
            errors.append(model.judge(test)[0].value - truth(test, ["protein_pct"]))
        rmse[label] = np.sqrt(np.mean(np.vstack(errors) ** 2))
        print(
            f"trained {label}: RMSE {rmse[label]:.4f}; the scan: {model.predict(spectra[corrupt]).reason[0]}"
        )
    print(f"cost of the corrupt scan: {rmse['with it'] / rmse['without'] - 1:+.1%}")


if __name__ == "__main__":
    names = sys.argv[1:] or ["tecator", "milk_leuven", "cereals_perten"]
    print(pd.DataFrame({name: confidently_wrong(name) for name in names}).round(1).to_string())
    if not sys.argv[1:]:
        corrupt_scan()
