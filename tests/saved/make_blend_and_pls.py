"""How `auto/` and `pls/` were made, from Tecator. A released one is never made again."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec import train
from nutrispec.datasets.tecator import load_tecator
from nutrispec.outputs import Kind, csv_text, write_text

training, test = (replace(part, values=part.values[:, ::6], axis=part.axis[::6]) for part in load_tecator())
scans = pd.DataFrame(np.vstack([test.values[:4], 10 ** -test.values[0]]), columns=test.axis)
for method, options in (("auto", {"kernels": 3}), ("pls", {})):
    folder = Path(__file__).parent / method
    model = train(training[:50], method=method, nutrients={"carbohydrate": 0}, options=options)
    model.save(folder / "model.nsm")
    write_text(folder / "input.csv", csv_text(scans), Kind.EXAMPLE)
    write_text(
        folder / "expected.csv",
        csv_text(model.predict(folder / "input.csv", show_rejected=True)),
        Kind.PREDICTIONS,
    )
