"""From the page to the encoder's first download, its conversion, its cache and ONNX Runtime."""

import re
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from nutrispec.food.plate.reader import plate_reader
from nutrispec.food.prompts import prompts
from nutrispec.imaging.encoder import convert, source
from nutrispec.imaging.encoder.frozen import Encoder

hub = pytest.importorskip("huggingface_hub")
onnx = pytest.importorskip("onnx")
TINY = Path(__file__).parents[2] / "saved" / "frozen-encoder" / "tiny"


def export_banana(folder, size, mean, std, path):
    """In place of PyTorch's export, which takes seconds: a graph that sees a banana in every region."""
    texts = prompts()
    regions = np.tile(texts.vectors[texts.names.index("banana")], (1, 50, 1)).astype(np.float32)
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["" : 21]> sees (float[1, 3, 32, 32] pixels) => (float[1, 50, d] regions)'
        "{ regions = Identity(banana) }"
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(regions, "banana"))
    onnx.save(model, path)


def test_a_failed_download_is_explained_and_the_next_try_succeeds(visit, choose, jpeg, monkeypatch, tmp_path):
    downloads = []

    def download(name, **choices):
        downloads.append(name)
        if len(downloads) == 1:
            raise ConnectionError
        return TINY

    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path))
    monkeypatch.delenv("NUTRISPEC_ENCODERS", raising=False)
    monkeypatch.setattr(hub, "snapshot_download", download)
    monkeypatch.setattr(convert, "export_regions", export_banana)
    monkeypatch.setattr(plate_reader(), "encoder", Encoder("someone/tiny", "c" * 40, source.digest(TINY), 32))

    page = visit("meal")
    choose(page, "Take a photo", ("image.jpg", jpeg))
    message = page.locator(".entry .notice")
    expect(message).to_contain_text("cannot be downloaded")
    assert not re.search(r"--\w| field", message.inner_text())
    page.get_by_role("button", name="Try again").tap()
    expect(page.locator(".food .name")).to_have_text("banana")
    choose(page, "Take a photo", ("image.jpg", jpeg))
    expect(page.locator(".food .name")).to_have_text(["banana", "banana"])
    assert len(downloads) == 2
