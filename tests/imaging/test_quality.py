import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from nutrispec.imaging.translator.quality import MAX_PSNR, psnr, ssim


@given(st.integers(7, 40), st.integers(7, 40), st.floats(0.001, 0.5), st.integers(0, 99))
def test_both_agree_with_scikit_image(height, width, noise, seed):
    random = np.random.default_rng(seed)
    real = random.random((2, height, width))
    predicted = (real + random.normal(0, noise, real.shape)).clip(0, 1)
    for ours, theirs in ((psnr, peak_signal_noise_ratio), (ssim, structural_similarity)):
        expected = [theirs(a, b, data_range=1) for a, b in zip(real, predicted, strict=True)]
        assert ours(real, predicted) == pytest.approx(expected)


def test_identical_images_score_the_finite_best():
    image = np.zeros((8, 8))
    assert (psnr(image, image), ssim(image, image)) == (MAX_PSNR, 1)
