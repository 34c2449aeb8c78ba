import os
from pathlib import Path

import pytest
from hypothesis import settings

for variable in ("NUTRISPEC_JOBS", "OMP_NUM_THREADS"):  # the tests themselves run side by side
    os.environ.setdefault(variable, "1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The public data sets, which are not part of the project."""
    folder = Path(os.environ.get("NUTRISPEC_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set NUTRISPEC_DATA to their folder")
    return folder


@pytest.fixture
def cli():
    """Run the command in this process: `cli("train", path, "-o", out)` has exit_code, stdout and stderr."""
    from typer.testing import CliRunner

    from nutrispec.cli import app

    return lambda *args: CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False)


@pytest.fixture(scope="session")
def mixtures():
    """Simulated scans of fat, protein and carbohydrate mixtures, as a table: `mixtures(rows, seed)`."""
    import numpy as np
    import pandas as pd

    axis = np.arange(900, 1060, 4)
    peaks = np.exp(-(((axis - np.array([[930], [975], [1020]])) / 25) ** 2))

    def make(rows=60, seed=0):
        random = np.random.default_rng(seed)
        grams = random.uniform(2, 30, (rows, 3))
        values = (
            0.5 + grams @ peaks / 40 + random.normal(0, 0.05, (rows, 1)) + random.normal(0, 0.002, (rows, 40))
        )
        lab = pd.DataFrame(
            (grams + random.normal(0, 0.1, grams.shape)).round(2), columns=["fat", "protein", "carbs"]
        )
        lab.insert(0, "sample_id", [f"{seed}{row:03}" for row in range(rows)])
        return pd.concat([lab, pd.DataFrame(values.round(6), columns=axis.astype(str))], axis=1)

    return make


@pytest.fixture(scope="session")
def mixture_model(mixtures):
    import nutrispec

    return nutrispec.train(mixtures(), signal="absorbance")
