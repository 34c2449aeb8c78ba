from dataclasses import replace

import numpy as np
import pytest

from nutrispec.method.contract import Task
from nutrispec.model.registry import COMPARATORS_ONLY, find_method
from nutrispec.nutrition.target import Target


def mixtures(seed):
    random = np.random.default_rng(seed)
    y = random.uniform(0, 1, (80, 2))
    peaks = np.exp(-(((np.arange(30) - np.array([[9], [20]])) / 4) ** 2))
    x = y @ peaks + np.linspace(0, 2, 30) + random.normal(0, 0.002, (80, 30))
    return Task(x, y * (1, 100), (Target("a"), Target("b")), np.arange(80))


def fit(name, task):
    method = find_method("spectra", name)
    return method.fit(task, method.Settings())


@pytest.mark.parametrize("name", COMPARATORS_ONLY)
def test_each_learns_in_spite_of_missing_lab_values(name):
    task, new = mixtures(0), mixtures(1)
    task.y[:10, 0] = np.nan
    fitted = fit(name, task)
    for estimate, truth in ((fitted.held_out, task.y), (fitted.predictor.estimate(new.x), new.y)):
        assert (np.sqrt(np.nanmean((estimate.value - truth) ** 2, axis=0)) < 0.5 * new.y.std(axis=0)).all()
        assert (estimate.spread > 0).all()


def test_held_out_rows_have_no_twin_in_training():
    task = mixtures(0)
    noise = np.random.default_rng(2).normal(size=task.y.shape)
    twins = replace(task, y=noise).take(np.repeat(np.arange(80), 2))
    assert np.corrcoef(fit("knn", twins).held_out.value[:, 0], twins.y[:, 0])[0, 1] < 0.4
