"""The demonstration on the shipped Tecator data."""

from dataclasses import replace

import numpy as np

from nutrispec.datasets import load_tecator
from nutrispec.model import Model
from nutrispec.samples import Spectra
from nutrispec.workflows.train import train


def demo_model() -> Model:
    """Water, fat, protein and computed energy of meat, which has no carbohydrate."""
    return train(load_tecator()[0], nutrients={"carbohydrate": 0})


def demo_scans() -> Spectra:
    """Every eighth of the test scans that repeat no training scan, then the first again as if saved as reflectance."""
    training, test = load_tecator()
    seen = set(training.fingerprints())
    unseen = [row for row, key in enumerate(test.fingerprints()) if key not in seen][::8]
    scans = test[np.array([*unseen, unseen[0]])]
    values = scans.values.copy()
    values[-1] = 10 ** -values[-1]
    ids = scans.ids.copy()
    ids[-1] = "faulty"
    return replace(scans, values=values, ids=ids)
