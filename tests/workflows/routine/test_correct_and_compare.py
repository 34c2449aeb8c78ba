"""Corrections, and two models side by side, on simulated mixtures."""

import json

import numpy as np
import pandas as pd
import pytest

import nutrispec
from nutrispec import InputError, compare, correct


@pytest.fixture(scope="module")
def test(mixtures):
    return mixtures(200, seed=9)


def coverage(model, scans):
    found = model.predict(scans).dropna(subset="fat")
    return scans.fat[found.index].between(found.fat_low, found.fat_high).mean()


@pytest.mark.parametrize(("fit", "slope", "noise"), [("bias", 1, 0), ("slope", 1.1, 0), ("bias", 1, 0.5)])
def test_a_fitted_correction_has_honest_intervals(fit, slope, noise, mixture_model, mixtures, test):
    random = np.random.default_rng(0)

    def by_new_lab(scans):
        return scans.assign(fat=slope * scans.fat + 1 + random.normal(0, noise, len(scans)))

    later = by_new_lab(test)
    # The promise is of the mean over calibration samples.
    models = [correct(mixture_model, by_new_lab(mixtures(25, seed)), fit=fit) for seed in range(1, 7)]
    assert models[0].summary()["correction"][0]["slope"] == pytest.approx(slope, abs=0.015)
    assert coverage(mixture_model, later) < 0.25
    assert 0.86 < np.mean([coverage(model, later) for model in models]) < 0.98


def test_given_numbers_move_values_and_energy_and_add_up(mixture_model, test):
    new = correct(correct(mixture_model, bias={"fat": 0.5}), slope={"fat": 1.02}, intercept={"fat": 0.1})
    before, after = (model.predict(test[:20], show_rejected=True) for model in (mixture_model, new))
    assert after.fat.tolist() == pytest.approx((1.02 * (before.fat - 0.5) + 0.1).tolist())
    assert after.energy_kcal.tolist() == pytest.approx(
        (9 * after.fat + 4 * (after.protein + after.carbs)).tolist()
    )
    pd.testing.assert_series_equal(after.protein, before.protein)
    assert new.provenance.earlier.parent == mixture_model.identity != new.identity


def test_it_saves_loads_exports_and_transfers(mixture_model, mixtures, test, tmp_path, cli):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("ndonnx")
    mixture_model.save(tmp_path / "old.nsm")
    scans = mixtures(20, seed=3)
    scans.assign(fat=scans.fat + 1).to_csv(tmp_path / "scans.csv", index=False)
    done = cli(
        "correct", tmp_path / "old.nsm", tmp_path / "scans.csv", "--fit", "slope", "-o", tmp_path / "new.nsm"
    )
    new = nutrispec.load(tmp_path / "new.nsm")
    assert new.identity in done.stderr and new.provenance.names == ("scans.csv",)
    nutrispec.export(new, tmp_path / "new.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "new.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["identity"]) == new.identity
    (values,) = session.run(["value"], {"spectra": test.iloc[:20, 4:].to_numpy()})
    assert np.nanmean(values[:, 0] - test.fat[:20]) == pytest.approx(1, abs=0.15)
    moved = nutrispec.transfer(new, scans.assign(fat=scans.fat + 1))
    assert (moved.predict(test).fat - test.fat).mean() == pytest.approx(1, abs=0.15)


def test_what_cannot_be_corrected_is_refused(mixture_model, mixtures):
    scans = mixtures(200, seed=3)
    narrow = scans[scans.fat.between(15, 16)]
    foreign = scans[:20].copy()
    foreign.iloc[:, 10] += 0.5
    for keywords, message in (
        ({}, "either"),
        ({"data": scans, "bias": {"fat": 1}}, "either"),
        ({"data": scans[:4]}, "no target has 5"),
        ({"data": narrow.assign(fat=narrow.fat[::-1].to_numpy()), "fit": "slope"}, "too unsure"),
        ({"data": foreign}, "refuses 20"),
        ({"slope": {"fat": -1}}, "slope from"),
        ({"bias": {"fat": np.nan}}, "finite"),
        ({"bias": {"energy_kcal": 1}}, "computes"),
        ({"bias": {"fat": 1}, "intercept": {"fat": 1}}, "alone"),
    ):
        with pytest.raises(InputError, match=message):
            correct(mixture_model, **keywords)


def test_the_better_model_is_named(mixture_model, test):
    worse = correct(mixture_model, bias={"fat": -0.3})
    scores = compare(mixture_model, worse, test[:40]).scores.set_index(["target", "measure"])
    assert scores.verdict["fat", "rmse"] == "first is better" and scores.difference_low["fat", "rmse"] > 0
    assert scores.difference["fat", "bias"] == pytest.approx(0.3)
    assert scores.verdict["protein", "rmse"] == "within noise"
    assert "corrected with these scans" in compare(worse, correct(worse, test[:20]), test[:20]).remarks[0]
    assert set(compare(mixture_model, worse, test[:5]).scores.verdict) == {"too few samples"}


def test_models_are_compared_in_one_unit_and_training_scans_are_named(mixture_model, mixtures, tmp_path, cli):
    scans = mixtures(30, seed=4)
    other = scans.assign(fat=10 * scans.fat).rename(columns={"fat": "fat (g/kg)"})
    nutrispec.train(other, targets="fat (g/kg)", method="pls").save(tmp_path / "b.nsm")
    mixture_model.save(tmp_path / "a.nsm")
    scans.drop(columns=["fat", "protein", "carbs"]).to_csv(tmp_path / "scans.csv", index=False)
    for _ in range(2):
        done = cli(
            "compare",
            *(tmp_path / name for name in ("a.nsm", "b.nsm", "scans.csv")),
            "-o",
            tmp_path / "c.csv",
        )
    assert done.exit_code == 0 and "Second model: 30 of these 30 rows trained" in done.stderr
    assert abs(pd.read_csv(tmp_path / "c.csv").set_index("measure").difference["mean"]) < 0.1


def test_rounding_is_no_difference_between_models(mixture_model, mixtures):
    scans = mixtures(30, seed=4)
    scores = compare(mixture_model, correct(mixture_model, scans), scans).scores
    assert scores.query("measure == 'bias'").second.map(str).eq("0.0").all()
