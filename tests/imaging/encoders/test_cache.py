"""The first download, from a stand-in hub on this machine, and a cache that is damaged afterwards."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy

from nutrispec.errors import InputError
from nutrispec.imaging.encoder import cache, convert, frozen
from nutrispec.imaging.encoder.frozen import Encoder

NAME = "someone/tiny"
COMMIT = "c" * 40
PIXELS = np.random.default_rng(0).random((3, 32, 32), np.float32)
DAMAGES = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "one bit": lambda content: content[:-20] + bytes([content[-20] ^ 1]) + content[-19:],
}


class Hub(BaseHTTPRequestHandler):
    """Serves `server.files`, but for paths that contain `server.refused`."""

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def do_HEAD(self):
        files = self.server.files
        path = self.path.partition("?")[0]
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(files[name]), "oid": COMMIT} for name in files
            ]
            body = json.dumps(listed).encode()
        elif path.startswith("/api/"):
            body = json.dumps(
                {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]}
            ).encode()
        else:
            body = files.get(path.rpartition("/")[2], b"")
        self.send_response(403 if self.server.refused and self.server.refused in path else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        return body

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.files = {path.name: path.read_bytes() for path in tiny.iterdir()}
    server.refused = ""
    download = huggingface_hub.snapshot_download
    here = {
        "endpoint": f"http://127.0.0.1:{server.server_port}",
        "cache_dir": tmp_path / "hub",
        "token": False,
    }
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *a, **k: download(*a, **k, **here))
    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("NUTRISPEC_ENCODERS", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def quick_export(tiny, monkeypatch, encoder_cache):
    """Copies the graph that PyTorch exported once, which takes seconds each time."""
    with monkeypatch.context() as patch:
        patch.setenv("NUTRISPEC_CACHE", str(encoder_cache))
        exact = Encoder.open(tiny).graph(exact=True).onnx
    monkeypatch.setattr(convert, "export", lambda *arguments: arguments[-1].write_bytes(exact))


def pooled():
    """As a new process would find it."""
    frozen._graph.cache_clear()
    return Encoder.open(NAME).encode(PIXELS)["pooled"]


def test_the_first_download_fails_and_then_succeeds(hub, tiny):
    for hub.refused in ("/", "model.safetensors", "/"):  # the last finds half a download
        with pytest.raises(InputError, match=r"cannot be downloaded.*hf download someone/tiny"):
            pooled()
    hub.refused = ""
    np.testing.assert_array_equal(pooled(), Encoder.open(tiny).graph()(PIXELS[None])[0][0])
    hub.refused = "/"
    assert Encoder.open(NAME).revision == COMMIT
    assert pooled().shape == (16,)


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize(
    "patterns", ["names/*.pin", "*/embeddings/*/*", "*/int8.onnx */embeddings/*/*", "**/*"]
)
def test_a_damaged_cache_rebuilds_itself(quick_export, hub, patterns, damage):
    expected = pooled()
    files = [path for pattern in patterns.split() for path in cache.root().glob(pattern) if path.is_file()]
    assert files
    for path in files:
        if len(content := path.read_bytes()) > 20:
            path.write_bytes(DAMAGES[damage](content))
    np.testing.assert_array_equal(pooled(), expected)
    hub.refused = "/"
    np.testing.assert_array_equal(pooled(), expected)


def test_damaged_weights_from_the_hub_are_fetched_again(quick_export, hub, tmp_path):
    Encoder.open(NAME)
    (weights,) = tmp_path.glob("hub/*/snapshots/*/model.safetensors")
    weights.write_bytes(b"cut")
    assert pooled().shape == (16,)


@pytest.mark.parametrize("stored", [{"other": np.ones(2)}, {"wanted": np.full(2, np.nan)}])
def test_an_entry_with_other_content_is_computed_again(stored, tmp_path):
    safetensors.numpy.save_file(stored, tmp_path / "entry")
    found = cache.remembered(tmp_path / "entry", ["wanted"], lambda: {"wanted": np.zeros(2)})
    assert found["wanted"].tolist() == [0, 0]
