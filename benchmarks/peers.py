"""Speed against scikit-learn with chemotools, and against plain ikpls, as ratios in one run.

python benchmarks/peers.py [train] [pls] [predict]
"""

import statistics
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from chemotools.derivative import SavitzkyGolay
from chemotools.scatter import StandardNormalVariate
from data import DATA
from ikpls.numpy import PLS
from scipy.signal import savgol_filter
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import Pipeline
from suite_sets import load, truth
from timing import PROCESSOR_TIME, run_command, run_python, seconds

import nutrispec

SETS = ("tecator", "milk_leuven")


def derivatives(bands: int) -> list[tuple[int, int]]:
    return [(order, max(5, int(share * bands) | 1)) for order in (1, 2) for share in (0.02, 0.05, 0.1)]


def grid_search(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> list[Pipeline]:
    """14 preprocessings x 20 components for each target, by grouped 5-fold CV, on all cores."""
    grid = {
        "snv": ["passthrough", StandardNormalVariate()],
        "filter": [
            "passthrough",
            *(SavitzkyGolay(window, 2, order) for order, window in derivatives(x.shape[1])),
        ],
        "pls__n_components": range(1, 21),
    }
    pipeline = Pipeline(
        [("snv", "passthrough"), ("filter", "passthrough"), ("pls", PLSRegression(scale=False))]
    )
    jobs = 1 if PROCESSOR_TIME else -1
    search = GridSearchCV(pipeline, grid, cv=GroupKFold(5), scoring="neg_mean_squared_error", n_jobs=jobs)
    return [search.fit(x, column, groups=groups).best_estimator_ for column in y.T]


def plain_ikpls(x: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """The search of `--method pls`, written plainly: no intervals, guards or screening."""
    snv = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    views = [x, snv] + [
        savgol_filter(v, w, 2, order) for v in (x, snv) for order, w in derivatives(x.shape[1])
    ]
    for column in y.T:
        errors = np.zeros((len(views), 30))
        for v, view in enumerate(views):
            for train, test in GroupKFold(5).split(x, groups=groups):
                model = PLS(scale_X=False, scale_Y=False).fit(view[train], column[train], 30)
                errors[v] += ((model.predict(view[test])[:, :, 0] - column[test]) ** 2).sum(axis=1)
        v, components = np.unravel_index(errors.argmin(), errors.shape)
        PLS(scale_X=False, scale_Y=False).fit(views[v], column, components + 1)


def show(what: str, ours: float, peer: float) -> None:
    print(f"{what:<44} ours {ours:9.4g} s   peer {peer:9.4g} s   {peer / ours:5.1f}x", flush=True)


def in_turns(
    ours: Callable[[], object], peer: Callable[[], object], turns: int, calls: int = 1
) -> np.ndarray:
    """The two median times. Taking turns gives both the same state of the machine."""
    return np.median([(seconds(ours, calls), seconds(peer, calls)) for _ in range(turns)], axis=0)


def training(name: str, against_grid: bool) -> None:
    spectra, choices = load(name)
    problem = spectra.values, truth(spectra, choices["targets"]), spectra.column(choices["group"])
    if not against_grid:
        train = partial(nutrispec.train, spectra, method="pls", **choices)
        show(f"train pls, {name}", *in_turns(train, lambda: plain_ikpls(*problem), 3))
        if train().validation.batch:
            unbatched = partial(train, batch="none")
            show(f"train pls, {name}, no batches", *in_turns(unbatched, lambda: plain_ikpls(*problem), 3))
        return
    peer = seconds(lambda: grid_search(*problem))
    show(f"train auto, {name}, Python", seconds(lambda: nutrispec.train(spectra, **choices), 3), peer)
    with tempfile.TemporaryDirectory() as folder:
        arguments = ("train", DATA / "nir" / f"{name}.csv", "--group", choices["group"], "-o")
        command = statistics.median(run_command(*arguments, f"{folder}/m{run}").seconds for run in range(9))
    show(f"train auto, {name}, command with report", command, peer)


def prediction(folder: Path) -> None:
    spectra, choices = load("tecator")
    steps = [("snv", StandardNormalVariate()), ("filter", SavitzkyGolay(11, 2, 2))]
    columns = truth(spectra, choices["targets"]).T
    pipelines = [Pipeline([*steps, ("pls", PLSRegression(15))]).fit(spectra.values, y) for y in columns]
    model, scan = nutrispec.train(spectra, **choices), spectra[:1]
    row = pd.DataFrame(scan.values, columns=scan.axis)

    def peer() -> list[np.ndarray]:
        return [pipeline.predict(scan.values) for pipeline in pipelines]

    show("one scan, model loaded", *in_turns(lambda: model.predict(scan), peer, 20, 50))
    show("one scan, given as a DataFrame", *in_turns(lambda: model.predict(row), peer, 20, 50))

    model.save(folder / "model.nsm")
    joblib.dump(pipelines, folder / "peer.joblib")
    np.savetxt(folder / "scan.csv", [scan.axis, scan.values[0]], delimiter=",", fmt="%.7g")
    script = (
        "import sys, joblib, pandas; x = pandas.read_csv(sys.argv[2]).to_numpy(); "
        "print([p.predict(x) for p in joblib.load(sys.argv[1])])"
    )
    runs = [
        (
            run_command("predict", folder / "model.nsm", folder / "scan.csv").seconds,
            run_python("-c", script, folder / "peer.joblib", folder / "scan.csv").seconds,
        )
        for _ in range(7)
    ]
    show("process start to first prediction", *map(statistics.median, zip(*runs, strict=True)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = sys.argv[1:] or ["predict", "pls", "train"]
    if "predict" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            prediction(Path(scratch))
    for part in ("pls", "train"):
        for set_name in SETS if part in parts else ():
            training(set_name, against_grid=part == "train")
