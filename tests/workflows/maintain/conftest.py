"""A made-up food whose spectrum is a mix of fat and protein bands, and a model of it."""

import numpy as np
import pandas as pd
import pytest

import nutrispec

AXIS = np.linspace(900, 1200, 61)


def _scans(count, seed, *, axis=AXIS, other=False, repeats=1, noise=3e-4):
    """The same seed gives the same samples. The `other` instrument has a shift, a gain and a ripple."""
    random = np.random.default_rng(seed)
    amounts = random.uniform((5, 8), (30, 22), (count, 2))
    lab, baseline = amounts + random.normal(0, 0.3, amounts.shape), random.normal(0.5, 0.02, (count, 1))
    peaks = np.exp(-(((axis + 1.5 * other - np.array([[960], [1090]])) / 30) ** 2) / 2)
    values = (baseline + amounts @ peaks / 100) * (1 + 0.1 * other) + 0.03 * other * np.sin(axis / 17)
    rows = np.repeat(np.arange(count), repeats)
    values = values[rows] + np.random.default_rng([seed, other]).normal(0, noise, (len(rows), len(axis)))
    table = pd.DataFrame(
        {"id": [f"s{seed}-{i}" for i in rows], "fat_pct": lab[rows, 0], "protein_pct": lab[rows, 1]}
    )
    return pd.concat([table, pd.DataFrame(values, columns=[f"{nm:g}" for nm in axis])], axis=1)


@pytest.fixture(scope="session")
def scans():
    return _scans


@pytest.fixture(scope="session")
def model():
    return nutrispec.train(_scans(120, 0), signal="absorbance", nutrients={"carbohydrate": 0})


@pytest.fixture
def model_file(model, tmp_path):
    model.save(path := tmp_path / "model.nsm")
    return path


@pytest.fixture
def saved(tmp_path):
    def save(table, name="scans.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save
