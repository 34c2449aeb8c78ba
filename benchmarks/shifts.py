"""Intervals after real changes of food, season, instrument and range.

python benchmarks/shifts.py [METHOD] [--further] [--search]

`--further` runs the changes in further_shifts.csv, in place of those that come with the data. `--search` chooses
the widening's constants for each data set on all the others, and reports the figures that this gives.
"""

import itertools
import sys
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from data import DATA
from suite_sets import SETS, load, splits, truth

import nutrispec
from nutrispec.trust import scan_shift
from nutrispec.trust.disclosure import disclose
from nutrispec.trust.verdict import Widened

LISTS = {"given": DATA / "nir" / "shifts.csv", "further": Path(__file__).with_name("further_shifts.csv")}
ONSETS = (0.95, 1.15, 1.35, 1.55)
FACTORS = (1.9, 2.2, 2.5, 2.8)
MOST_WIDTH = 1.1  # of clean intervals, over those with no widening


@dataclass(frozen=True)
class Case:
    name: str
    set: str
    model: nutrispec.Model
    test: nutrispec.Spectra
    truth: np.ndarray
    range: np.ndarray  # of the training lab values


@cache
def read(name):
    path = DATA / "nir" / f"{name}.csv"
    return nutrispec.read(path), pd.read_csv(path)


def make_case(name, data_set, training, test, targets, group, method):
    """Training sees only the group, the targets and the spectra."""
    training = replace(training, table=training.table[[group, *targets]])
    model = nutrispec.train(training, targets=targets, group=group, method=method)
    known = truth(training, targets)
    return Case(name, data_set, model, test, truth(test, targets), np.nanmax(known, 0) - np.nanmin(known, 0))


def changes(which, method):
    for row in pd.read_csv(LISTS[which]).itertuples():
        spectra, table = read(row.set)
        training, test = (spectra[table.eval(query).to_numpy()] for query in (row.train, row.test))
        yield make_case(row.case, row.set, training, test, row.targets.split(), row.group, method)


def clean_folds(method):
    for name in SETS:
        spectra, choices = load(name)
        if len(folds := list(splits(spectra))) == 5:
            for training, test in folds:
                yield make_case(name, name, training, test, choices["targets"], choices["group"], method)


def measures(case, alone):
    """Shares of the lab values. `alone` gives the scans one at a time."""
    found = case.model.assess(case.test.values) if alone else case.model.judge(case.test)[0]
    answer = disclose(found)
    known = np.isfinite(case.truth)
    given = np.isfinite(answer["value"])
    holds = (found.low <= case.truth) & (case.truth <= found.high)
    ordinary = case.model.panel.clip(found.value + found.ordinary) - case.model.panel.clip(
        found.value - found.ordinary
    )
    return {
        "silent": (given & ~holds)[known].mean(),
        "useful": (given & holds & (found.high - found.low < case.range))[known].mean(),
        "coverage": holds[known].mean(),
        "refused": 1 - answer["accepted"].mean(),
        "width": np.mean((found.high - found.low).mean(axis=0) / ordinary.mean(axis=0)),
        "file": float(found.widened[0] == Widened.FILE),
    }


def report(cases):
    table = pd.DataFrame(
        [
            measures(case, False) | {f"alone_{k}": v for k, v in measures(case, True).items()}
            for case in cases
        ],
        index=[case.name for case in cases],
    )
    print(table[["silent", "useful", "refused", "file", "alone_silent", "alone_useful"]].round(2).to_string())
    for label, prefix in (("as files", ""), ("one at a time", "alone_")):
        silent, useful = table[f"{prefix}silent"], table[f"{prefix}useful"]
        print(
            f"{label}: silent misses {silent.mean():.1%}, worst {silent.max():.0%}; useful {useful.mean():.1%}"
        )


def false_alarms(cases, draws=20):
    """Clean files of whole samples, drawn from each test fold, that are taken for shifted."""
    random = np.random.default_rng(0)
    rows = []
    for case, size in itertools.product(cases, (10, 20, 50, 100, 300)):
        samples = pd.factorize(case.test.column(load(case.set)[1]["group"]))[0]
        for _ in range(draws if size < len(samples) else int(size < 3 * len(samples))):
            rows_drawn = np.argsort(random.permutation(samples.max() + 1)[samples], kind="stable")[:size]
            found = case.model.judge(case.test[rows_drawn])[0]
            rows.append((case.set, size, found.widened[0] == Widened.FILE))
    table = pd.DataFrame(rows, columns=["set", "scans", "alarm"]).pivot_table("alarm", "set", "scans")
    print(table.round(2).to_string(), f"\nclean files taken for shifted: {table.mean(axis=1).mean():.1%}")


def with_constants(case, onset, factor):
    widening = case.model.trust.widening
    step = (scan_shift.ONSET - onset) / scan_shift.RAMP
    widening = replace(
        widening,
        scan=replace(widening.scan, offset=widening.scan.offset + step),
        file=replace(widening.file, usual_level=widening.file.usual_level + step),
        factors=np.full_like(widening.factors, factor),
    )
    return replace(case, model=replace(case.model, trust=replace(case.model.trust, widening=widening)))


def search(lists, clean):
    """For each data set, the constants with the fewest silent misses on the other sets, within MOST_WIDTH."""
    rows = []
    for onset, factor in itertools.product(ONSETS, FACTORS):
        for which, cases in (lists | {"clean": clean}).items():
            for case, alone in itertools.product(cases, (False, True)):
                about = {
                    "constants": (onset, factor),
                    "list": which,
                    "alone": alone,
                    "set": case.set.split("_")[0],
                }
                rows.append(about | measures(with_constants(case, onset, factor), alone))
    table = pd.DataFrame(rows)
    held_out = []
    for name in table.set.unique():
        others = table[table.set != name]
        width = others[(others.list == "clean") & others.alone].groupby("constants").width.mean()
        changed = others[others.list != "clean"].groupby("constants")
        loss = 3 * changed.silent.mean() - changed.useful.mean()  # a silent miss is worse than no answer
        chosen = loss[width <= MOST_WIDTH].idxmin()
        print(f"without {name}: onset and factor {chosen}")
        held_out.append(table[(table.set == name) & (table.constants == chosen)])
    figures = pd.concat(held_out).groupby(["list", "alone"])
    print(
        figures[["silent", "useful", "coverage", "width"]].mean().assign(worst=figures.silent.max()).round(3)
    )


if __name__ == "__main__":
    method = next((word for word in sys.argv[1:] if not word.startswith("--")), "auto")
    if "--search" in sys.argv:
        search({which: list(changes(which, method)) for which in LISTS}, list(clean_folds(method)))
    elif "--further" in sys.argv:
        report(list(changes("further", method)))
    else:
        report(list(changes("given", method)))
        clean = list(clean_folds(method))
        table = (
            pd.DataFrame([measures(case, False) for case in clean])
            .groupby([case.set for case in clean])
            .mean()
        )
        print(table[["coverage", "refused", "width", "file"]].round(3), table.mean().round(3), sep="\n")
        false_alarms(clean)
