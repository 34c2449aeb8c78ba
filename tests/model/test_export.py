"""An exported file, run by ONNX Runtime alone, gives what `predict` gives."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.datasets.tecator import load_tecator
from nutrispec.model import export as exporting
from nutrispec.model.export import export
from nutrispec.model.traced_bands import with_predicted_bands
from nutrispec.trust.verdict import Verdict
from nutrispec.workflows.maintain.transfer import transfer

pytest.importorskip("ndonnx")
TRAINING, TEST = load_tecator()


def meat_model(method, **options):
    return nutrispec.train(TRAINING[:90], method=method, nutrients={"carbohydrate": 0}, options=options)


def exported(model, folder, **options):
    export(model, folder / "model.onnx", **options)
    return onnxruntime.InferenceSession((folder / "model.onnx").read_bytes())  # so no sidecar can be read


def run(session, x):
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, {session.get_inputs()[0].name: x}), strict=True))


def metadata(session):
    return {name: json.loads(text) for name, text in session.get_modelmeta().custom_metadata_map.items()}


def assert_agrees(session, x, model, samples, show_rejected=False):
    found, table = run(session, x), model.predict(samples, show_rejected=show_rejected)
    assert found["verdict"].tolist() == model.judge(samples)[0].verdict.tolist()
    assert found["accepted"].tolist() == table.accepted.tolist()
    for column, name in enumerate(model.panel.names):
        spread = np.nanstd(model.record.outcome.references.values[:, column])
        for output, end in (("value", ""), ("low", "_low"), ("high", "_high")):
            np.testing.assert_allclose(
                found[output][:, column], table[name + end], rtol=0, atol=1e-4 * spread
            )
    for name in {"uncertainty", "energy_mismatch", "confidence"} & set(table):
        np.testing.assert_allclose(found[name], table[name], rtol=1e-3, atol=1e-4)
    if model.classes:
        assert [[*model.classes, ""][label] for label in found["label"]] == table.label.fillna("").tolist()
    return found


def good_and_faulty_scans():
    x, bands = TEST.values, np.arange(100)
    holed = np.where(bands == 7, np.array([[np.nan], [np.inf]]), x[:2])
    faults = [10 ** -x[:3], x[:3, ::-1], x[:3] + (bands == 50), x[:3] * 5, x[:1] * 1e9, holed]
    return nutrispec.Spectra.from_arrays(np.vstack([x, *faults]), TEST.axis)


@pytest.fixture(scope="module")
def pls(tmp_path_factory):
    model = meat_model("pls")
    return model, exported(model, tmp_path_factory.mktemp("pls"))


def test_a_transferred_model_agrees_with_predict(pls, tmp_path):
    def on_new_instrument(scans):
        return replace(scans, values=1.03 * scans.values + 0.1, axis=scans.axis + 0.4)

    model = transfer(pls[0], on_new_instrument(TRAINING[100:120]))
    scans = on_new_instrument(good_and_faulty_scans())
    found = assert_agrees(
        exported(model, tmp_path), scans.values, replace(model, record=pls[0].record), scans
    )
    assert found["accepted"].sum() > 20


def test_rejected_rows_have_no_values(pls):
    model, session = pls
    scans = good_and_faulty_scans()
    found = assert_agrees(session, scans.values, model, scans)
    assert found["accepted"].sum() > 20
    assert found["verdict"][-2:].tolist() == [Verdict.UNREADABLE] * 2
    assert all(np.isnan(found[name][len(TEST) :]).all() for name in ("value", "low", "high"))


@given(rows=st.lists(st.integers(0, len(TEST) - 1), max_size=9), gain=st.floats(0.5, 2))
def test_a_row_gets_the_same_answer_in_any_batch(pls, rows, gain):
    whole, some = run(pls[1], gain * TEST.values), run(pls[1], gain * TEST.values[rows])
    for name in whole:
        np.testing.assert_allclose(some[name], whole[name][rows], rtol=1e-7)


def test_a_withheld_target_has_no_values(pls, tmp_path):
    useful = np.array([name != "protein_pct" for name in pls[0].panel.names])
    model = replace(pls[0], trust=replace(pls[0].trust, useful=useful))
    session = exported(model, tmp_path)
    found = assert_agrees(session, TEST.values, model, TEST)
    assert np.isfinite(found["value"]).any(axis=0).tolist() == useful.tolist()
    assert metadata(session)["withheld"] == ["protein_pct"]


def test_the_metadata_says_how_to_use_the_file(pls):
    model, facts = pls[0], metadata(pls[1])
    assert facts["axis"] == TEST.axis.tolist()
    assert (facts["signal"], facts["x_unit"], facts["basis"]) == ("absorbance", "nm", "per 100 g as is")
    assert [target["name"] for target in facts["targets"]] == model.panel.names
    assert {int(code) for code in facts["verdicts"]} == set(Verdict)
    assert all(verdict["reason"] for verdict in facts["verdicts"].values() if verdict["name"] != "accepted")


def test_a_graph_that_disagrees_is_not_written(pls, tmp_path, monkeypatch):
    honest = exporting.disclose

    def miscompiled(assessment, show_rejected):
        outputs = honest(assessment, show_rejected)
        return (
            outputs if isinstance(assessment.value, np.ndarray) else outputs | {"value": outputs["value"] + 1}
        )

    monkeypatch.setattr(exporting, "disclose", miscompiled)
    with pytest.raises(nutrispec.InputError, match="Nothing was written"):
        export(pls[0], tmp_path / "model.onnx", show_rejected=True)
    assert not list(tmp_path.iterdir())


def test_the_command_writes_one_file_that_needs_only_onnxruntime(pls, cli, tmp_path):
    pls[0].save(model := tmp_path / "model.nsm")
    assert cli("export", model, "-o", model).exit_code == 2
    graph = tmp_path / "out" / "meat.onnx"
    assert cli("export", model, "-o", graph).exit_code == 0
    assert list(graph.parent.iterdir()) == [graph]
    assert b"site-packages" not in graph.read_bytes()
    program = (
        "import sys, json, onnxruntime; session = onnxruntime.InferenceSession(sys.argv[1]);"
        "print(session.run(['value'], {'spectra': json.load(sys.stdin)})[0].tolist())"
    )
    scan = TRAINING[1:2]
    printed = subprocess.check_output(
        [sys.executable, "-c", program, graph], input=json.dumps(scan.values.tolist()), text=True
    )
    np.testing.assert_allclose(json.loads(printed), pls[0].predict(scan)[pls[0].panel.names])


@pytest.fixture(scope="module")
def translators(rig):
    from nutrispec.imaging.translator.training import train_translator

    return {size: train_translator(rig, np.arange(len(rig)), epochs=2, size=size) for size in (32, 48)}


@pytest.mark.parametrize(("side", "size"), [(32, 48), (48, 48), (48, 32)])
def test_traced_bands_are_the_translators_own(rig, translators, side, size):
    translator, photos = translators[side], replace(rig, bands=()).pixels(48)
    expected = replace(translator.apply(rig), bands=(970.0,)).pixels(size)
    np.testing.assert_allclose(with_predicted_bands(photos, translator, (970.0,), size), expected, atol=1e-5)


@pytest.mark.parametrize(("translated", "size"), [(None, 32), (48, 32)])
def test_an_image_network_agrees_with_predict(rig, translators, tmp_path, translated, size):
    options = {"epochs": 2, "size": size, "members": 2, "depths": (4, 8), "hidden": 8}
    model = nutrispec.train(rig, method="cnn", translator=translators.get(translated), options=options)
    session = exported(model, tmp_path, show_rejected=True)
    _, channels, _, side = session.get_inputs()[0].shape
    assert (channels, side) == ((3, 48) if translated else (5, 32))
    pixels = replace(rig, bands=model.inputs.measured_bands).pixels(side)
    assert_agrees(session, pixels, model, rig, show_rejected=True)

    wrong = run(session, np.stack([pixels[0] * 255, pixels[0] * np.nan]))
    assert wrong["verdict"].tolist() == [Verdict.UNREADABLE] * 2
    assert wrong["label"].tolist() == [-1, -1]
    assert pd.isna(wrong["value"]).all()


@pytest.mark.parametrize("translated", [None, 32])
def test_an_encoder_and_its_translator_are_embedded(rig, translators, small_encoder, tmp_path, translated):
    if not translated:  # and a pure classifier
        rig = replace(rig, table=rig.table[["id", "label", "group"]])
    model = nutrispec.train(rig, translator=translators.get(translated))
    pixels = replace(rig, bands=model.inputs.measured_bands).pixels(48)
    found = assert_agrees(exported(model, tmp_path, show_rejected=True), pixels, model, rig, True)
    assert ("value" in found) == bool(translated)


def test_a_model_file_is_exported_and_never_overwritten_and_ndonnx_is_left_as_it_was(pls, tmp_path):
    import ndonnx

    product = ndonnx.Array.__matmul__
    pls[0].save(path := tmp_path / "model.nsm")
    export(path, tmp_path / "model.onnx")
    assert_agrees(onnxruntime.InferenceSession(tmp_path / "model.onnx"), TEST.values, pls[0], TEST)
    assert ndonnx.Array.__matmul__ is product
    with pytest.raises(nutrispec.InputError, match="also an input"):
        export(path, path)
