import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.datasets.rig import simulate_rig
from nutrispec.errors import InputError
from nutrispec.imaging.translator.architectures import UNet
from nutrispec.imaging.translator.predictor import PredictedCapture, Translator
from nutrispec.imaging.translator.quality import psnr
from nutrispec.imaging.translator.scores import score_translator, typical_and_worst
from nutrispec.imaging.translator.training import train_translator
from nutrispec.method.graph import Graph
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture, resized
from nutrispec.storage.archive import save_part

BANDS = (405.0, 850.0)
RIG = replace(simulate_rig(3, 1, 32), bands=BANDS)
NEW = replace(simulate_rig(1, 1, 32, seed=1), bands=BANDS)


@pytest.fixture(scope="module")
def translator():
    return train_translator(RIG, RIG.ids, size=32, epochs=25, batch_size=8)


def test_it_beats_a_constant_on_new_objects(translator):
    scores = score_translator(translator, NEW, RIG)
    assert scores.band.tolist() == list(BANDS)
    assert (scores.psnr > scores.constant_psnr + 8).all()
    assert (scores.ssim > scores.constant_ssim).all()
    errors = psnr(NEW.pixels(32)[:, 3:], translator.apply(NEW).pixels(32)[:, 3:])
    assert scores.psnr.tolist() == pytest.approx(errors.mean(axis=0))
    assert typical_and_worst(translator, NEW)[:, 1].tolist() == errors.argmin(axis=0).tolist()


def test_the_pixel_baseline_is_exact_for_a_quadratic(translator):
    rgb = np.random.default_rng(0).random((8, 3, 32, 32))
    images = np.concatenate([rgb, rgb[:, :1] * rgb[:, 2:], np.full_like(rgb[:, :1], 0.3)], axis=1)
    captures = replace(NEW, captures=per_row(ArrayCapture(image, BANDS) for image in images))
    scores = score_translator(translator, captures[:4], captures[4:])
    assert scores.pixel_psnr.min() > 90
    assert (scores.constant_psnr > 90).tolist() == [False, True]


def test_predicted_bands_come_from_rgb_alone_and_have_their_own_keys(translator):
    photos = replace(NEW, bands=(), captures=per_row(ArrayCapture(rgb) for rgb in NEW.pixels(32)[:, :3]))
    predicted = pickle.loads(pickle.dumps(translator.apply(photos)))
    assert np.array_equal(predicted.pixels(32), translator.apply(NEW).pixels(32))
    assert np.array_equal(replace(predicted, bands=BANDS[1:]).pixels(32)[:, 3], predicted.pixels(32)[:, 4])
    assert not set(predicted.fingerprints()) & set(photos.fingerprints())
    with pytest.raises(InputError, match="970 nm"):
        replace(predicted, bands=(970.0,)).pixels(32)


def test_it_knows_its_training_photos_without_their_bands(translator):
    photos = replace(RIG, bands=(), captures=per_row(ArrayCapture(rgb) for rgb in RIG.pixels(32)[:, :3]))
    assert translator.has_seen(photos).all()
    assert not translator.has_seen(NEW).any()


@given(height=st.integers(1, 90), width=st.integers(1, 90))
def test_any_image_size(translator, height, width):
    photo = ArrayCapture(np.random.default_rng(0).random((3, height, width)))
    pixels = PredictedCapture(photo, translator).read(None, BANDS)
    assert (pixels.shape, pixels.dtype) == ((5, height, width), np.float32)
    assert 0 <= pixels.min() <= pixels.max() <= 1


def test_a_large_photo_passes_on_its_detail():
    green = torch.nn.Conv2d(3, 1, 1, bias=False)
    green.weight.data = torch.tensor([0.0, 1, 0]).reshape(1, 3, 1, 1)
    translator = Translator("auto", (850.0,), 32, Graph.from_torch(green, np.zeros((1, 3, 32, 32))), ())
    photo = ArrayCapture(resized(np.random.default_rng(0).random((3, 60, 80), dtype=np.float32), 120, 160))
    pixels = PredictedCapture(photo, translator).read(None, (850.0,))
    blurred = resized(photo.read(32, ()), 120, 160)[1]
    assert psnr(pixels[1], pixels[3]) > psnr(pixels[1], blurred) + 15


def test_unet_has_the_papers_depths_and_one_net_for_each_band():
    depths = [layer.out_channels for layer in UNet().modules() if isinstance(layer, torch.nn.Conv2d)]
    assert depths == [16, 32, 64, 128, 256, 256, 128, 64, 32, 16, 1]
    one, two = (
        train_translator(replace(NEW, bands=bands), NEW.ids, method="unet", size=32, epochs=1).apply(NEW)
        for bands in (BANDS[:1], BANDS)
    )
    np.testing.assert_allclose(two.pixels(32)[:, :4], one.pixels(32), atol=1e-5)


def test_using_a_saved_one_imports_no_torch(translator, tmp_path):
    save_part(translator, tmp_path / "t.nsm")
    code = (
        "import sys, nutrispec.imaging.cnn.predictor\n"
        "from nutrispec.imaging.translator.predictor import Translator\n"
        "from nutrispec.storage.archive import load_part\n"
        "print(load_part(sys.argv[1], Translator).bands, 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.nsm"], text=True)
    assert printed.strip() == "(405.0, 850.0) False"


def test_bad_requests_are_refused():
    with pytest.raises(InputError, match="Did you mean 'unet'"):
        train_translator(RIG, RIG.ids, method="u-net")
    with pytest.raises(InputError, match="band_<nm>"):
        train_translator(replace(RIG, bands=()), RIG.ids)
