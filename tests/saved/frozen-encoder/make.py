"""The recipe for this folder. Run it from here, and never again for a released model file."""

import os
import shutil
from pathlib import Path

import torch
from PIL import Image
from transformers import Dinov2Config, Dinov2Model

import nutrispec
from nutrispec.datasets.rig import simulate_rig
from nutrispec.outputs import csv_text

torch.manual_seed(0)
shutil.rmtree("tiny", ignore_errors=True)
config = Dinov2Config(
    hidden_size=16,
    num_hidden_layers=2,
    num_attention_heads=2,
    image_size=32,
    patch_size=8,
    initializer_range=0.1,
)
Dinov2Model(config).save_pretrained("tiny")  # untrained

os.environ["NUTRISPEC_ENCODERS"] = str(Path.cwd())
rig = simulate_rig(objects=4, views=1, size=32)
for method in ("auto", "encoder"):
    choices = {
        "targets": ["energy_kcal"],
        "label": "label",
        "bands": [970],
        "options": {"encoder": "test/tiny"},
    }
    nutrispec.train(rig, method=method, **choices).save(f"{method}.nsm")

rows = ["rgb,band_970"]
for number, capture in enumerate(simulate_rig(objects=1, views=1, size=32, seed=1).captures[:2]):
    pixels = (capture.read(None, (970.0,)) * 255).round().astype("uint8")
    Image.fromarray(pixels[:3].transpose(1, 2, 0)).save(f"rgb{number}.png")
    Image.fromarray(pixels[3]).save(f"band{number}.png")
    rows.append(f"rgb{number}.png,band{number}.png")
Path("input.csv").write_text("\n".join(rows) + "\n")
for method in ("auto", "encoder"):
    table = nutrispec.load(f"{method}.nsm").predict("input.csv", show_rejected=True)
    Path(f"{method}.csv").write_text(csv_text(table))
