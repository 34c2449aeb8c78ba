"""Time and memory on large inputs. The spectra are simulated, and say nothing of accuracy.

python benchmarks/scale.py [12000] [120000] [milk] [stream]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from suite_sets import load
from timing import run_command

import nutrispec
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.datasets.tecator import load_tecator


def as_table(spectra) -> pd.DataFrame:
    bands = pd.DataFrame(spectra.values.round(6), columns=[f"{nm:.2f}" for nm in spectra.axis])
    return pd.concat([spectra.table, bands], axis=1)


def train(rows: int, folder: Path) -> None:
    as_table(simulate_foods(3000, scans=rows // 3000)).to_csv(folder / "train.csv", index=False)
    cost = run_command("train", folder / "train.csv", "-o", folder / "model.nsm")
    print(
        f"train, {rows} x 256, 4 targets: {cost.seconds:.0f} s ({cost.cpu_seconds:.0f} CPU s), {cost.peak_mb:.0f} MB"
    )


def low_rank_on_milk() -> None:
    spectra, choices = load("milk_leuven")
    exact, low_rank = (
        nutrispec.evaluate(spectra, fold_column="fold", options=options, **choices).scores.rmse
        for options in ({}, {"landmarks": 250})
    )
    print(f"milk, 250 landmarks over exact RMSE: {(low_rank / exact).round(3).tolist()}")


def stream(folder: Path) -> None:
    training, test = load_tecator()
    nutrispec.train(training).save(folder / "model.nsm")
    block = pyarrow.Table.from_pandas(as_table(test[np.arange(10_000) % len(test)]))
    for rows in (100_000, 1_000_000):
        for suffix, writer in (("csv", pyarrow.csv.CSVWriter), ("parquet", pyarrow.parquet.ParquetWriter)):
            with writer(path := folder / f"scans.{suffix}", block.schema) as file:
                for _ in range(rows // len(block)):
                    file.write_table(block)
            cost = run_command("predict", folder / "model.nsm", path, "-o", folder / "out.csv")
            print(
                f"predict {rows} scans, {suffix}: {cost.seconds:.1f} s ({cost.cpu_seconds:.0f} CPU s), "
                f"{rows / cost.seconds:.0f} a second, {cost.peak_mb:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["12000", "120000", "milk", "stream"]:
            if part.isdecimal():
                train(int(part), Path(scratch))
            else:
                {"milk": low_rank_on_milk, "stream": lambda: stream(Path(scratch))}[part]()
