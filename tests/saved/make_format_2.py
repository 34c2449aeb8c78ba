"""How the `2-*` folders were made, from Tecator and the simulated rig. Released ones are never made again."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.datasets.tecator import TECATOR_CSV
from nutrispec.outputs import Kind, csv_text, write_text

HERE = Path(__file__).parent


def keep(name, model, scans=None):
    folder = HERE / f"2-{name}"
    model.save(folder / "model.nsm")
    if scans is not None:
        write_text(folder / "input.csv", csv_text(scans), Kind.EXAMPLE)
    expected = model.predict(folder / "input.csv", show_rejected=True)
    write_text(folder / "expected.csv", csv_text(expected), Kind.PREDICTIONS)


meat = pd.read_csv(TECATOR_CSV).drop_duplicates("850").reset_index(drop=True)
bands = [name for name in meat if name.isdigit()][::4]
meat = meat[["sample_id", "fat_pct", "protein_pct", *bands]]
old, new = meat[:60], meat[60:80]
odd = new[:2].assign(**{band: 10 ** -new[band] for band in bands})
scans = pd.concat([new[:6], meat.nlargest(2, "fat_pct"), odd])[bands]

by_day = old.assign(day=np.arange(60) // 15, protein_pct=old.protein_pct.where(old.fat_pct < 25))
keep("auto", nutrispec.train(by_day, batch="day", nutrients={"carbohydrate": 0}), scans)
graded = old.assign(grade=np.where(old.fat_pct > 15, "fatty", "lean"))
keep("classes", nutrispec.train(graded, method="pls", label="grade", targets="fat_pct"), scans)
keep(
    "conformity", nutrispec.train(old.assign(kind="meat").drop(columns=old.columns[1:3]), label="kind"), scans
)
pls = nutrispec.train(old, method="pls")
keep("corrected", nutrispec.correct(pls, new.assign(fat_pct=new.fat_pct + 2)), scans)
moved = meat.assign(**{band: 1.02 * meat[band] + 0.01 * np.sin(int(band) / 30) for band in bands})
keep("transferred", nutrispec.transfer(pls, moved[60:75]), moved[80:88][bands])

options = {"size": 32, "depths": (6, 12), "hidden": 16, "members": 2, "epochs": 40, "batch_size": 8}
cnn = nutrispec.train(simulate_rig(6, 1, 32), method="cnn", bands=(970,), register=True, options=options)
photos = replace(simulate_rig(1, 1, 48, seed=1)[::3], bands=(970.0,))
write_rig(photos, HERE / "2-cnn").replace(HERE / "2-cnn" / "input.csv")
keep("cnn", cnn)
