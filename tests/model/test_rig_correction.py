"""White, dark and flat-field correction, and registration. The rig is simulated."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from scipy import ndimage

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.imaging.correction.rig import correction_of
from nutrispec.model.rig_references import corrected
from nutrispec.samples.base import per_row, row_fields
from nutrispec.samples.captures import Captures
from nutrispec.samples.memory_capture import ArrayCapture

BANDS = (910.0, 970.0)
SIDE = 48
RIG = replace(simulate_rig(objects=3, views=1, size=SIDE), bands=BANDS)
TRUTH = RIG.pixels(SIDE)
Y, X = (np.indices((SIDE, SIDE)) + 0.5) / SIDE - 0.5
LEDS = np.array([0.8, 0.85, 0.7, 0.5, 0.25])[:, None, None]
LIGHT = LEDS * np.stack([1 - (Y - 0.05 * led) ** 2 - X**2 for led in range(5)])
DARK = 0.04 + 0.02 * X + 0 * LIGHT
TILE = np.where(np.maximum(abs(X), abs(Y)) < 0.2, 1, 0.1)


def captures(images, bands=BANDS):
    rows = per_row(ArrayCapture(np.float32(image), bands) for image in images)
    if len(rows) == len(RIG):
        return replace(RIG, captures=rows, bands=bands)
    ids = [f"frame-{number}" for number in range(len(rows))]
    return Captures(
        captures=rows, bands=bands, **row_fields(len(rows), "frames", ids, pd.DataFrame({"id": ids}))
    )


def shot(reflectance):
    return captures([DARK + LIGHT * reflectance])


def moved(images, matrix, shift):
    """The last band, turned and scaled about the centre and shifted by pixels."""
    images = images.copy()
    centre = (np.array(images.shape[2:]) - 1) / 2
    for image in images:
        offset = centre - matrix @ centre + shift
        image[-1] = ndimage.affine_transform(image[-1], matrix, offset, mode="nearest")
    return images


FOODS = captures(DARK + LIGHT * TRUTH)


@pytest.mark.parametrize(
    "references",
    [
        {"white": shot(1), "dark": shot(0)},
        {"white": shot(1), "dark": captures([DARK[:3]], ())},
        {"white": shot(TILE), "flat": shot(0.4), "dark": shot(0)},
        {"white": captures([DARK + LIGHT * 0.9, DARK + LIGHT * 1.1]), "dark": shot(0)},
    ],
)
def test_the_references_give_back_the_reflectance(references):
    once = corrected(FOODS, **references)
    np.testing.assert_allclose(once.pixels(SIDE), TRUTH, atol=0.015)
    np.testing.assert_array_equal(correction_of(once).apply(once).pixels(SIDE), once.pixels(SIDE))
    np.testing.assert_array_equal(replace(once, bands=(970.0,)).pixels(32)[:, 3], once.pixels(32)[:, 4])


def test_a_flat_field_alone_evens_the_light_and_keeps_burnt_pixels_white():
    correction = correction_of(corrected(FOODS, flat=shot(0.4), dark=shot(0)))
    assert np.ptp(correction.apply(shot(0.5)).pixels(SIDE), axis=(2, 3)).max() < 0.01
    assert correction.apply(captures([1 + 0 * LIGHT])).pixels(SIDE).min() > 0.999


@pytest.mark.parametrize(
    ("references", "message"),
    [
        ({"white": shot(0), "dark": shot(1)}, "not swapped"),
        ({"white": shot(1.3)}, "burnt out in red, green"),
        ({"white": shot(TILE)}, "needs a flat reference"),
        ({"white": shot(0.18), "dark": shot(0)}, "brighter than white"),
        ({"white": shot(np.array([1, 1, 1, 1, 0])[:, None, None]), "dark": shot(0)}, "level in band 970"),
        ({"dark": shot(0.6)}, "darker than the dark"),
        ({"white": captures([LIGHT[:4]], (910.0,))}, "lacks band_970"),
        ({"white": captures([LIGHT[:, :36]])}, "is 48 x 36 pixels"),
        ({"white": "absent.png"}, "In `white`: .*does not exist"),
    ],
)
def test_references_that_would_spoil_the_images_are_refused(references, message):
    with pytest.raises(nutrispec.InputError, match=message):
        corrected(FOODS, **references)


@pytest.mark.parametrize("seed", range(2))
def test_a_band_is_put_back_whatever_its_contrast(seed):
    random = np.random.default_rng(seed)
    scenes = ndimage.gaussian_filter(random.normal(size=(6, 1, 72, 96)), 3, axes=(2, 3))
    scenes = 0.5 + 0.4 * np.tanh(15 * scenes) * np.array([1, 0.8, 0.6, 0.7, -1])[:, None, None]
    misplaced = moved(scenes, np.eye(2) + random.normal(0, 0.03, (2, 2)), random.uniform(-7, 7, 2))
    registered = corrected(captures(misplaced), register=True)
    found = np.stack([capture.read(None, BANDS) for capture in registered.captures])
    assert np.abs(misplaced - scenes)[:, 4].mean() > 0.1
    assert np.abs(found - scenes)[:, 4, 12:-12, 12:-12].mean() < 0.01
    np.testing.assert_array_equal(found[:, :4], np.float32(scenes[:, :4]))


def test_a_band_of_noise_is_left_alone():
    images = TRUTH[:, :4].copy()
    images[:, 3] = np.random.default_rng(0).random(images[:, 3].shape)
    found = corrected(captures(images, (910.0,)), register=True)
    assert not correction_of(found).registration.displacements.any()


def test_corrections_are_for_a_rigs_own_images(mixtures):
    with pytest.raises(nutrispec.InputError, match="`register` is for images"):
        nutrispec.train(mixtures(), register=True)
    with pytest.raises(nutrispec.InputError, match="Leave out `white` or `translator`"):
        nutrispec.train(FOODS, white=shot(1), translator="translator.nsm")
    with pytest.raises(nutrispec.InputError, match="only RGB is in use"):
        nutrispec.train(FOODS, register=True, bands=())


def test_the_model_and_its_export_correct_raw_images(cli, tmp_path):
    pytest.importorskip("torch")
    pytest.importorskip("ndonnx")
    raw = captures(DARK + LIGHT * moved(TRUTH, np.eye(2), (3, -2)))
    files = {"foods": raw, "white": shot(1), "dark": shot(0)}
    foods, white, dark = (write_rig(images, tmp_path / name) for name, images in files.items())
    settings = ("epochs=2", "size=32", "members=2", "depths=4,8", "hidden=8")
    arguments = ["train", foods, "--method", "cnn", "--white", white, "--dark", dark, "--register"]
    arguments += ["--bands", "970", "-o", tmp_path / "model.nsm", *(f"--option={one}" for one in settings)]
    assert cli(*arguments).exit_code == 0
    model = nutrispec.load(tmp_path / "model.nsm")
    assert model.summary()["rig_correction"] == ["shading", "registration"]
    assert len(model.provenance.names) > 2 * len(RIG)

    images = replace(nutrispec.read(foods), bands=(970.0,))
    seen = model.inputs.prepare(images)[0].pixels(SIDE)
    assert np.abs(seen - TRUTH[:, [0, 1, 2, 4]])[..., 4:-4, 4:-4].mean(axis=(0, 2, 3)).max() < 0.01
    nutrispec.export(model, tmp_path / "model.onnx", show_rejected=True)
    (value,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(
        ["value"], {"pixels": images.pixels(32)}
    )
    table = model.predict(foods, show_rejected=True)
    np.testing.assert_allclose(value, table[model.panel.names], rtol=1e-3, atol=1e-3)

    ageing = np.array([1, 1, 1, 1, 0.5])[:, None, None]
    aged = write_rig(captures(DARK + ageing * (raw.pixels(SIDE) - DARK)), tmp_path / "aged")
    new_white = write_rig(shot(ageing), tmp_path / "new-white")
    assert model.predict(aged).reason.str.contains("band 970 is dim").all()
    arguments = ["predict", tmp_path / "model.nsm", aged, "--white", new_white, "--dark", dark]
    cli(*arguments, "--show-rejected", "-o", tmp_path / "aged.csv")
    renewed = pd.read_csv(tmp_path / "aged.csv")
    assert renewed.reason.fillna("").tolist() == table.reason.tolist()
    assert not table.reason.str.contains("band").any()
    np.testing.assert_allclose(renewed.energy_kcal, table.energy_kcal, rtol=0.01)
    with pytest.raises(nutrispec.InputError, match="trained with `white`, `dark`"):
        nutrispec.with_references(model, white=new_white)
