"""What image models do with faulty captures, for docs/benchmarks/images.md.

`python benchmarks/capture_faults.py [naip] [rig] [scenes] [--method NAME] [--photos N] [--rgb] [--option KEY=VALUE]`

A row is wrong if its label is, or if its interval misses. The faults are simulated, and so is the rig.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from data import DATA
from scipy import ndimage

import nutrispec
from nutrispec.datasets.rig import simulate_rig
from nutrispec.numerics.rows import random_sample
from nutrispec.readers.images.manifest import read_captures
from nutrispec.samples.base import per_row
from nutrispec.samples.captures import Capture


def naip():
    return (*by_fold("naip_cities", ["A"]), ["tree_count"], 3)


def scenes():
    return (*by_fold("epfl_scene9", ["A", "B"]), [], 3)


def rig():
    """The faulty band is 910 nm, which tells two of the pairs apart."""
    training = simulate_rig(objects=15, views=2)
    return training, simulate_rig(objects=25, views=1, seed=1), ["energy_kcal"], 3 + training.bands.index(910)


def by_fold(name, folds):
    captures = read_captures(DATA / "multispectral" / name)
    tested = np.isin(captures.column("fold"), folds)
    return captures[~tested], captures[tested]


def gain(channels, factor, planes, _read_other):
    planes[channels] = np.clip(planes[channels] * factor, 0, 1)


def shift(channel, pixels_of_64, planes, _read_other):
    planes[channel] = ndimage.shift(
        planes[channel], (0, pixels_of_64 * planes.shape[2] / 64), order=1, mode="nearest"
    )


def swap(channel, planes, read_other):
    planes[channel] = read_other()[channel]


def faults(band):
    """Each changes a capture's planes in place, given a way to read another object. `band` is a channel, or None."""
    found = {f"exposure x {g}": partial(gain, slice(None), g) for g in (0.5, 0.7, 0.85, 1.2, 1.5, 2)}
    if band is None:
        return found
    found |= {f"band x {g}": partial(gain, band, g) for g in (0.3, 0.6, 0.8, 0.9, 0.95, 1.15, 1.4)}
    found |= {f"band shifted by {pixels}": partial(shift, band, pixels) for pixels in (0.5, 1, 2, 4, 8)}
    return found | {"band of another object": partial(swap, band)}


@dataclass(frozen=True)
class FaultyCapture:
    """The fault comes after the reader's resizing, so that nothing else differs from the sound capture."""

    sound: Capture
    other: Capture
    bands: tuple[float, ...]
    fault: Callable

    def read(self, size, bands):
        planes = self.sound.read(size, self.bands).copy()
        self.fault(planes, partial(self.other.read, size, self.bands))
        return planes[[0, 1, 2, *(3 + self.bands.index(band) for band in bands)]]


def with_fault(captures, fault):
    pairs = zip(captures.captures, np.roll(captures.captures, len(captures) // 3), strict=True)
    return replace(captures, captures=per_row(FaultyCapture(*pair, captures.bands, fault) for pair in pairs))


def shares(model, test, targets):
    """In percent of all rows: accepted, and for each output, accepted and wrong."""
    table = model.predict(test)
    found = {"accepted": table.accepted, "label": table.accepted & (table.label != test.column("label"))}
    for target in targets:
        truth = test.column(target).astype(float)
        found[target] = (truth < table[f"{target}_low"]) | (truth > table[f"{target}_high"])
    return 100 * pd.DataFrame(found).mean()


if __name__ == "__main__":
    sets = {part.__name__: part for part in (naip, rig, scenes)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(sets))
    parser.add_argument("--method", default="auto")
    parser.add_argument("--photos", type=int, default=400, help="the most test photos")
    parser.add_argument("--rgb", action="store_true", help="train without the bands")
    parser.add_argument("--option", action="append", default=[])
    chosen = parser.parse_args()
    for name in chosen.sets:
        training, test, targets, band = sets[name]()
        test = test[random_sample(len(test), chosen.photos, 0)]
        model = nutrispec.train(
            training,
            method=chosen.method,
            label="label",
            targets=targets or None,
            bands=() if chosen.rgb else None,
            options=dict(pair.split("=") for pair in chosen.option),
        )
        rows = {"clean": shares(model, test, targets)}
        for title, fault in faults(None if chosen.rgb else band).items():
            rows[title] = shares(model, with_fault(test, fault), targets)
        table = pd.DataFrame(rows).T
        table["beyond clean"] = (table - table.loc["clean"]).drop(columns="accepted").max(axis=1)
        print(f"{name}, {len(test)} test photos", table.round(1).to_string(), sep="\n", flush=True)
