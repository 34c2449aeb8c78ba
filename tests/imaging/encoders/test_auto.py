"""`auto` and `encoder` from pixels to predictions, on the simulated rig with an untrained encoder."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import nutrispec
from nutrispec.datasets.rig import simulate_rig
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.imaging.heads.vocabulary import Vocabulary
from nutrispec.model.export import export
from nutrispec.model.image_input import ImageInput
from nutrispec.numerics.linalg import unit_rows
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture
from nutrispec.trust.verdict import Verdict

TRAINING, TEST = simulate_rig(objects=8, views=2, size=32), simulate_rig(objects=4, views=1, size=32, seed=1)


@pytest.fixture
def train(tiny):
    return lambda data=TRAINING, **choices: nutrispec.train(data, options={"encoder": str(tiny)}, **choices)


def changed(captures, change):
    pixels = (change(capture.read(None, captures.bands)) for capture in captures.captures)
    return replace(captures, captures=per_row(ArrayCapture(planes, captures.bands) for planes in pixels))


def scores(model, test=TEST):
    table = model.predict(test, show_rejected=True)
    error = np.abs(table.energy_kcal / test.column("energy_kcal").astype(float) - 1).median()
    return (table.label == test.column("label")).mean(), error


def test_bands_are_used_where_they_help(train):
    model = train()
    (accuracy, error), (rgb_accuracy, rgb_error) = scores(model), scores(train(bands=()))
    assert accuracy > 0.9 and rgb_accuracy < 0.7
    assert error < 0.15 < rgb_error
    assert "lowered the held-out error of the class" in model.record.details[1]


def test_useless_bands_change_nothing(train):
    random = np.random.default_rng(0)
    noisy = changed(TRAINING, lambda x: np.concatenate([x[:3], random.random(x[3:].shape, np.float32)]))
    choices = {"targets": ["energy_kcal"], "label": "label"}
    with_bands, without = train(noisy, **choices), train(bands=(), **choices)
    assert "only RGB is used" in with_bands.record.details[1]
    pd.testing.assert_frame_equal(with_bands.predict(TEST), without.predict(TEST), atol=0.1, rtol=0.01)


def test_unfamiliar_photos_and_dead_bands_are_rejected(train):
    model = train()
    assert model.predict(TEST).accepted.mean() > 0.8
    assert not model.predict(changed(TEST, lambda x: 1 - x)).accepted.any()
    assert not model.predict(
        changed(TEST, lambda x: x * (np.arange(len(x)) != 9)[:, None, None])
    ).accepted.any()


def test_a_faulty_band_is_named_by_the_model_its_file_and_its_export(train, tmp_path):
    train().save(tmp_path / "m.nsm")
    model = nutrispec.load(tmp_path / "m.nsm")
    pixels = TEST[:3].pixels(32)
    pixels[1, 9] *= 0.7
    pixels[2, 9] = np.roll(pixels[2, 9], 2, axis=1)
    reasons = model.predict(
        replace(TEST[:3], captures=per_row(ArrayCapture(one, TEST.bands) for one in pixels))
    ).reason
    assert reasons[1].startswith("band 910 is dim")
    assert reasons[2].startswith("band 910 is out of register")
    export(model, tmp_path / "m.onnx")
    (verdicts,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["verdict"], {"pixels": pixels})
    assert verdicts.tolist() == [Verdict.ACCEPTED, Verdict.LIGHT, Verdict.REGISTER]


def test_a_model_keeps_its_own_food_texts(train, tiny, tmp_path, monkeypatch):
    """The texts are stand-ins: the tiny encoder's own view of one photo of each food."""
    encoder = Encoder.open(tiny)
    vocabulary = Vocabulary(encoder.sha256, unit_rows(encoder.embed(TRAINING[::16])))
    with monkeypatch.context() as patch:
        patch.setattr(ImageInput, "vocabulary", staticmethod(lambda: vocabulary))
        model = train(label="label", bands=())
    assert model.predictor.foods is not None
    model.save(tmp_path / "m.nsm")
    doubt = nutrispec.load(tmp_path / "m.nsm").predictor.estimate(TEST).doubt
    np.testing.assert_array_equal(doubt, model.predictor.estimate(TEST).doubt)
    export(model, tmp_path / "m.onnx")
    (accepted,) = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(
        ["accepted"], {"pixels": TEST.pixels(32)[:, :3]}
    )
    assert accepted.tolist() == model.predict(TEST).accepted.tolist()


def test_twelve_bits_in_sixteen_do_as_well(train):
    model = train(changed(TRAINING, lambda x: x / 16))
    assert model.predictor.viewer.gain == 16
    assert scores(model, changed(TEST, lambda x: x / 16))[0] > 0.9


def test_a_class_without_references_gets_no_narrow_interval(train):
    known = TRAINING.table.energy_kcal.where(~TRAINING.table.label.str.contains("bread"), "")
    model = train(replace(TRAINING, table=TRAINING.table.assign(energy_kcal=known)))
    table = model.predict(TEST[TEST.table.label.str.contains("bread").to_numpy()], show_rejected=True)
    assert (table.energy_kcal_high - table.energy_kcal_low > np.ptp(known[known != ""].astype(float))).all()


@pytest.mark.parametrize("choices", [{}, {"label": "label"}, {"targets": ["mass_g"], "method": "encoder"}])
def test_saved_and_exported_models_give_the_same_answers(train, tmp_path, choices):
    model = train(**choices)
    expected = model.predict(TEST, show_rejected=True)
    model.save(tmp_path / "m.nsm")
    pd.testing.assert_frame_equal(
        nutrispec.load(tmp_path / "m.nsm").predict(TEST, show_rejected=True), expected
    )
    export(model, tmp_path / "m.onnx", show_rejected=True)
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    (uncertainty,) = session.run(["uncertainty"], {"pixels": TEST.pixels(32)})
    np.testing.assert_allclose(uncertainty, expected.uncertainty, atol=1e-3)


@pytest.mark.parametrize("method", ["auto", "encoder"])
def test_released_model_files_keep_their_answers(tiny, monkeypatch, method):
    saved = tiny.parent
    monkeypatch.setenv("NUTRISPEC_ENCODERS", str(saved))
    result = nutrispec.load(saved / f"{method}.nsm").predict(saved / "input.csv", show_rejected=True)
    expected = pd.read_csv(saved / f"{method}.csv").drop(columns="reason")
    pd.testing.assert_frame_equal(result[expected.columns], expected, check_dtype=False, rtol=0.02, atol=0.02)
