"""How the spectral networks here were made, from simulated foods. Released ones are never made again."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from nutrispec import train
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.outputs import Kind, csv_text, write_text

OPTIONS = {"hidden": (24,), "members": 2}

foods = simulate_foods(126)
foods = replace(foods, values=foods.values[:, ::10], axis=foods.axis[::10].round(1))
scans = pd.DataFrame(foods.values[::21], columns=foods.axis.astype(str)).round(6)
scans.iloc[-1, 12] += 0.3  # a spike, to be rejected

for name in ("uncertainty-mlp", "mlp", "cnn1d", "multimodal"):
    folder = Path(__file__).parent / name
    model = train(foods[[row % 21 > 0 for row in range(126)]], method=name, group="food", options=OPTIONS)
    model.save(folder / "model.nsm")
    write_text(folder / "input.csv", csv_text(scans), Kind.EXAMPLE)
    write_text(
        folder / "expected.csv",
        csv_text(model.predict(folder / "input.csv", show_rejected=True)),
        Kind.PREDICTIONS,
    )
