"""The network after Wi-HSNN. tests/model/test_contract.py trains, saves and exports the method."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from nutrispec.errors import InputError
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.imaging.wi_hsnn import training
from nutrispec.imaging.wi_hsnn.network import grow_network

UNITS = (200, 100)


def test_added_pairs_lower_the_error_on_unseen_digits():
    x, labels = load_digits(return_X_y=True)
    x = (x - x.mean(axis=0)) / np.sqrt(x.var(axis=0).sum())
    y = np.eye(10)[labels]
    one, six = (grow_network(x[:1000], y[:1000], pairs, UNITS, 4, 0) for pairs in (1, 6))
    assert np.mean((six(x[1000:]) - y[1000:]) ** 2) < np.mean((one(x[1000:]) - y[1000:]) ** 2)
    assert np.mean(six(x[1000:]).argmax(axis=1) == labels[1000:]) > 0.91
    np.testing.assert_array_equal(six.entrances[0], one.entrances[0])


@pytest.mark.parametrize("shape", [(30, 80), (80, 5)])
def test_the_unit_of_a_target_changes_nothing(shape):
    x = np.random.default_rng(0).normal(size=shape) / np.sqrt(shape[1])
    grams = x[:, :1] + x[:, 1:2] ** 2
    plain, scaled = (grow_network(x, y, 3, UNITS, 4, 0)(x) for y in (grams, 1000 * grams + 7))
    np.testing.assert_allclose(scaled, 1000 * plain + 7, atol=1e-3)
    np.testing.assert_allclose(grow_network(x, 0 * grams + 2, 3, UNITS, 4, 0)(x), 2)


def test_encoders_of_different_sizes_are_refused(monkeypatch):
    monkeypatch.setattr(Encoder, "open", lambda name: Encoder(name, "", "0" * 64, int(name)))
    with pytest.raises(InputError, match="224 takes 224, 384 takes 384"):
        training.fit(None, training.Settings(("224", "384")))
