"""The figures of docs/benchmarks/serving.md: how well exports agree, and how the service behaves under load.

python benchmarks/serving.py [export] [images] [latency] [meals] [soak] [screenshot]

The load goes only to a server that this script starts on 127.0.0.1.
"""

import argparse
import http.client
import io
import json
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import onnxruntime
import pandas as pd
import psutil
from data import DATA
from PIL import Image

import nutrispec
from nutrispec.datasets.tecator import load_tecator
from nutrispec.model.export import export
from nutrispec.numerics.records import join_rows
from nutrispec.workflows.demos.spectra import demo_model, demo_scans

CLIENTS = 32
PHOTO_CLIENTS = 4
FILE_CLIENTS = 4
ROUNDS = 500
WARM_UP = 10  # seconds
SOAK = 60
MEAL = ("150 g chicken breast", "1 cup white rice", "80 g broccoli", "a glass of milk", "1 apple")


def agreement(name, model, samples, feed, folder):
    export(model, path := folder / "model.onnx", show_rejected=True)
    session = onnxruntime.InferenceSession(path)
    (source,) = session.get_inputs()
    *values, verdicts = session.run(
        ["value", "low", "high", "verdict"], {source.name: feed(source.shape[-1])}
    )
    own = join_rows([model.judge(samples[row : row + 1])[0] for row in range(len(samples))])
    spread = np.nanstd(model.record.outcome.references.values, axis=0)
    worst = np.max(np.abs(np.array(values) - [own.value, own.low, own.high]) / spread)
    print(
        f"{name}: {path.stat().st_size / 1e6:.1f} MB; largest difference {worst:.0e} of a target's deviation; "
        f"{(verdicts == own.verdict).sum()} of {len(verdicts)} verdicts equal, {(verdicts != 0).sum()} rejections"
    )


def spectral_exports(folder):
    """Tecator's test scans, as they are and with three levels of noise, so that many are near a limit."""
    training, test = load_tecator()
    random = np.random.default_rng(0)
    x = np.vstack(
        [test.values + random.normal(0, noise, test.values.shape) for noise in (0, 1e-5, 1e-4, 1e-2)]
    )
    for method in ("auto", "pls", "uncertainty-mlp", "cnn1d"):
        model = nutrispec.train(training, method=method, nutrients={"carbohydrate": 0})
        agreement(method, model, nutrispec.Spectra.from_arrays(x, test.axis), lambda _: x, folder)


def image_export(folder):
    plates = nutrispec.read(DATA / "photos" / "nutrition5k" / "manifest.csv")
    agreement("auto on images", nutrispec.train(plates[:-16]), plates[-16:], plates[-16:].pixels, folder)


@contextmanager
def server(*arguments):
    command = [sys.executable, "-m", "nutrispec", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stderr if line.startswith("Serving"))
            yield int(line.split("127.0.0.1:")[1].split()[0]), psutil.Process(process.pid)
        finally:
            process.terminate()


def scan_request(scan):
    return (
        "/predict",
        json.dumps({"axis": scan.axis.tolist(), "values": scan.values.tolist()}).encode(),
        "application/json",
    )


def upload_request(path, name, content):
    head = f'--part\r\nContent-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n'
    return path, head.encode() + content + b"\r\n--part--\r\n", "multipart/form-data; boundary=part"


def ask(connection, request):
    """The seconds that it took, or NaN for an error."""
    path, body, kind = request
    start = time.perf_counter()
    try:
        connection.request("POST", path, body, {"Content-Type": kind})
        response = connection.getresponse()
        answered = "predictions" in json.load(response) and response.status == 200
    except (OSError, ValueError, http.client.HTTPException):
        connection.close()
        answered = False
    return time.perf_counter() - start if answered else np.nan


def client(port, request, seconds):
    """`request(n)` makes the nth request."""
    connection, end, times = (
        http.client.HTTPConnection("127.0.0.1", port, timeout=60),
        time.monotonic() + seconds,
        [],
    )
    while time.monotonic() < end:
        times.append(ask(connection, request(len(times))))
    return times


def new_photo(_):
    """Noise that no earlier request had, so that a cache of uploads would grow."""
    pixels = np.random.default_rng().integers(0, 256, (60, 80, 3), np.uint8)
    Image.fromarray(pixels).resize((1600, 1200), Image.Resampling.NEAREST).save(file := io.BytesIO(), "JPEG")
    return upload_request("/photo", "lunch.jpg", file.getvalue())


def latency(folder):
    model, scan = demo_model(), demo_scans()[:1]
    model.save(folder / "demo.nsm")
    request = scan_request(scan)
    with server(folder / "demo.nsm") as (port, process):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        ask(connection, request)

        def clocks():
            return np.array([time.perf_counter(), time.process_time()])

        before, rounds = sum(process.cpu_times()[:2]), []
        for _ in range(ROUNDS):
            start = clocks()
            model.predict(scan)
            middle = clocks()
            assert ask(connection, request) > 0
            rounds.append([middle - start, clocks() - middle])
        spent = np.array([0, sum(process.cpu_times()[:2]) - before]) / ROUNDS
        inside, outside = 1000 * np.median(rounds, axis=0)
        for clock, alone, served in zip(
            ("wall time", "CPU of both sides"), inside, outside + 1000 * spent, strict=True
        ):
            print(
                f"One scan, {clock}: {alone:.2f} ms in process, {served:.2f} over HTTP; limit {3 * alone + 3:.2f}"
            )
        ask(connection, new_photo(0))
        with ThreadPoolExecutor(PHOTO_CLIENTS) as pool:
            photos = [pool.submit(client, port, new_photo, 6) for _ in range(PHOTO_CLIENTS)]
            scans = client(port, lambda _: request, 5)
    median, slow = 1000 * np.quantile(scans, [0.5, 0.99])
    waits = np.median(np.concatenate([photo.result() for photo in photos]))
    print(
        f"While {PHOTO_CLIENTS} clients send photos ({waits:.1f} s each): median {median:.2f} ms, 99% in {slow:.1f}"
    )


def meals(_):
    """The server's processor time for each key of a search, and for adding up a meal."""
    typed = [words[:end] for words in MEAL for end in range(1, len(words) + 1)]
    meal = json.dumps({"items": [{"food": words} for words in MEAL]})
    kinds = {
        "A search": [("GET", f"/foods?{urlencode({'q': words, 'limit': 12})}", None) for words in typed],
        f"A meal of {len(MEAL)} foods": [("POST", "/meal?format=both", meal)] * len(typed),
    }
    with server() as (port, process):
        connection = http.client.HTTPConnection("127.0.0.1", port)
        for kind, requests in kinds.items():
            for _ in ("cold", "warm"):
                before = sum(process.cpu_times()[:2])
                for request in requests:
                    connection.request(*request, {"Content-Type": "application/json"})
                    assert "detail" not in json.load(connection.getresponse())
            print(f"{kind}: {1000 * (sum(process.cpu_times()[:2]) - before) / len(requests):.1f} ms of CPU")


def soak(_):
    scan = demo_scans()[:1]
    plain, table = (
        scan_request(scan),
        pd.DataFrame(scan.values, columns=scan.axis).to_csv(index=False).encode(),
    )
    kinds = {
        "photos": [new_photo] * PHOTO_CLIENTS,
        "scan files": [lambda n: upload_request("/predict/files", f"{n}.csv", table)] * FILE_CLIENTS,
        "JSON scans": [lambda _: plain] * (CLIENTS - PHOTO_CLIENTS - FILE_CLIENTS),
    }
    with server() as (port, process), ThreadPoolExecutor(CLIENTS) as pool:
        ask(http.client.HTTPConnection("127.0.0.1", port), new_photo(0))
        running = {
            kind: [pool.submit(client, port, request, WARM_UP + SOAK) for request in requests]
            for kind, requests in kinds.items()
        }
        time.sleep(WARM_UP)
        memory = []
        for _ in range(SOAK):
            memory.append(process.memory_info().rss / 1e6)
            time.sleep(1)
        for kind, futures in running.items():
            times = np.concatenate([future.result() for future in futures])
            errors, median = np.isnan(times).sum(), 1000 * np.nanmedian(times)
            print(f"{kind}: {len(times):,} requests, {errors} errors, median {median:.0f} ms")
    print("Resident MB, by ten seconds:", np.median(np.reshape(memory, (-1, 10)), axis=1).round(1))


def screenshot(folder):
    """A meal on a phone, beside a batch on a desktop."""
    from playwright.sync_api import sync_playwright

    scans = demo_scans()
    table = pd.DataFrame(scans.values, pd.Index(scans.ids, name="id"), scans.axis)
    table.to_csv(folder / "scans.csv")
    with server() as (port, _), sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        phone = browser.new_page(viewport={"width": 390, "height": 680})
        phone.goto(f"http://127.0.0.1:{port}#meal")
        for words in MEAL[:2]:
            phone.click("#add-food")
            phone.fill("#search", words)
            phone.locator(".option", has_text="·").first.click()
        phone.wait_for_selector("#summary .badge")
        phone.evaluate("scrollTo(0, 0)")
        desktop = browser.new_page(viewport={"width": 1060, "height": 680})
        desktop.goto(f"http://127.0.0.1:{port}#scans")
        desktop.wait_for_selector("#choose")
        desktop.set_input_files("#files", folder / "scans.csv")
        desktop.wait_for_selector("table")
        left, right = (Image.open(io.BytesIO(page.screenshot())) for page in (phone, desktop))
    picture = Image.new("RGB", (left.width + 20 + right.width, left.height), "white")
    picture.paste(left)
    picture.paste(right, (left.width + 20, 0))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE).save(
        Path(__file__).parents[1] / "docs" / "page.png", optimize=True
    )


PARTS = {
    "export": spectral_exports,
    "images": image_export,
    "latency": latency,
    "meals": meals,
    "soak": soak,
    "screenshot": screenshot,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all but the last by default")
    with tempfile.TemporaryDirectory() as scratch:
        for part in parser.parse_args().parts or list(PARTS)[:-1]:
            PARTS[part](Path(scratch))
