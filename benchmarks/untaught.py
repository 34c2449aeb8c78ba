"""How image models treat foods that they were not taught, for docs/benchmarks/images.md.

`python benchmarks/untaught.py [dishes] [grocery] [ecustfd] [--method NAME] [--splits N] [--no-labels]`
"""

import argparse

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.readers.images.manifest import read_captures


def dishes(splits):
    """Four of eight dishes are taught, from 14 photos each."""
    captures = read_captures(DATA / "photos" / "dishes")
    labels = captures.column("label")
    for seed in range(splits):
        random = np.random.default_rng(seed)
        taught = random.permutation(np.unique(labels))[:4]
        rows = [random.permutation(np.flatnonzero(labels == label))[:14] for label in taught]
        training = np.isin(np.arange(len(captures)), rows)
        known = np.isin(labels, taught)
        yield captures[training], captures[known & ~training], captures[~known]


def grocery(splits):
    """Every ninth of 81 classes is left out, starting from the first, the second and so on."""
    captures = read_captures(DATA / "photos" / "grocery")
    numbers = np.unique(captures.column("label"), return_inverse=True)[1]
    for start in range(min(splits, 9)):
        yield given_split(captures, numbers % 9 == start)


def ecustfd(splits):
    """Every third food is left out. Each object has two views from the side and two from above."""
    captures = read_captures(DATA / "photos" / "ecustfd")
    captures = captures[captures.table.groupby(["group", "view"]).head(2).index.to_numpy()]
    objects = captures.table.query("split == 'train'").groupby("label").group.nunique()
    captures = captures[np.isin(captures.column("label"), objects.index[objects > 1])]
    numbers = np.unique(captures.column("label"), return_inverse=True)[1]
    for start in range(min(splits, 3)):
        yield given_split(captures, numbers % 3 == start)


def given_split(captures, untaught):
    tested = captures.column("split") == "test"
    return captures[~tested & ~untaught], captures[tested & ~untaught], captures[tested & untaught]


def train(training, method, labelled):
    """Without labels, the model learns a made-up quantity that differs from food to food."""
    if labelled:
        return nutrispec.train(training, method=method, label="label")
    numbers = np.unique(training.column("label"), return_inverse=True)[1]
    training.table["amount"] = (10 + numbers).astype(str)
    return nutrispec.train(training, method=method, targets=["amount"])


if __name__ == "__main__":
    sets = {part.__name__: part for part in (dishes, grocery, ecustfd)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--method", default="auto")
    parser.add_argument("--splits", type=int, default=20)
    parser.add_argument("--no-labels", action="store_true")
    chosen = parser.parse_args()
    for name in chosen.sets:
        rows = []
        for training, own, untaught in sets[name](chosen.splits):
            model = train(training, chosen.method, not chosen.no_labels)
            accepted = [model.predict(photos).accepted.mean() for photos in (own, untaught)]
            rows.append({"own accepted": accepted[0], "untaught refused": 1 - accepted[1]})
        table = 100 * pd.DataFrame(rows)
        print(
            name, pd.concat([table, table.agg(["mean", "min"])]).round(1).T.to_string(), sep="\n", flush=True
        )
