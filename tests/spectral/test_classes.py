"""Classes from spectra, on simulated foods: these tests show behaviour, and say nothing of accuracy."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nutrispec
from nutrispec import InputError
from nutrispec.spectral.classes.discriminant import fit_discriminant

AXIS = np.arange(900, 1100, 5)
BANDS = list(AXIS.astype(str))
PEAKS = {"oat": 930, "rye": 960, "wheat": 990, "spelt": 1020, "lupin": 1075}
TAUGHT = {"oat": 20, "rye": 20, "wheat": 20}


def peak(centre):
    return np.exp(-(((AXIS - centre) / 20) ** 2))


def foods(counts, seed=0, replicates=1, contrast=0.1):
    """Each food has a peak of its own, and all vary in protein, level and noise."""
    random = np.random.default_rng(seed)
    names = np.repeat(list(counts), list(counts.values()))
    protein = random.uniform(8, 16, len(names))
    values = 0.5 + np.outer(protein, peak(1045)) / 50 + random.normal(0, 0.03, (len(names), 1))
    values += np.stack([peak(PEAKS[name]) for name in names]) * random.normal(contrast, 0.01, (len(names), 1))
    table = pd.DataFrame(
        {"id": [f"s{seed}-{n}" for n in range(len(names))], "food": names, "protein": protein}
    )
    table = table.join(pd.DataFrame(values, columns=BANDS)).loc[np.repeat(range(len(names)), replicates)]
    table[BANDS] += random.normal(0, 0.002, (len(table), len(AXIS)))
    return table.reset_index(drop=True)


KINDS = {
    "auto": (TAUGHT, {}),
    "pls": (TAUGHT, {"method": "pls"}),
    "joint": (TAUGHT, {"targets": "protein"}),
    "joint pls": (TAUGHT, {"targets": "protein", "method": "pls"}),
    "conformity": ({"oat": 40}, {}),
}


@pytest.fixture(scope="module")
def models():
    return {
        kind: nutrispec.train(foods(counts), label="food", **more) for kind, (counts, more) in KINDS.items()
    }


@pytest.mark.parametrize("kind", KINDS)
def test_taught_foods_are_named_and_others_refused(models, kind):
    model = models[kind]
    own = foods(dict.fromkeys(model.classes, 40), seed=1)
    found = model.predict(own)
    assert found.accepted.mean() > 0.85
    assert (found.label == own.food)[found.accepted].all()
    strangers = model.predict(foods({"spelt": 20}, seed=2))
    assert strangers.label.isna().all() and strangers.confidence.isna().all()
    start = "does not conform to oat" if kind == "conformity" else "is none of these: oat, rye, wheat"
    assert strangers.reason.str.startswith(start).all()


@pytest.mark.parametrize("kind", KINDS)
def test_the_file_answers_as_the_model_does(models, kind, tmp_path):
    scans = foods({"oat": 4, "rye": 2, "spelt": 2}, seed=3)
    models[kind].save(tmp_path / "model.nsm")
    loaded = nutrispec.load(tmp_path / "model.nsm")
    pd.testing.assert_frame_equal(loaded.predict(scans), models[kind].predict(scans))
    assert loaded.label_column == "food"


@pytest.mark.parametrize("kind", ["joint pls", "conformity"])
def test_the_graph_answers_as_the_model_does(models, kind, tmp_path):
    model = models[kind]
    scans = foods({"oat": 4, "rye": 2, "spelt": 2}, seed=3)
    expected = model.predict(scans)
    nutrispec.export(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    labels, confidence = session.run(["label", "confidence"], {"spectra": scans[BANDS].to_numpy()})
    assert [[*model.classes, ""][label] for label in labels] == expected.label.fillna("").tolist()
    np.testing.assert_allclose(confidence, expected.confidence, atol=1e-6)


def test_a_joint_model_measures_as_a_model_of_quantities_does(models):
    scans = foods(TAUGHT, seed=1)
    joint = models["joint"].predict(scans, show_rejected=True)
    assert np.abs(joint.protein - scans.protein).mean() < 0.2
    assert (models["joint"].trust.reach == 1).all()


def test_confidence_holds_where_classes_overlap():
    model = nutrispec.train(foods(dict.fromkeys(TAUGHT, 60), contrast=0.012), label="food")
    scans = foods(dict.fromkeys(TAUGHT, 300), seed=1, contrast=0.012)
    found = model.predict(scans)
    right = (found.label == scans.food)[found.accepted].mean()
    assert 0.6 < right < 0.97
    assert found.confidence.mean() == pytest.approx(right, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_labels_that_mean_nothing_get_no_confidence(seed):
    """A held-out score is lowest for the row's own class, which must not pass for skill."""
    table = foods({"oat": 80}, seed).assign(lot=[*"abcd"] * 20)
    model = nutrispec.train(table, label="lot")
    assert model.validation.scores("label").accuracy < 0.45
    assert model.predict(foods({"oat": 50}, seed=9)).accepted.mean() < 0.2


def test_conformity_is_a_p_value(models):
    found = models["conformity"].predict(foods({"oat": 200}, seed=1), show_rejected=True)
    assert found.confidence.median() == pytest.approx(0.5, abs=0.2)
    strangers = models["conformity"].predict(foods({"rye": 20}), show_rejected=True)
    assert strangers.confidence.max() < 0.01


def test_a_change_of_instrument_gives_no_wrong_label(models):
    scans = foods(TAUGHT, seed=1)
    scans[BANDS] = np.roll(scans[BANDS], 4, axis=1)
    found = models["auto"].predict(scans, show_rejected=True)
    assert (found.label != scans.food).any()
    assert not found.accepted.any()


def test_a_rare_distant_class_is_learned_and_a_corrupt_scan_is_not():
    table = pd.concat(
        [foods({"oat": 60, "rye": 60}), foods({"lupin": 6}, seed=1, contrast=3)], ignore_index=True
    )
    table.loc[5, BANDS] *= 100
    model = nutrispec.train(table, label="food")
    assert model.record.findings.query("action == 'left out'").id.tolist() == ["s0-5"]
    assert (model.predict(foods({"lupin": 10}, seed=2, contrast=3)).label == "lupin").mean() >= 0.7


def test_a_class_between_two_others_is_not_masked():
    labels = np.repeat([0, 1, 2], 30)
    position = labels - 1 + np.random.default_rng(0).normal(0, 0.1, 90)
    scores = 1 / 3 + np.outer(position, [-0.5, 0, 0.5])
    assert not (scores.argmax(axis=1) == 1).any()
    discriminant = fit_discriminant(scores, labels, np.arange(90))
    assert (discriminant.logits(scores).argmax(axis=1) == labels).all()


@settings(max_examples=10)
@given(
    st.lists(st.integers(2, 7), min_size=2, max_size=4),
    st.integers(1, 3),
    st.sampled_from(["auto", "pls"]),
)
def test_any_small_table_gives_sound_rows(counts, replicates, method):
    table = foods(dict(zip(PEAKS, counts, strict=False)), replicates=replicates)
    model = nutrispec.train(table, label="food", method=method)
    found = model.predict(table, show_rejected=True)
    assert found.confidence.between(1 / len(counts) - 1e-9, 1).all()
    assert np.allclose(model.predict(table[:1], show_rejected=True).confidence, found.confidence[0])


def test_evaluate_compares_methods_and_takes_a_class_that_a_fold_lacks():
    table = foods(TAUGHT | {"spelt": 3}).assign(fold=[*"AB" * 30, *"AAA"])
    evaluation = nutrispec.evaluate(table, label="food", methods=["auto", "pls"], fold_column="fold")
    found = evaluation.predictions
    spelt = found.label_reference == "spelt"
    assert (found.label == found.label_reference)[~spelt].all()
    assert not found.accepted[spelt].any()


def test_evaluate_tests_a_conformity_model_on_foods_that_only_the_test_fold_has():
    table = foods({"rye": 40, "oat": 10}).assign(fold=["train"] * 30 + ["test"] * 20)
    found = nutrispec.evaluate(table, label="food", fold_column="fold").predictions
    assert found.accepted[:10].mean() >= 0.7 and not found.accepted[10:].any()
    assert (found.label[:10] == "rye").all()


def test_replicates_of_two_foods_disagree(models):
    scans = foods({"oat": 2, "rye": 1}, seed=1, replicates=2).assign(id=[*"aabccb"])
    found = nutrispec.predict_average(models["auto"], scans)
    assert found.label.fillna("").tolist() == ["oat", "", ""]


def test_validate_finds_the_labels_and_takes_a_refused_stranger_for_no_fault(models):
    scans = foods(TAUGHT | {"spelt": 40}, seed=1)
    validation = nutrispec.validate(models["joint"], scans)
    label = validation.scores.set_index("target").loc["label"]
    assert validation.verdict == "fine"
    assert (label.accuracy, label.untaught, label.untaught_refused) == (1, 40, 40)
    swapped = scans.assign(truth=scans.food.replace({"oat": "rye", "rye": "oat"}))
    assert nutrispec.validate(models["auto"], swapped, targets={"label": "truth"}).verdict == "recalibrate"


def test_a_label_column_is_not_learned_unasked():
    model = nutrispec.train(foods(TAUGHT).rename(columns={"food": "label"}), method="pls")
    assert model.classes == () and model.panel.names == ["protein"]


@pytest.mark.parametrize(
    ("counts", "choices", "message"),
    [
        (TAUGHT, {"method": "cnn1d"}, "predicts quantities only"),
        (TAUGHT, {"options": {"acceptance": 95}}, "from 0.5 to 1"),
        ({"oat": 6}, {}, "at least 10 samples"),
        ({"oat": 6, "rye": 1}, {}, "'rye' has one object"),
    ],
)
def test_training_says_what_it_cannot_do(counts, choices, message):
    with pytest.raises(InputError, match=message):
        nutrispec.train(foods(counts), label="food", **choices)


def test_transfer_and_select_refuse_a_label(models):
    with pytest.raises(InputError, match="gives a label"):
        nutrispec.transfer(models["joint"], foods(TAUGHT, seed=1))
    with pytest.raises(InputError, match="quantities only"):
        nutrispec.select(foods(TAUGHT), label="food", count=2)
