"""How this folder was made, from the simulated rig and an untrained SigLIP. It is never made again."""

from dataclasses import replace
from pathlib import Path

import torch
import transformers

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.outputs import Kind, csv_text, write_text

HERE = Path(__file__).parent


def weighed(rig):
    grams = (rig.table.energy_kcal.astype(float) / 2 + 50).round().astype(str)
    ingredients = rig.table.label + ": " + grams
    return replace(rig, table=rig.table.assign(grams=grams, ingredients=ingredients), bands=())


torch.manual_seed(0)
sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
config = transformers.SiglipVisionConfig(**sizes, image_size=32, patch_size=8)
transformers.SiglipVisionModel(config).save_pretrained(encoder := HERE / "tiny-siglip")

rig = weighed(simulate_rig(6, 1, 32))
plates = replace(rig, table=rig.table.drop(columns="label"))
regions = {"encoder": str(encoder), "regions": True}
models = {
    "regions": nutrispec.train(plates, targets="energy_kcal", known="grams", options=regions),
    "wi-hsnn": nutrispec.train(
        rig, method="wi-hsnn", targets="energy_kcal", options={"encoders": (str(encoder),)}
    ),
}
write_rig(weighed(simulate_rig(1, 1, 32, seed=1)[::3]), HERE).replace(HERE / "input.csv")
for name, model in models.items():
    model.save(HERE / f"{name}.nsm")
    expected = model.predict(HERE / "input.csv", show_rejected=True)
    write_text(HERE / f"{name}.csv", csv_text(expected), Kind.PREDICTIONS)
