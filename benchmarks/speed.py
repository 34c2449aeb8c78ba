"""Every feature through Python, the command and HTTP, on a small input and one ten times larger.

python benchmarks/speed.py [FEATURE...]

Python is a call in this process, the command is a new process with its peak memory, and HTTP is a request to a
running server. The inputs are simulated. Without arguments, peers.py follows.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
from scale import as_table
from serving import server
from timing import run_command, seconds

import nutrispec as ns
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.datasets.rig import simulate_rig, write_rig

CNN = {"method": "cnn", "options": {"epochs": 2}}

# The command, the same in Python, and the route and files of the same over HTTP.
FEATURES: dict[str, tuple[str, Callable[[], object], tuple[str, str] | None]] = {
    "inspect": ("inspect scans.csv", lambda: ns.inspect("scans.csv"), None),
    "train": ("train scans.csv -o out.nsm", lambda: ns.train("scans.csv"), None),
    "train pls": (
        "train scans.csv --method pls -o out.nsm",
        lambda: ns.train("scans.csv", method="pls"),
        None,
    ),
    "predict": (
        "predict ../model.nsm scans.csv",
        lambda: ns.load("../model.nsm").predict("scans.csv"),
        ("/predict/files", "scans.csv"),
    ),
    "average": (
        "predict ../model.nsm scans.csv --average",
        lambda: ns.predict_average("../model.nsm", "scans.csv"),
        None,
    ),
    "cube": (
        "predict ../model.nsm cube.hdr -o map.hdr",
        lambda: ns.predict_cube("../model.nsm", "cube.hdr"),
        None,
    ),
    "evaluate": ("evaluate scans.csv", lambda: ns.evaluate("scans.csv"), None),
    "validate": ("validate ../model.nsm scans.csv", lambda: ns.validate("../model.nsm", "scans.csv"), None),
    "transfer": (
        "transfer ../model.nsm few.csv -o out.nsm",
        lambda: ns.transfer("../model.nsm", "few.csv"),
        None,
    ),
    "suggest": ("suggest scans.csv --count 20", lambda: ns.suggest("scans.csv", count=20), None),
    "select": ("select scans.csv --count 3", lambda: ns.select("scans.csv", count=3), None),
    "export": ("export own.nsm -o out.onnx", lambda: ns.export(ns.load("own.nsm"), "out.onnx"), None),
    "train cnn": ("train rig --method cnn --epochs 2 -o out.nsm", lambda: ns.train("rig", **CNN), None),
    "bands train": (
        "bands train rig --epochs 2 -o out.nsm",
        lambda: ns.train_bands("rig", options={"epochs": 2}),
        None,
    ),
    "photo": ("photo photos", lambda: ns.photo("photos"), ("/photo", "photos/*")),
    "meal": ("meal --items meal.csv", lambda: ns.meal("meal.csv"), None),
}


def write_inputs(times: int) -> None:
    """100 scans, 15 transfer samples, 1,000 pixels, 2 objects of each class, 2 photos and 3 items, `times` over."""
    import spectral

    spectra = simulate_foods(100 * times, seed=times)
    table = as_table(spectra)
    table.to_csv("scans.csv", index=False)
    table[: 15 * times].to_csv("few.csv", index=False)
    ns.train(spectra).save("own.nsm")
    cube = np.tile(spectra.values, (10, 1, 1)).astype(np.float32)
    spectral.envi.save_image(
        "cube.hdr", cube, metadata={"wavelength": list(spectra.axis), "wavelength units": "nm"}
    )
    manifest = write_rig(simulate_rig(objects=2 * times, views=2), "rig")
    Path("photos").mkdir()
    for number, name in enumerate(pd.read_csv(manifest).rgb[: 2 * times]):
        Path(f"photos/{number}.png").write_bytes((manifest.parent / name).read_bytes())
    pd.DataFrame({"food": ["banana", "apple", "cola"] * times, "grams": 100}).to_csv("meal.csv", index=False)


def post(client: httpx.Client, route: str, pattern: str) -> None:
    client.post(
        route, files=[("files", (p.name, p.read_bytes())) for p in Path().glob(pattern)]
    ).raise_for_status()


def measure(names: list[str], client: httpx.Client) -> dict[str, dict[str, float]]:
    rows = {}
    for name in names:
        command, call, request = FEATURES[name]
        cost, first = run_command(*command.split()), seconds(call)
        http = seconds(partial(post, client, *request), 3) if request else np.nan
        python = first if first > 5 else seconds(call)  # a short first call is mostly imports
        rows[name] = {
            "Python s": python,
            "command s": cost.seconds,
            "MB": round(cost.peak_mb),
            "HTTP s": http,
        }
    return rows


if __name__ == "__main__":
    os.environ["NUTRISPEC_KEEP_EMBEDDINGS"] = "0"
    tables = {}
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        ns.train(simulate_foods()).save("model.nsm")
        with (
            server("model.nsm") as (port, _),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client,
        ):
            for size, times in (("small", 1), ("10x", 10)):
                Path(size).mkdir()
                with chdir(size):
                    write_inputs(times)
                    tables[size] = pd.DataFrame(measure(sys.argv[1:] or list(FEATURES), client)).T
    print(pd.concat(tables, axis=1).to_string(float_format="{:.3g}".format, na_rep=""))
    if not sys.argv[1:]:
        subprocess.run([sys.executable, Path(__file__).with_name("peers.py")], check=True)
