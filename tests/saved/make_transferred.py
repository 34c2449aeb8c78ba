"""How `transferred/` was made: Tecator, moved to a simulated instrument. A released one is never made again."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec import read, train
from nutrispec.outputs import Kind, csv_text, write_text
from nutrispec.workflows.maintain.transfer import transfer

folder = Path(__file__).parent / "transferred"
meat = read(Path(__file__).parents[2] / "src" / "nutrispec" / "datasets" / "data" / "tecator.csv")
old = replace(meat, values=meat.values[:, ::3], axis=meat.axis[::3])
new = meat.on_axis(np.linspace(850, 1048, 40))
new = replace(new, values=1.02 * new.values + 0.01 * np.sin(new.axis / 30))

model = transfer(train(old[:80], method="pls"), new[80:95], source=old[80:95])
model.save(folder / "model.nsm")
scans = pd.DataFrame(np.vstack([new.values[100:104], new.values[104, ::-1]]), columns=new.axis)
write_text(folder / "input.csv", csv_text(scans), Kind.EXAMPLE)
write_text(
    folder / "expected.csv",
    csv_text(model.predict(folder / "input.csv", show_rejected=True)),
    Kind.PREDICTIONS,
)
