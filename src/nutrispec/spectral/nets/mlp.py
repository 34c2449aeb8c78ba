"""`mlp`: the network of `uncertainty-mlp` with a plain squared error. The paper lacks this ablation."""

from nutrispec.method import Fit, Task
from nutrispec.spectral.nets.layers import perceptron
from nutrispec.spectral.nets.settings import NetworkSettings
from nutrispec.spectral.nets.training import fit_network

Settings = NetworkSettings


def fit(task: Task, settings: Settings) -> Fit:
    return fit_network(task, settings, perceptron)
