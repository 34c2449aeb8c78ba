import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("NUTRISPEC_JOBS", "1")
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
