import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.samples.memory_capture import ArrayCapture


def test_bands_come_in_the_order_asked_and_integers_are_scaled():
    pixels = np.arange(5, dtype=np.uint8)[:, None, None] * np.full((4, 6), 51, np.uint8)
    read = ArrayCapture(pixels, (405.0, 850.0)).read(None, (850.0, 405.0))
    assert read.dtype == np.float32
    np.testing.assert_allclose(read[:, 0, 0], [0, 0.2, 0.4, 0.8, 0.6])


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 40))
def test_any_size_reads_square_and_stays_in_range(height, width, size):
    pixels = np.random.default_rng(0).integers(0, 2, (3, height, width)).astype(float)
    read = ArrayCapture(pixels).read(size, ())
    assert read.shape == (3, size, size)
    assert 0 <= read.min() <= read.max() <= 1


def test_the_key_follows_the_content():
    pixels = np.zeros((4, 2, 2))
    key = ArrayCapture(pixels, (850.0,)).key
    assert key == ArrayCapture(pixels.copy(), (850,)).key
    assert key not in (ArrayCapture(pixels + 0.1, (850.0,)).key, ArrayCapture(pixels, (940.0,)).key)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.zeros((8, 8, 3)), "R, G, B"),
        (np.full((3, 8, 8), 255.0), "from 0 to 1"),
        (np.full((3, 8, 8), np.nan), "from 0 to 1"),
    ],
)
def test_other_layouts_and_scales_are_refused(pixels, message):
    with pytest.raises(InputError, match=message):
        ArrayCapture(pixels)


def test_a_missing_band_is_named():
    with pytest.raises(InputError, match="850 nm"):
        ArrayCapture(np.zeros((3, 2, 2))).read(None, (850.0,))
