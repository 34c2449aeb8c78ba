from dataclasses import replace

import numpy as np
import pytest

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.imaging.encoder.frozen import OUTPUTS, Encoder
from nutrispec.method.graph import Graph


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """Simulated captures, as files of 48 pixels a side."""
    pytest.importorskip("torch")
    captures = replace(simulate_rig(objects=3, views=1, size=48), bands=(910.0, 970.0))
    return nutrispec.read(write_rig(captures, tmp_path_factory.mktemp("rig")))


@pytest.fixture
def small_encoder(monkeypatch, tmp_path):
    """One random convolution stands in for a pretrained encoder."""
    import torch

    class Features(torch.nn.Conv2d):
        def forward(self, pixels):
            return super().forward(pixels).relu().mean((2, 3)).chunk(len(OUTPUTS), dim=1)

    torch.manual_seed(0)
    graph = Graph.from_torch(Features(3, 8 * len(OUTPUTS), 4, 4), np.zeros((1, 3, 48, 48)))
    monkeypatch.setenv("NUTRISPEC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Encoder, "open", lambda name: Encoder("small", "", "0" * 64, 48))
    monkeypatch.setattr(Encoder, "graph", lambda self: graph)
