"""Band selection: few LEDs against the full spectrum, and the quick search against retraining.

`python benchmarks/selection.py spectra` runs one part: spectra, rig or tiles.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from data import DATA

from nutrispec.cli.printing import show
from nutrispec.datasets.rig import PLANTED, simulate_rig
from nutrispec.workflows.selection.select import select


def spectra():
    for name, group, choice in (
        ("tecator", "spectrum_group", {}),
        ("milk_leuven", "cow", {}),
        ("milk_leuven", "cow", {"noise": 0}),
    ):
        path = DATA / "nir" / f"{name}.csv"
        selection = select(path, count=8, group=group, fold_column="fold", signal="absorbance", **choice)
        print(f"\n{name}", choice or "")
        show(selection.table.iloc[[0, 3, 5, 8]])


def rig():
    """Simulated. The network is made small and briefly trained, which flatters the speed of retraining."""
    captures = simulate_rig(objects=12, views=1, size=32)
    split = np.resize(["train", "train", "train", "test"], len(captures))
    captures = replace(captures, table=captures.table.assign(split=split))
    small = {"size": 32, "members": 2, "depths": (16, 32), "epochs": 60}
    common = {"count": len(PLANTED), "label": "label", "fold_column": "split", "options": small}
    select(
        captures,
        **common | {"count": 1, "bands": PLANTED[:1], "method": "cnn", "options": small | {"epochs": 1}},
    )  # imports
    seconds = {}
    for name, choice in (
        ("default", {}),
        ("--method cnn", {"method": "cnn"}),
        ("--retrain", {"retrain": True}),
    ):
        start = time.process_time()
        selection = select(captures, **common, **choice)
        seconds[name] = time.process_time() - start
        print(
            f"\n{name}: {seconds[name]:.1f} s; planted bands found: {selection.chosen[-1] == PLANTED}",
            flush=True,
        )
        show(selection.table)
    print({name: f"{seconds['--retrain'] / own:.0f}x" for name, own in seconds.items()})
    rigs = (simulate_rig(views=2, size=32, seed=seed) for seed in range(10, 20))
    found = sum(select(one, count=len(PLANTED), folds=2).chosen[-1] == PLANTED for one in rigs)
    print(f"The default finds the planted bands in {found} of 10 other simulations.")


def tiles():
    """The quick model's own scores on real images, to set beside those of `cnn`."""
    manifest = DATA / "multispectral" / "naip_cities" / "manifest.csv"
    show(select(manifest, count=1, label="label", fold_column="fold").table)


if __name__ == "__main__":
    for part in (spectra, rig, tiles):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
