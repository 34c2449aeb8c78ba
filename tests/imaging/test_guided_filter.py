import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.imaging.translator.guided_filter import GuidedFilter


@given(st.integers(0, 999))
def test_a_band_that_is_linear_in_colour_gets_the_photos_detail(seed):
    random = np.random.default_rng(seed)
    large = random.random((2, 3, 16, 16), dtype=np.float32)
    mixing = random.uniform(0, 0.3, (2, 3)).astype(np.float32)
    expected = np.einsum("bc,rchw->rbhw", mixing, large) + 0.05

    def doubled(planes):
        return planes.repeat(2, axis=2).repeat(2, axis=3)

    planes = GuidedFilter().enlarged(expected[..., ::2, ::2], large[..., ::2, ::2], large, doubled)
    np.testing.assert_allclose(np.concatenate(list(planes), axis=1), expected, atol=0.01)
