"""Every feature through Python, the command and HTTP, on a small input and one ten times larger.

python benchmarks/speed.py [FEATURE...]

Python is a call in this process, the command is a new process with its peak memory, and HTTP is a request to a
running server. The inputs are simulated. Without arguments, peers.py follows.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import pandas as pd
import psutil
from scale import as_table
from serving import server
from timing import PROCESSOR_TIME, run_command, seconds

import nutrispec as ns
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.datasets.rig import simulate_rig, write_rig

CNN = {"method": "cnn", "options": {"epochs": 2}}
REQUESTS = 10

Request = Callable[[httpx.Client], httpx.Response]


def upload(route: str, pattern: str, **query: str) -> Request:
    return lambda client: client.post(
        route,
        params=query,
        files=[("files", (path.name, path.read_bytes())) for path in Path().glob(pattern)],
    )


def post_meal(client: httpx.Client) -> httpx.Response:
    return client.post("/meal", json={"items": pd.read_csv("meal.csv").to_dict("records")})


def predict_and_log() -> None:
    model = ns.load("../model.nsm")
    ns.log_predictions(model, model.predict("scans.csv"), "more.csv")


def food_count() -> int:
    return len(pd.read_csv("meal.csv"))


# The command, the same in Python, and the same over HTTP. In a command, {foods} is `food_count`.
FEATURES: dict[str, tuple[str, Callable[[], object], Request | None]] = {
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
        upload("/predict/files", "scans.csv", model="model"),
    ),
    "train classes": (
        "train kinds.csv --label kind -o out.nsm",
        lambda: ns.train("kinds.csv", label="kind"),
        None,
    ),
    "predict classes": (
        "predict ../kinds.nsm scans.csv",
        lambda: ns.load("../kinds.nsm").predict("scans.csv"),
        upload("/predict/files", "scans.csv", model="kinds"),
    ),
    "predict --log": (
        "predict ../model.nsm scans.csv --log more.csv",
        predict_and_log,
        upload("/predict/files", "scans.csv", model="model"),
    ),
    "monitor": (
        "monitor log.csv --references lab.csv -o chart",
        lambda: ns.monitor("log.csv", references="lab.csv"),
        None,
    ),
    "correct": (
        "correct ../model.nsm scans.csv -o out.nsm",
        lambda: ns.correct("../model.nsm", "scans.csv"),
        None,
    ),
    "compare": (
        "compare ../model.nsm ../pls.nsm scans.csv",
        lambda: ns.compare("../model.nsm", "../pls.nsm", "scans.csv"),
        None,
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
        "bands train rig --epochs 2 -o translator.nsm",
        lambda: ns.train_bands("rig", options={"epochs": 2}),
        None,
    ),
    "photo": ("photo photos", lambda: ns.photo("photos"), upload("/photo", "photos/*")),
    "meal": ("meal --items meal.csv", lambda: ns.meal("meal.csv"), post_meal),
    "foods": (
        "foods chicken soup --limit {foods}",
        lambda: ns.foods("chicken soup", limit=food_count()),
        lambda client: client.get("/foods", params={"q": "chicken soup", "limit": food_count()}),
    ),
}


def with_kinds(spectra: ns.Spectra) -> pd.DataFrame:
    """Three classes, by the largest macronutrient, in the place of the lab values."""
    amounts = spectra.table[["carbohydrate_g", "protein_g", "fat_g"]].astype(float)
    return as_table(spectra).drop(columns=spectra.table.columns).assign(kind=amounts.idxmax(axis=1))


def write_inputs(times: int) -> None:
    """100 scans, 15 transfer samples, 1,000 pixels, 2 objects of each class, 2 photos and 3 items, `times` over."""
    import spectral

    spectra = simulate_foods(100 * times, seed=times)
    table = as_table(spectra)
    table.to_csv("scans.csv", index=False)
    table[: 15 * times].to_csv("few.csv", index=False)
    ns.train(spectra).save("own.nsm")
    with_kinds(spectra).to_csv("kinds.csv", index=False)
    spectra.table.assign(sample_id=range(1, len(spectra) + 1)).to_csv("lab.csv", index=False)
    ns.log_predictions("../model.nsm", ns.load("../model.nsm").predict("scans.csv"), "log.csv")
    cube = np.tile(spectra.values, (10, 1, 1)).astype(np.float32)
    spectral.envi.save_image(
        "cube.hdr", cube, metadata={"wavelength": list(spectra.axis), "wavelength units": "nm"}
    )
    manifest = write_rig(simulate_rig(objects=2 * times, views=2), "rig")
    Path("photos").mkdir()
    for number, name in enumerate(pd.read_csv(manifest).rgb[: 2 * times]):
        Path(f"photos/{number}.png").write_bytes((manifest.parent / name).read_bytes())
    pd.DataFrame({"food": ["banana", "apple", "cola"] * times, "grams": 100}).to_csv("meal.csv", index=False)


class Service(NamedTuple):
    client: httpx.Client
    process: psutil.Process

    def seconds(self, request: Request) -> float:
        """For one request, after a first. Processor time is the server's."""
        request(self.client).raise_for_status()
        before = sum(self.process.cpu_times()[:2])
        taken = seconds(lambda: request(self.client).raise_for_status(), REQUESTS)
        return (sum(self.process.cpu_times()[:2]) - before) / REQUESTS if PROCESSOR_TIME else taken


@contextmanager
def service(*arguments: str) -> Iterator[Service]:
    with (
        server(*arguments) as (port, process),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=600) as client,
    ):
        yield Service(client, process)


def measure(names: list[str], plain: Service, logging: Service) -> dict[str, dict[str, float]]:
    rows = {}
    for name in names:
        command, call, request = FEATURES[name]
        cost = run_command(*command.format(foods=food_count()).split())
        first = seconds(call)
        http = (logging if "--log" in command else plain).seconds(request) if request else np.nan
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
        foods = simulate_foods()
        ns.train(foods).save("model.nsm")
        ns.train(foods, method="pls").save("pls.nsm")
        ns.train(with_kinds(foods), label="kind").save("kinds.nsm")
        with (
            service("model.nsm", "kinds.nsm") as plain,
            service("model.nsm", "--log", "served.csv") as logging,
        ):
            for size, times in (("small", 1), ("10x", 10)):
                Path(size).mkdir()
                with chdir(size):
                    write_inputs(times)
                    tables[size] = pd.DataFrame(measure(sys.argv[1:] or list(FEATURES), plain, logging)).T
    print(pd.concat(tables, axis=1).to_string(float_format="{:.3g}".format, na_rep=""))
    if not sys.argv[1:]:
        subprocess.run([sys.executable, Path(__file__).with_name("peers.py")], check=True)
