import pickle

import ndonnx
import numpy as np
import onnxruntime
import pytest
import torch

from nutrispec.method.graph import Graph


class TwoHeads(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.body = torch.nn.Sequential(
            torch.nn.Conv2d(3, 4, 3, padding=1),
            torch.nn.BatchNorm2d(4),
            torch.nn.Dropout(),
            torch.nn.MaxPool2d(2),
            torch.nn.Upsample(scale_factor=2),
        )

    def forward(self, x):
        maps = self.body(x)
        return maps, maps.mean((2, 3))


@pytest.fixture
def module():
    torch.manual_seed(0)
    return TwoHeads()


@pytest.fixture
def graph(module):
    return Graph.from_torch(module, np.zeros((1, 3, 8, 8)), dynamic_axes=(0, 2, 3))


def images(*shape):
    return np.random.default_rng(0).normal(size=shape)


def test_matches_torch_at_other_sizes_and_leaves_the_module_training(module, graph):
    assert module.training
    x = images(5, 3, 12, 6)
    for got, wanted in zip(graph(x), module.eval()(torch.tensor(x).float()), strict=True):
        np.testing.assert_allclose(got, wanted.detach(), atol=1e-5)


def test_holds_no_paths_and_writes_no_files(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert b".py" not in Graph.from_torch(module, torch.zeros(1, 3, 8, 8)).onnx
    assert not list(tmp_path.iterdir())


def test_pickles_after_use(graph):
    x = images(2, 3, 8, 8)
    before = graph(x)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(graph))(x)[1], before[1])


def test_is_inlined_when_traced(graph):
    argument = ndonnx.argument(shape=("rows", 3, "height", "width"), dtype=ndonnx.float64)
    traced = graph(argument * 2)[1] + graph(argument)[1]
    built = ndonnx.build({"x": argument}, {"y": traced})
    x = images(3, 3, 4, 10)
    (got,) = onnxruntime.InferenceSession(built.SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(got, graph(x * 2)[1] + graph(x)[1], atol=1e-6)


def test_one_output_is_an_array():
    assert Graph.from_torch(torch.nn.Linear(3, 2), np.zeros((1, 3)))(images(7, 3)).shape == (7, 2)
