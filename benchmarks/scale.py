"""Time and memory on large inputs. The spectra are simulated, and say nothing of accuracy.

python benchmarks/scale.py [growth] [wide] [12000] [120000] [milk] [stream]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from suite_sets import load
from timing import run_command, seconds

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


def growth(_: Path) -> None:
    small, large = (simulate_foods(100 * times, seed=times) for times in (1, 10))
    for job in (nutrispec.train, nutrispec.evaluate):
        before = seconds(partial(job, small), 3)
        long = seconds(partial(job, large))
        short = (
            before + seconds(partial(job, small), 3)
        ) / 2  # on both sides, in case the machine's pace drifts
        print(f"{job.__name__}: 100 scans {short:.2f} s, 1,000 scans {long:.2f} s, {long / short:.1f} times")


def wide(folder: Path) -> None:
    """With noise in each band, which interpolation alone would lack."""
    spectra = simulate_foods(100)
    axis = np.linspace(spectra.axis[0], spectra.axis[-1], 19_000)
    values = np.array([np.interp(axis, spectra.axis, row) for row in spectra.values])
    values += np.random.default_rng(0).normal(0, 1e-3, values.shape)
    table = pd.concat([spectra.table, pd.DataFrame(values, columns=axis)], axis=1)
    path = folder / "wide.nsm"
    taken = seconds(lambda: nutrispec.train(table).save(path))
    print(f"100 scans of 19,000 bands: {taken:.1f} s, a file of {path.stat().st_size / 1e6:.1f} MB")


def low_rank_on_milk(_: Path) -> None:
    spectra, choices = load("milk_leuven")
    exact, low_rank = (
        nutrispec.evaluate(spectra, fold_column="fold", options=options, **choices).scores.rmse
        for options in ({"landmarks": 1200}, {})
    )
    print(f"milk, RMSE of low-rank over exact kernels: {(low_rank / exact).round(3).tolist()}")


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
        for part in sys.argv[1:] or ["growth", "wide", "12000", "120000", "milk", "stream"]:
            if part.isdecimal():
                train(int(part), Path(scratch))
            else:
                {"growth": growth, "wide": wide, "milk": low_rank_on_milk, "stream": stream}[part](
                    Path(scratch)
                )
