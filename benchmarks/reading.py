"""How fast spectra are read: many small files, and one long table. The spectra are simulated.

python benchmarks/reading.py [--files 10000] [--rows 1000000]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from nutrispec.readers.spectra import read_spectra, stream_spectra

RNG = np.random.default_rng(0)
NIRSCAN_HEADER = (
    "Method:,Column 1,,\n"
    + "System Temp (C):,27.37,,\n" * 19
    + "Digital Resolution:,228,,\n"
    + "Wavelength (nm),Absorbance (AU),Reference Signal (unitless),Sample Signal (unitless)\n"
)
X = np.linspace(900, 1700, 228)
SCIO_HEADER = ",".join(f'"band{nm}"' for nm in range(740, 1071))
LAYOUTS = {  # the text of a file, and what the bare loop is told about it
    "NIRscan CSV": (
        lambda: NIRSCAN_HEADER + "".join(map("{:.6f},{:.6f},99120.0,9079.0\n".format, X, RNG.random(228))),
        {"delimiter": ",", "skiprows": 22},
    ),
    "two-column text": (lambda: "".join(map("{:.2f}\t{:.6f}\n".format, X, RNG.random(228))), {}),
    "SCiO scan": (
        lambda: f"{SCIO_HEADER}\n{','.join(map(str, RNG.random(331).round(9)))}\n",
        {"delimiter": ",", "skiprows": 1},
    ),
}


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def small_files(folder, layout, count):
    text, options = LAYOUTS[layout]
    texts = [text() for _ in range(100)]
    for number in range(count):
        (folder / f"scan{number}.csv").write_text(texts[number % 100])

    def bare_loop():
        return [np.loadtxt(path, **options) for path in sorted(folder.iterdir())]

    runs = [(cpu_seconds(bare_loop), cpu_seconds(lambda: read_spectra(folder))) for _ in range(2)]
    bare, ours = np.min(runs, axis=0)
    print(f"{count:,} files, {layout}: {ours:.2f} s; a bare np.loadtxt loop {bare:.2f} s; {ours / bare:.2f}x")


def write_table(path, rows):
    block = pd.DataFrame(RNG.random((10_000, 100)).round(6), columns=[str(850 + 2 * at) for at in range(100)])
    block.insert(0, "sample_id", [f"S{row}" for row in range(len(block))])
    if path.suffix == ".csv":
        header, body = block.to_csv(index=False).split("\n", 1)
        with path.open("w") as file:
            file.writelines([header, "\n", *[body] * (rows // len(block))])
    else:
        import pyarrow.parquet

        table = pyarrow.Table.from_pandas(block)
        whole = pyarrow.concat_tables([table] * (rows // len(block)))
        pyarrow.parquet.write_table(whole, path, use_dictionary=False)  # one row group, the hardest to stream


def stream(path):
    start = time.process_time()
    count = sum(len(block) for block in stream_spectra(path))
    seconds, megabytes = (
        time.process_time() - start,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    )
    return f"{count:,} x 100, {path.suffix[1:]}: {count / seconds:,.0f} scans a second, {megabytes:.0f} MB at most"


def in_new_process(work, *arguments):
    """So that the peak memory is that of this work alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    options = parser.parse_args()
    for name in ("scans.csv", "scans.parquet") if options.rows else ():
        with tempfile.TemporaryDirectory() as folder:
            in_new_process(write_table, Path(folder, name), options.rows)
            print(in_new_process(stream, Path(folder, name)))
    for layout in LAYOUTS:
        with tempfile.TemporaryDirectory() as folder:
            small_files(Path(folder), layout, options.files)


if __name__ == "__main__":
    main()
