from pathlib import Path

import pytest

SAVED = Path(__file__).parents[2] / "saved" / "frozen-encoder"


@pytest.fixture(scope="session")
def encoder_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def own_cache(encoder_cache, monkeypatch):
    monkeypatch.setenv("NUTRISPEC_CACHE", str(encoder_cache))


@pytest.fixture
def tiny():
    """The folder of a small, untrained transformer for 32 x 32 pixels."""
    return SAVED / "tiny"
