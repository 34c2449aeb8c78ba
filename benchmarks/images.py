"""For docs/benchmarks/images.md: `python benchmarks/images.py [PART ...]`.

The parts are grocery, nutrition5k, plates, weighed, menumatch, ecustfd, speed and regions.
With `resnet`, the comparator `encoder` runs in place of `auto`. A first run embeds about 6,200 photos.
"""

import sys
import time

import numpy as np
from data import DATA

import nutrispec
from nutrispec.imaging.encoder.frozen import SIGLIP, Encoder
from nutrispec.imaging.encoder.source import locate
from nutrispec.readers.images.manifest import read_captures

METHOD = "encoder" if "resnet" in sys.argv else "auto"


def mass_error(predictions):
    return f"MAPE {(predictions.mass_g / predictions.mass_g_reference - 1).abs().mean():.1%}"


def covered(table, target, truth):
    known = np.isfinite(truth)
    return ((table[f"{target}_low"] <= truth) & (truth <= table[f"{target}_high"]))[known].mean()


def grocery():
    captures = read_captures(DATA / "photos" / "grocery")
    is_test = captures.column("split") == "test"
    start = time.process_time()
    model, test = nutrispec.train(captures[~is_test], method=METHOD), captures[is_test]
    print(f"grocery: trained in {time.process_time() - start:.0f} s of processor time")
    table = model.predict(test, show_rejected=True)
    right = table.label == test.column("label")
    gaps = (right - table.confidence).groupby((10 * table.confidence).astype(int)).sum()
    print(
        f"  accuracy {right.mean():.1%}, mean confidence {table.confidence.mean():.1%}, calibration error "
        f"{gaps.abs().sum() / len(table):.1%}, rejected {1 - table.accepted.mean():.1%}, "
        f"accuracy of the accepted {right[table.accepted].mean():.1%}"
    )
    energy = "energy_kcal_per_100g"
    truth = test.table[energy].replace("", "nan").astype(float)
    error = (table[energy] - truth).abs().mean()
    print(f"  packages: energy MAE {error:.1f}, covered {covered(table, energy, truth):.1%}")
    for name, step in (
        ("multispectral/naip_cities", 11),
        ("multispectral/epfl_scene9", 1),
        ("photos/nutrition5k", 1),
    ):
        others = model.predict(read_captures(DATA / name, bands=())[::step])
        print(f"  {len(others)} images of {name}: rejected {1 - others.accepted.mean():.1%}")


def amounts(name, known=None):
    result = nutrispec.evaluate(DATA / "photos" / name, methods=METHOD, fold_column="fold", known=known)
    scores = result.scores[["target", "mae", "coverage", "mean_width", "acceptance"]]
    means = [result.predictions[f"{target}_reference"].mean() for target in scores.target]
    print(f"{name}, known: {known}", scores.assign(mae_over_mean=scores.mae / means).round(3), sep="\n")


def nutrition5k():
    amounts("nutrition5k")


def plates():
    amounts("plates")


def weighed():
    amounts("plates", known="mass_g")


def menumatch():
    amounts("menumatch")


def ecustfd():
    """Two views from the side and two from above of each object."""
    captures = read_captures(DATA / "photos" / "ecustfd")
    captures = captures[captures.table.groupby(["group", "view"]).head(2).index.to_numpy()]
    runs = {
        "given split, with labels": {"label": "label", "fold_column": "split"},
        "given split, mass alone": {"fold_column": "split"},
        "five folds by object": {"label": "label"},
        "five folds by view": {"label": "label", "group": "id"},
    }
    for name, choices in runs.items():
        table = nutrispec.evaluate(captures, methods=METHOD, targets=["mass_g"], **choices).predictions
        accuracy = (
            f", accuracy {(table.label == table.label_reference).mean():.1%}" if "label" in choices else ""
        )
        coverage = covered(table, "mass_g", table.mass_g_reference)
        print(f"ecustfd, {name}: {mass_error(table)}, covered {coverage:.1%}{accuracy}")


def speed():
    """The encoder as it runs here, against the same weights in PyTorch."""
    import torch
    from transformers import SiglipVisionModel

    encoder = Encoder.open(SIGLIP)
    pixels = read_captures(DATA / "photos" / "nutrition5k")[::15].pixels(encoder.size)
    peer = SiglipVisionModel.from_pretrained(locate(encoder.name, encoder.revision)[0]).eval()
    runs = {
        "PyTorch": lambda x: peer(torch.tensor(2 * x - 1)).pooler_output.numpy(),
        "nutrispec": lambda x: encoder.graph()(x)[0],
    }
    found = []
    with torch.no_grad():
        for name, run in runs.items():
            run(pixels[:1])
            start = time.process_time()
            found.append(np.concatenate([run(image[None]) for image in pixels]))
            print(f"{name}: {(time.process_time() - start) / len(pixels):.3f} s of processor time an image")
    exact, quick = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in found)
    print(f"mean cosine between them: {np.sum(exact * quick, axis=1).mean():.4f}")


def regions():
    """The time to predict a new photo, without and with sums over regions."""
    captures = read_captures(DATA / "photos" / "nutrition5k")
    models = {used: nutrispec.train(captures[30:], options={"regions": used}) for used in (False, True)}
    seconds = dict.fromkeys(models, 0.0)
    noise = np.random.default_rng()  # unseeded, so that no photo is in the cache
    for number, pixels in enumerate(captures[:21].pixels(224)):
        photo = np.clip(pixels.transpose(1, 2, 0) + noise.normal(0, 1e-3, 3), 0, 1)
        for used, model in models.items():
            start = time.process_time()
            model.predict(photo)
            seconds[used] += (time.process_time() - start) * (number > 0)  # the first loads the encoder
    print(f"a photo: {seconds[False] / 20:.3f} s without regions, {seconds[True] / 20:.3f} s with them")


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (grocery, nutrition5k, plates, weighed, menumatch, ecustfd, speed, regions)
    }
    for part in [parts[name] for name in sys.argv[1:] if name != "resnet"] or parts.values():
        part()
