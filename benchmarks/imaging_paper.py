"""The figures in docs/benchmarks/imaging-paper.md: `python benchmarks/imaging_paper.py [PART ...]`."""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from data import DATA

import nutrispec
from nutrispec.cli.printing import show
from nutrispec.imaging.correction.registration import largest_move, warped
from nutrispec.imaging.encoder.frozen import SIGLIP
from nutrispec.model.band_alignment import align_bands
from nutrispec.numerics.metrics import share
from nutrispec.numerics.rows import even_sample
from nutrispec.readers.images.manifest import read_captures
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture
from nutrispec.workflows.evaluation.comparison import paired_difference

CUBE_WIDTH = 43  # pixels


def ecustfd(views):
    """So many evenly spaced views of each object, of the foods that have four objects or more."""
    captures = nutrispec.read(DATA / "photos" / "ecustfd" / "manifest.csv")
    rows = pd.DataFrame({name: captures.column(name) for name in ("label", "group")})
    common = rows[rows.groupby("label")["group"].transform("nunique") >= 4]
    spaced = [
        own.index[np.linspace(0, len(own) - 1, views).astype(int)] for _, own in common.groupby("group")
    ]
    return captures[np.unique(np.concatenate(spaced))]


def vgg16():
    """A small run, for a processor."""
    captures = ecustfd(views=6)
    print(pd.Series(captures.column("split")).value_counts(), len(set(captures.column("label"))), "foods")
    for method in ("vgg16", "cnn"):
        found = nutrispec.evaluate(
            captures,
            method=method,
            label="label",
            targets="mass_g",
            fold_column="split",
            options={"size": 32, "epochs": 15, "members": 2},
        )
        show(found.scores.filter(["method", "target", "n", "accuracy", "rmse", "mape", "coverage"]))
        print(found.seconds, flush=True)


def wi_hsnn():
    """Against the heads of `encoder`, on each of its two encoders."""
    captures = ecustfd(views=3)
    print(pd.Series(captures.column("split")).value_counts())
    for method, options in (("wi-hsnn", {}), ("encoder", {}), ("encoder", {"encoder": SIGLIP})):
        found = nutrispec.evaluate(
            captures, method=method, label="label", targets="mass_g", fold_column="split", options=options
        )
        print(options)
        show(found.scores.filter(["method", "target", "accuracy", "rmse", "mape", "coverage", "acceptance"]))


def rgb_only():
    """A translator from outdoor scenes, on food photos that have no bands."""
    scenes = DATA / "multispectral" / "epfl_scene9" / "manifest.csv"
    translator = nutrispec.train_bands(scenes, holdout=False, options={"size": 32}).translator
    found = nutrispec.evaluate(
        ecustfd(views=6),
        method="cnn",
        label="label",
        fold_column="split",
        translator=translator,
        repeats=5,
        options={"size": 32, "members": 2},
    )
    show(found.repeats.query("measure == 'accuracy'"))
    show(found.comparison)
    for run in found.runs:
        show(replace(run, reruns=()).comparison)


def registration(trials=4):
    """Real bands are moved by a known affine map. Errors are at the worst corner, in pixels of 64."""
    random = np.random.default_rng(0)
    rows = []
    for name, band in (("epfl_scene9", 850.0), ("naip_cities", 850.0), ("salami", 410.0), ("salami", 940.0)):
        captures = read_captures(DATA / "multispectral" / name / "manifest.csv", bands=[band])
        captures = captures[even_sample(len(captures), 24)]
        images = captures.pixels(128)
        (own,) = align_bands(captures)
        for _ in range(trials):
            move = random.normal(0, 0.03, (2, 3))
            moved = np.concatenate([images[:, :3], warped(images[:, 3], move)[:, None]], axis=1)
            frames = per_row(ArrayCapture(image, (band,)) for image in moved)
            start = time.process_time()
            (found,) = align_bands(replace(captures, captures=frames))
            back = found.displacement
            left = move + back + move[:, :2] @ back - own.displacement
            sizes = {"own": own.displacement, "before": move, "after": left}
            sizes = {key: 64 * largest_move(one) for key, one in sizes.items()}
            rows.append({"set": name, "band": band, "seconds": time.process_time() - start} | sizes)
    table = pd.DataFrame(rows).groupby(["set", "band"], sort=False)
    show(table.mean().assign(worst_after=table["after"].max()).reset_index())


def verdicts(trials=1000):
    """Simulated: two equal methods, whose accuracy of 70% varies by 3 points from one training to the next."""
    random = np.random.default_rng(0)
    groups = np.arange(2000) // 10
    for seeds in (1, 3, 5):
        wrong = 0
        for _ in range(trials):
            hits = 1.0 * (random.random((2, seeds, len(groups))) < random.normal(0.7, 0.03, (2, seeds, 1)))
            by_object = hits.reshape(2, seeds, -1, 10).mean(axis=3)
            found = paired_difference("accuracy", *by_object, np.unique(groups), 0)
            wrong += found["verdict"] != "within noise"
        print(seeds, "seeds:", wrong / trials)


def cube():
    """A real cube of a maize kernel. It has no white reference and no lab values."""
    header = DATA / "formats" / "envi" / "corn-kernel-hyperspectral.hdr"
    pixels = nutrispec.read(header)
    bench = nutrispec.train(DATA / "nir" / "wheat_kernels.csv", method="pls", targets="protein_pct")
    for references in ({}, {"white": header.with_name("darkReference.hdr")}):
        try:
            print(nutrispec.predict_cube(bench, header, **references))
        except nutrispec.InputError as error:
            print(error)

    def counts(low, high):
        return pixels.values[:, (low <= pixels.axis) & (pixels.axis < high)].mean(axis=1)

    kernel = counts(700, 800) > counts(700, 800).max() / 3
    background = counts(700, 800) < counts(700, 800).max() / 10
    taught = kernel & (np.arange(len(pixels)) // CUBE_WIDTH % 2 == 0)
    ratio = counts(600, 650) / counts(750, 800)
    table = pd.DataFrame(pixels.values, columns=pixels.axis).assign(ratio=ratio)[taught]
    model = nutrispec.train(table, targets="ratio", signal="counts")
    start = time.process_time()
    found = nutrispec.predict_cube(model, header, show_rejected=True)
    print(found, time.process_time() - start, "s;", taught.sum(), "taught")
    value, low, high = (found.layers[f"ratio{end}"].ravel() for end in ("", "_low", "_high"))
    accepted = found.verdict.ravel() == 0
    for name, rows in (("other kernel pixels", kernel & ~taught), ("background", background)):
        covered = ((low <= ratio) & (ratio <= high))[rows & accepted]
        print(name, rows.sum(), "accepted", accepted[rows].mean(), "covered", share(covered))
    as_table = model.predict(pixels, show_rejected=True)
    print(
        "against the table:", np.abs(value / as_table.ratio - 1).max(), (as_table.accepted == accepted).mean()
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (vgg16, wi_hsnn, rgb_only, registration, verdicts, cube)}
    for part in sys.argv[1:] or parts:
        parts[part]()
        sys.stdout.flush()
