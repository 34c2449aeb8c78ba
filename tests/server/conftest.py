"""Real servers on 127.0.0.1, each in a thread of the test's own process."""

import io
import tempfile
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import nutrispec
from nutrispec.datasets.tecator import load_tecator
from nutrispec.food.prompts import prompts
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.workflows.demos.spectra import demo_scans

pytest.importorskip("fastapi")
httpx = pytest.importorskip("httpx")


@contextmanager
def _running(served, photo=True, my_foods=None, log=None, **access):
    from nutrispec.server.app import create_app
    from nutrispec.server.guard import Access
    from nutrispec.server.listener import listen, url_of, web_server

    server = web_server(create_app(served, Access(**access), photo=photo, my_foods=my_foods, log=log))
    with listen("127.0.0.1", 0) as listener:
        url, thread = url_of(listener), threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="session")
def running():
    """`with running(models) as client`, for a server that several tests share."""
    return _running


@pytest.fixture(scope="session")
def meat():
    from nutrispec.server.served import Served

    model = nutrispec.train(load_tecator()[0], method="pls", nutrients={"carbohydrate": 0})
    scans = demo_scans()
    kept = [*np.flatnonzero(model.predict(scans).accepted), len(scans) - 1]  # good ones, then the faulty one
    return Served("meat", model, scans[np.array(kept)])


@pytest.fixture(scope="session")
def blends(mixtures):
    """A model on another axis than the meat's."""
    from nutrispec.server.served import Served

    return Served("blends", nutrispec.train(mixtures(), method="pls", signal="absorbance"))


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """`serve(models, token=...)` gives a client. All that the server writes goes under tmp_path/server."""
    (folder := tmp_path / "server").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("NUTRISPEC_CACHE", str(folder / "cache"))
    monkeypatch.setenv("NUTRISPEC_KEEP_EMBEDDINGS", "1")
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(_running(*args, **options))


@pytest.fixture
def client(serve, meat):
    return serve([meat])


@pytest.fixture
def scan(meat):
    """A request for one good scan."""
    return {"axis": meat.examples.axis.tolist(), "values": meat.examples.values[1].tolist()}


@pytest.fixture
def scans_csv(meat):
    """The demo's scans, the last of them faulty."""
    scans = meat.examples
    table = pd.DataFrame(scans.values, pd.Index(scans.ids, name="id"), [f"{nm:g}" for nm in scans.axis])
    return table.to_csv().encode()


@pytest.fixture
def jpeg():
    Image.new("RGB", (80, 60), "gold").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


@pytest.fixture
def sees_banana(monkeypatch):
    """An encoder for which every photo is the text of a banana. It waits while the event is cleared."""
    texts, free = prompts(), threading.Event()
    vector = texts.vectors[texts.names.index("banana")]

    def graph(pixels):
        free.entered.set()
        assert free.wait(60)
        return np.tile(vector, (1, 50, 1))

    free.entered = threading.Event()
    free.set()
    monkeypatch.setattr(Encoder, "region_graph", lambda self: graph)
    return free
