"""What every method must do: fit, predict, refuse, save, load and export. The data is simulated."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import nutrispec
from nutrispec.model.registry import COMPARATORS_ONLY, method_names
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture
from nutrispec.trust.disclosure import disclose

METHODS = [(kind, name) for kind in ("spectra", "images") for name in method_names(kind)]
QUICK = {
    "cnn": {"epochs": 2, "size": 32, "members": 2, "depths": (4, 8), "hidden": 8},
    "vgg16": {"epochs": 1, "size": 32, "members": 2},
}


@pytest.mark.parametrize(("kind", "method"), METHODS)
def test_the_contract(kind, method, request, tmp_path):
    training, test, faulty = spectra(request) if kind == "spectra" else images(request)
    model = nutrispec.train(training, method=method, options=QUICK.get(method))
    shown = model.predict(test, show_rejected=True)
    check_answers(model, test, shown)
    if kind == "spectra":  # so few photos teach nothing
        assert model.record.outcome.scores().n.tolist() == [60, 50, 60, 50]
        assert np.corrcoef(shown.fat, test.table.fat.astype(float))[0, 1] > 0.7
        assert shown.accepted.mean() > 0.7
    check_refusals(model, faulty)

    if method in COMPARATORS_ONLY:
        with pytest.raises(nutrispec.InputError, match="cannot be saved"):
            model.save(tmp_path / "model.nsm")
        assert not list(tmp_path.glob("*.nsm"))
        return
    model.save(tmp_path / "model.nsm")
    loaded = nutrispec.load(tmp_path / "model.nsm")
    pd.testing.assert_frame_equal(loaded.predict(test, show_rejected=True), shown)
    assert loaded.summary() == model.summary()
    check_export(loaded, [test, faulty], tmp_path / "model.onnx")


def spectra(request):
    mixtures = request.getfixturevalue("mixtures")
    training = mixtures()
    training.loc[:9, "protein"] = np.nan
    test = nutrispec.read(mixtures(20, seed=1))
    x = test.values[:2]
    faults = np.vstack([x[:, ::-1], x + (np.arange(40) == 20), 0 * x + 1, x * 1e9, x * np.nan])
    return training, test, nutrispec.Spectra.from_arrays(faults, test.axis)


def images(request):
    request.getfixturevalue("small_encoder")
    rig = request.getfixturevalue("rig")
    shape = (3 + len(rig.bands), 48, 48)
    faults = [np.zeros(shape, np.float32), np.ones(shape, np.float32)]
    return rig, rig[:4], replace(rig[:2], captures=per_row(ArrayCapture(one, rig.bands) for one in faults))


def check_answers(model, test, shown):
    assert shown.id.tolist() == test.ids.tolist()
    assert list(shown)[-4:] == ["widened", "basis", "accepted", "reason"]
    for name in model.panel.names:
        assert ((shown[f"{name}_low"] <= shown[name]) & (shown[name] <= shown[f"{name}_high"])).all()
    alone = model.predict(test[:1], show_rejected=True)
    np.testing.assert_allclose(alone[model.panel.names], shown[model.panel.names][:1], rtol=1e-4, atol=1e-6)


def check_refusals(model, faulty):
    table = model.predict(faulty)
    assert not table.accepted.any()
    assert (table.reason != "").all()
    assert table[model.panel.names].isna().all(axis=None)


def check_export(model, inputs, path):
    pytest.importorskip("ndonnx")
    nutrispec.export(model, path, show_rejected=True)
    session = onnxruntime.InferenceSession(path.read_bytes())  # so that no file beside it can be read
    (feed,) = session.get_inputs()
    names = [output.name for output in session.get_outputs()]
    for samples in inputs:
        x = model.inputs.prepare(samples)[0]
        given = x if feed.name == "spectra" else x.pixels(feed.shape[-1])
        found = dict(zip(names, session.run(None, {feed.name: given}), strict=True))
        with np.errstate(all="ignore"):
            expected = disclose(model.assess(x), show_rejected=True)
        assert set(found) == set(expected)
        for name in expected if samples is inputs[0] else ["accepted"]:
            np.testing.assert_allclose(found[name], expected[name], rtol=2e-3, atol=2e-3, err_msg=name)
