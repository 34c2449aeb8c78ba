"""How `cnn/` and `cnn-translator/` were made, from the simulated rig. Released ones are never made again.

`vgg16` is stored as `cnn` is. The translator is a stand-in of one layer, since a trained one is 300 kB.
"""

from dataclasses import replace
from pathlib import Path

import torch

from nutrispec import train
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.imaging.translator.predictor import Translator
from nutrispec.method.graph import Graph
from nutrispec.outputs import Kind, csv_text, write_text

BANDS = (970.0,)
OPTIONS = {"size": 32, "depths": (6, 12), "hidden": 16, "members": 2, "epochs": 40, "batch_size": 8}

torch.manual_seed(0)
layer = torch.nn.Sequential(torch.nn.Conv2d(3, 1, 1), torch.nn.Sigmoid())
stand_in = Translator("auto", BANDS, 32, Graph.from_torch(layer, torch.zeros(1, 3, 32, 32)), ())

for name, translator in (("cnn", None), ("cnn-translator", stand_in)):
    folder = Path(__file__).parent / name
    model = train(simulate_rig(6, 1, 32), method="cnn", bands=BANDS, translator=translator, options=OPTIONS)
    model.save(folder / "model.nsm")
    photos = replace(simulate_rig(1, 1, 48, seed=1)[::3], bands=() if translator else BANDS)
    manifest = write_rig(photos, folder).replace(folder / "input.csv")
    write_text(
        folder / "expected.csv", csv_text(model.predict(manifest, show_rejected=True)), Kind.PREDICTIONS
    )
