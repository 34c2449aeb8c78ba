"""Classes from spectra: wrong labels, confidence, "none of these", changes of instrument, and training time.

python benchmarks/classes.py [METHOD [PART...]]

The parts are suite, others, oregano, untaught, more_untaught, instruments, drift and speed.
"""

import sys
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, permutations

import numpy as np
import pandas as pd
from data import DATA
from scipy.interpolate import CubicSpline
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold

import nutrispec
from nutrispec.numerics.folds import group_folds
from nutrispec.spectral.preprocessing import VIEWS, with_snv

SUITE = pd.read_csv(DATA / "classes" / "suite.csv").set_index("set")
BANDS = r"^[\d.]+$"
DRIFTED = ["meat_species", "mayonnaise", "chickpea_scio"]
DRIFTS_NM = [0, 0.1, 0.2, 0.5, 1, 2]
FOLDS = list("ABCDE")
MOST_COMPONENTS = 40  # of the PLS-DA that the suite is scored against

# The set, its column of classes, and a query for its rows.
OTHERS = [
    ("cereals_icrisat", "food", ""),
    ("cereals_perten", "food", ""),
    ("cereals_perten", "country", "country == country"),
    ("forages", "food", ""),
    ("rice_kernel_powder", "form", ""),
    ("cheese_scio", "milk_type", "milk_type != 'Goat'"),  # there is one sample of goat's cheese
    ("milk_leuven", "cow", "week <= 3"),
]
FEW = [("meat_species", 3), ("meat_species", 8), ("chickpea_scio", 3), ("chickpea_scio", 8)]
UNTAUGHT = [
    ("classes/meat_species", "label"),
    ("nir/cereals_icrisat", "food"),
]
MORE_UNTAUGHT = [
    ("classes/mayonnaise", "label"),
    ("classes/mir_olive_oil", "label"),
    ("nir/cereals_perten", "food"),
    ("nir/forages", "food"),
]
# The same samples on several instruments. The classes are the halves of a lab value.
INSTRUMENTS = [
    ("corn", "protein_pct"),
    ("corn", "oil_pct"),
    ("corn", "water_pct"),
    ("wheat_idrc2016_a", "protein_pct"),
    ("wheat_idrc2016_b", "protein_pct"),
]


def load(name: str, label: str = "label", query: str = "") -> pd.DataFrame:
    """`label`, `group`, `fold` and the spectra. Classes of under three samples are left out."""
    table = pd.read_csv(DATA / f"{name}.csv")
    table = table.query(query) if query else table
    groups = table.get("group", table.sample_id)
    known = pd.DataFrame({"label": table[label].astype(str), "group": groups, "fold": table.get("fold")})
    table = known.join(table.filter(regex=BANDS))
    table = table[table.groupby("label").group.transform("nunique") >= 3]
    return table if name.startswith("classes") else with_folds(table)


def with_folds(table: pd.DataFrame) -> pd.DataFrame:
    numbers = group_folds(table.group.to_numpy(), len(FOLDS), 0, pd.factorize(table.label)[0])
    return table.assign(fold=np.array(FOLDS)[numbers])


def splits(table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for fold in sorted(set(table.fold) - {"train"}):
        yield table[table.fold != fold], table[table.fold == fold]


def train(table: pd.DataFrame, method: str) -> nutrispec.Model:
    return nutrispec.train(table, label="label", group="group", method=method, x_unit="nm")


def answers(model: nutrispec.Model, table: pd.DataFrame) -> pd.DataFrame:
    found = model.predict(table, show_rejected=True, x_unit="nm")
    return found.assign(truth=table.label.to_numpy(), wrong=found.label != table.label.to_numpy())


def cross_validated(table: pd.DataFrame, method: str) -> pd.DataFrame:
    return pd.concat([answers(train(training, method), test) for training, test in splits(table)])


def figures(found: pd.DataFrame) -> dict:
    accepted = found[found.accepted]
    return {
        "classes": found.truth.nunique(),
        "tested": len(found),
        "wrong": found.wrong.sum(),
        "accepted": found.accepted.mean(),
        "least_accepted_class": found.groupby("truth").accepted.mean().min(),
        "error_accepted": accepted.wrong.mean(),
        "stated_error": 1 - accepted.confidence.mean(),
    }


def suite(method: str) -> pd.DataFrame:
    found = {name: cross_validated(load(f"classes/{name}"), method) for name in SUITE.index}
    table = pd.DataFrame([figures(one) for one in found.values()], SUITE.index)
    table.loc["all"] = figures(pd.concat(found.values()))
    table["plsda_wrong"] = (SUITE.plsda_error * SUITE.tested).round()
    table.loc["all", "plsda_wrong"] = table.plsda_wrong.sum()
    return table.assign(ratio=table.wrong / table.plsda_wrong)


def others(method: str) -> pd.DataFrame:
    """Labels of the sets for quantities, and the suite's sets with a few samples a class."""
    found = {
        f"{name}, {label}": cross_validated(load(f"nir/{name}", label, query), method)
        for name, label, query in OTHERS
    }
    for name, count in FEW:
        table = load(f"classes/{name}")
        parts = []
        for seed in range(5):
            training = table.groupby("label").sample(count, random_state=seed)
            parts.append(answers(train(training, method), table.drop(training.index)))
        found[f"{name}, {count} a class"] = pd.concat(parts)
    return pd.DataFrame([figures(one) for one in found.values()], list(found))


def oregano(method: str) -> pd.DataFrame:
    training, test = next(splits(load("classes/oregano")))
    return answers(train(training, method), test).groupby("truth").accepted.agg(["size", "sum"])


def untaught(method: str, sets: list[tuple[str, str]] = UNTAUGHT) -> pd.DataFrame:
    """Each class in turn is left out of training, and its scans are predicted among those of the others."""
    rows = []
    for name, label in sets:
        table = load(name, label)
        for left_out, strangers in table.groupby("label"):
            found = pd.concat(
                answers(train(training, method), pd.concat([test, strangers]))
                for training, test in splits(table.drop(strangers.index))
            )
            own = found.truth != left_out
            rows.append((name, left_out, found.accepted[own].mean(), 1 - found.accepted[~own].mean()))
    table = pd.DataFrame(rows, columns=["set", "untaught", "own_accepted", "refused"])
    print(table.round(3).to_string(index=False))
    return table.groupby("set", sort=False)[["own_accepted", "refused"]].mean()


def more_untaught(method: str) -> pd.DataFrame:
    return untaught(method, MORE_UNTAUGHT)


def instruments(method: str) -> pd.DataFrame:
    """Trained on one instrument, and tested on other samples: on that instrument, and on each other one."""
    rows = {}
    for name, column in INSTRUMENTS:
        source = pd.read_csv(DATA / "nir" / f"{name}.csv")
        table = (
            source.filter(regex=BANDS)
            .copy()
            .assign(
                label=np.where(source[column] > source[column].median(), "high", "low"),
                group=source.sample_id,
                fold=source.sample_id.map(
                    dict(zip(source.sample_id.unique(), FOLDS * len(source), strict=False))
                ),
            )
        )
        same, other = [], []
        for training, test in splits(table):
            models = {
                old: train(rows, method) for old, rows in training.groupby(source.instrument[training.index])
            }
            scans = dict(list(test.groupby(source.instrument[test.index])))
            same += [answers(models[old], scans[old]) for old in models]
            other += [answers(models[old], scans[new]) for old, new in permutations(models, 2)]
        for kind, parts in (("same", same), ("other", other)):
            rows[f"{name}, {column}, {kind}"] = harm(pd.concat(parts))
    return pd.DataFrame(rows).T


def drift(method: str) -> pd.DataFrame:
    """Simulated: the test scans' wavelengths are moved, by amounts that run from unseen to plain."""
    found = defaultdict(list)
    for name in DRIFTED:
        for training, test in islice(splits(load(f"classes/{name}")), 2):
            model = train(training, method)
            bands = test.filter(regex=BANDS)
            axis = bands.columns.astype(float)
            for nm in DRIFTS_NM:
                moved = pd.DataFrame(CubicSpline(axis, bands, axis=1)(axis + nm), test.index, bands.columns)
                found[f"{name}, {nm:g} nm"].append(answers(model, test[["label"]].join(moved)))
    return pd.DataFrame({case: harm(pd.concat(parts)) for case, parts in found.items()}).T


def harm(found: pd.DataFrame) -> dict:
    """Shares of all the rows."""
    return {
        "tested": len(found),
        "wrong": found.wrong.mean(),
        "accepted": found.accepted.mean(),
        "wrong_and_accepted": (found.wrong & found.accepted).mean(),
        "and_over_90": (found.wrong & found.accepted & (found.confidence > 0.9)).mean(),
    }


def plsda_search(table: pd.DataFrame) -> None:
    """scikit-learn's PLS-DA over 14 preprocessings and 5 folds. One fit gives every count of components."""
    both = with_snv(table.filter(regex=BANDS).to_numpy())
    bands = both.shape[1] // 2
    labels = pd.factorize(table.label)[0]
    y = np.eye(labels.max() + 1)[labels]
    views = []
    wrong = np.zeros((len(VIEWS), MOST_COMPONENTS))
    for view, own in zip(VIEWS, wrong, strict=True):
        x = both[:, view.half(bands)]
        if view.derivative:
            x = savgol_filter(x, max(int(view.width * bands) | 1, 5), 2, view.derivative)
        views.append(x)
        for rows, test in GroupKFold(5).split(x, groups=table.group):
            model = PLSRegression(MOST_COMPONENTS, scale=False).fit(x[rows], y[rows])
            scores = y[rows].mean(axis=0) + np.cumsum(
                model.transform(x[test])[:, None] * model.y_loadings_, 2
            ).T.swapaxes(1, 2)
            own += (scores.argmax(axis=2) != labels[test]).sum(axis=1)
    view, count = np.unravel_index(wrong.argmin(), wrong.shape)
    PLSRegression(count + 1, scale=False).fit(views[view], y)


def speed(method: str) -> pd.DataFrame:
    """Processor seconds for one fold's training rows."""
    rows = []
    train(load("classes/grapes"), method)  # so that no import is timed
    for name in SUITE.index:
        training = next(splits(load(f"classes/{name}")))[0]
        start = time.process_time()
        train(training, method)
        middle = time.process_time()
        with warnings.catch_warnings(action="ignore"):  # NIPALS does not always converge
            plsda_search(training)
        rows.append((middle - start, time.process_time() - middle))
    table = pd.DataFrame(rows, SUITE.index, ["nutrispec_s", "scikit_learn_s"])
    table.loc["all"] = table.sum()
    return table.assign(times_faster=table.scikit_learn_s / table.nutrispec_s)


PARTS = {
    part.__name__: part
    for part in (suite, others, oregano, untaught, more_untaught, instruments, drift, speed)
}

if __name__ == "__main__":
    for part in sys.argv[2:] or PARTS:
        result = PARTS[part](sys.argv[1] if sys.argv[1:] else "auto")
        print(f"{part}\n{result.round(3).to_string()}\n", flush=True)
