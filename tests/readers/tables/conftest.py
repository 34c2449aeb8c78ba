import numpy as np
import pandas as pd
import pytest

from nutrispec.readers.spectra import read_spectra


@pytest.fixture
def scans():
    """Six simulated spectra under their wavelengths, with ids as the index."""
    x = np.arange(850, 1050, 10)
    y = 0.6 + 0.1 * np.arange(6)[:, None] ** 2 % 0.7 + 0.2 * np.sin(x / 40 + np.arange(6)[:, None] * 2.1)
    return pd.DataFrame(y.round(5), columns=x, index=pd.Index(list("abcdef"), name="sample_id"))


@pytest.fixture
def read_saved(tmp_path):
    def read(text, name="scans.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_spectra(tmp_path / name, **options)

    return read


@pytest.fixture
def notes(caplog):
    caplog.set_level("INFO", "nutrispec")
    return caplog
