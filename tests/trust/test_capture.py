"""The capture check, on the simulated rig."""

from dataclasses import replace

import numpy as np
import pytest

from nutrispec.datasets.rig import simulate_rig
from nutrispec.numerics.folds import group_folds
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture
from nutrispec.trust.capture.check import CaptureCheck
from nutrispec.trust.capture.pairs import check_pairs

SIZE = 48
BANDS = (850.0, 910.0)
TRAINING = replace(simulate_rig(objects=8, views=1, size=SIZE), bands=BANDS)
TEST = replace(simulate_rig(objects=3, views=1, size=SIZE, seed=1), bands=BANDS)
GROUPS = np.arange(len(TRAINING))


def calibrated(captures, bands=BANDS):
    return CaptureCheck.calibrate(captures, SIZE, bands, group_folds(GROUPS, 5, 0), GROUPS)[0]


@pytest.fixture(scope="module")
def check():
    return calibrated(TRAINING)


def changed(captures, channels, change):
    pixels = captures.pixels(SIZE)
    pixels[:, channels] = np.clip(change(pixels[:, channels]), 0, 1)
    return replace(captures, captures=per_row(ArrayCapture(planes, BANDS) for planes in pixels))


def test_sound_captures_pass(check):
    assert (check.scores(TEST) < 1).all()
    assert set(check.diagnose(TEST)) == {""}


@pytest.mark.parametrize(
    ("channels", "change", "cause"),
    [
        (slice(None), lambda x: x * 0.7, "is too dark;"),
        (slice(None), lambda x: x * 1.3, "is too bright"),
        (slice(None), lambda x: x * 20, "is too bright, and partly burnt out"),
        (slice(None), lambda x: x * 0, "is too dark;"),
        (slice(0, 3), lambda x: x * 0.7, "is too dark beside its bands"),
        (slice(3, 5), lambda x: x * 0.7, "bands 850, 910 are dim"),
        (0, lambda x: x * 0.7, "has too little red"),
        (3, lambda x: x * 0, "band 850 is dim"),
        (4, lambda x: x * 1.3, "band 910 is too bright"),
        (4, lambda x: np.roll(x, 2, axis=1), "band 910 is out of register"),
        (3, lambda x: np.roll(x, 12, axis=2), "band 850 does not match the photo"),
    ],
)
def test_each_fault_is_refused_by_name(check, channels, change, cause):
    faulty = changed(TEST, channels, change)
    assert (check.scores(faulty).max(axis=1) > 1).all()
    assert np.mean([text.startswith(cause) for text in check.diagnose(faulty)]) > 0.8


def test_a_band_of_another_object_is_refused(check):
    assert (check.scores(changed(TEST, 4, lambda x: np.roll(x, 5, axis=0)))[:, 1] > 1).mean() > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_any_gain_on_any_channel_is_measured(check, seed):
    random = np.random.default_rng(seed)
    channel = int(random.integers(5))
    gain = random.uniform(0.3, 0.9)
    readings = check.meter.read(changed(TEST, channel, lambda x: x * gain))
    found = check.lighting.faults(readings.levels, readings.shapes) * check.lighting.limits
    assert np.median(found[:, 1 + channel]) == pytest.approx(np.log(gain), rel=0.2)


def test_a_rigs_fixed_offset_is_usual_and_its_absence_is_not():
    check = calibrated(changed(TRAINING, 3, lambda x: np.roll(x, 2, axis=2)))
    assert (check.scores(changed(TEST, 3, lambda x: np.roll(x, 2, axis=2))) < 1).all()
    assert (check.scores(TEST)[:, 1] > 1).all()


def test_a_band_of_pure_noise_refuses_little():
    def noise(planes):
        return np.random.default_rng(len(planes)).uniform(0.2, 0.6, planes.shape)

    check = calibrated(changed(TRAINING, 3, noise))
    assert (check.scores(changed(TEST, 3, noise)) > 1).any(axis=1).mean() < 0.1


def test_bands_that_a_model_does_not_use_are_not_checked():
    check = calibrated(TRAINING, bands=())
    assert (check.scores(changed(TEST, 3, lambda x: x * 0)) < 1).all()


def test_misfits_in_a_training_set_are_found_without_a_sound_set():
    def spoil(planes):
        planes[[0, 20]] = planes[[20, 0]]
        planes[7] = np.roll(planes[7], 2, axis=0)
        return planes

    pairing = check_pairs(changed(TRAINING, 4, spoil), GROUPS)
    assert np.argwhere(pairing.foreign | pairing.displaced).tolist() == [[0, 1], [7, 1], [20, 1]]
    assert not pairing.offsets.any()
