"""The figures in docs/benchmarks/images.md: `python benchmarks/bands.py [translators] [grocery] [naip] [rig]`."""

import sys
import time

import numpy as np
import pandas as pd
from data import DATA

from nutrispec.cli.printing import show, show_scores
from nutrispec.datasets.rig import simulate_rig
from nutrispec.imaging.translator.quality import psnr
from nutrispec.imaging.translator.scores import score_translator
from nutrispec.imaging.translator.training import train_translator
from nutrispec.readers.images.manifest import read_captures
from nutrispec.workflows.evaluation.evaluate import evaluate
from nutrispec.workflows.train import train

SALAMI_BANDS = (410, 835, 863, 880, 913, 929, 940)  # those that RGB does not cover
STEADY = {"gain_jitter": 0}  # these runs compare inputs, so every image keeps its own light


def multispectral(name, bands=None):
    return read_captures(DATA / "multispectral" / name / "manifest.csv", bands=bands)


def translators(methods=("auto", "unet")):
    """Both methods with their default settings. Times are processor seconds."""
    rig = simulate_rig(1, 1)
    train_translator(rig, rig.ids, epochs=1)  # so that neither method pays for loading PyTorch
    for name, bands, column, fold in (
        ("naip_cities", None, "fold", "A"),
        ("epfl_scene9", None, "fold", "A"),
        ("salami", SALAMI_BANDS, "group", "day13"),
    ):
        captures = multispectral(name, bands)
        tested = captures.column(column) == fold
        training, test, rows = captures[~tested], captures[tested], []
        for method in methods:
            start = time.process_time()
            translator = train_translator(training, training.column("group"), method=method)
            seconds = time.process_time() - start
            scores = score_translator(translator, test, training).drop(columns="band").mean().to_dict()
            rows.append(
                {"set": name, "method": method, "seconds": seconds} | scores | _others(translator, test)
            )
        show(pd.DataFrame(rows))
        sys.stdout.flush()


def _others(translator, test):
    """PSNR of the error pooled over all test images, and mean PSNR at the files' own size."""
    predicted = translator.apply(test)
    errors = np.square(predicted.pixels(64)[:, 3:] - test.pixels(64)[:, 3:])
    pairs = zip(test.captures, predicted.captures, strict=True)
    full = [psnr(real.read(None, test.bands)[3:], guess.read(None, test.bands)[3:]) for real, guess in pairs]
    return {"pooled_psnr": -10 * np.log10(errors.mean()), "full_size_psnr": np.mean(full)}


def grocery():
    captures = read_captures(DATA / "photos" / "grocery" / "manifest.csv")
    tested = captures.column("split") == "test"
    start = time.process_time()
    model = train(captures[~tested], method="cnn", label="label", options=STEADY)
    seconds = time.process_time() - start
    result = model.predict(captures[tested], show_rejected=True)
    right = result.label == captures[tested].column("label")
    row = {
        "seconds": seconds,
        "held_out_accuracy": model.validation.scores("label").accuracy,
        "accuracy": right.mean(),
        "mean_confidence": result.confidence.mean(),
        "accepted": result.accepted.mean(),
        "accuracy_if_accepted": right[result.accepted].mean(),
        "aerial_rejected": 1 - model.predict(multispectral("naip_cities", ())[::5]).accepted.mean(),
    }
    show(pd.DataFrame([row]))


def naip():
    captures = multispectral("naip_cities")
    captures.table["split"] = np.where(captures.column("fold") == "A", "test", "train")
    _compare(
        evaluate(captures, methods="cnn", label="label", fold_column="split", options={"epochs": 15} | STEADY)
    )


def rig():
    """Simulated, so no evidence of accuracy."""
    captures = simulate_rig(objects=20, views=2, size=32)
    captures.table["split"] = np.where(np.arange(len(captures)) % 40 < 16, "test", "train")
    choices = {"label": "label", "targets": ["energy_kcal"], "options": {"size": 32} | STEADY}
    _compare(evaluate(captures, methods="cnn", fold_column="split", **choices))


def _compare(evaluation):
    tables = evaluation.tables()
    show_scores(tables["scores"])
    show(tables["comparison"])
    print({arm: round(seconds) for arm, seconds in evaluation.seconds.items()})


if __name__ == "__main__":
    parts = {part.__name__: part for part in (translators, grocery, naip, rig)}
    for part in sys.argv[1:] or parts:
        parts[part]()
        sys.stdout.flush()
