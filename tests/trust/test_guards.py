from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import nutrispec
from nutrispec.datasets.tecator import load_tecator

TRAINING, TEST = load_tecator()
BANDS = np.arange(100)


@pytest.fixture(scope="module", params=["auto", "pls"])
def meat(request):
    return nutrispec.train(TRAINING, method=request.param, nutrients={"carbohydrate": 0})


def test_sound_scans_are_accepted_and_covered(meat):
    result, fat = meat.predict(TEST, show_rejected=True), TEST.table.fat_pct.astype(float)
    assert result.accepted.mean() > 0.85
    assert ((result.fat_pct_low <= fat) & (fat <= result.fat_pct_high)).mean() > 0.83
    assert result.energy_kcal.to_numpy() == pytest.approx(9 * result.fat_pct + 4 * result.protein_pct)
    widths = result.fat_pct_high - result.fat_pct_low
    assert widths[result.uncertainty.idxmax()] > 1.5 * widths[result.uncertainty.idxmin()]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda x: 10**-x, "looks like reflectance; this model was trained on absorbance"),
        (lambda x: 100 * 10**-x, "reflectance in percent"),
        (lambda x: x[:, ::-1], "reversed"),
        (lambda x: x[:, np.clip(BANDS - 3, 0, None)], "shifted"),
        (lambda x: np.minimum(x, np.quantile(x, 0.8, axis=1, keepdims=True)), "saturated"),
        (lambda x: x + 0.005 * (BANDS > 60), "step"),
        (lambda x: 0 * x + 3, "flat"),
    ],
)
def test_faults_are_refused_with_their_cause(meat, fault, cause):
    result = meat.predict(replace(TEST, values=fault(TEST.values)))
    assert result.accepted.mean() < 0.05
    assert result.reason.str.contains(cause).mean() > 0.6
    assert result.loc[~result.accepted, ["fat_pct", "fat_pct_low", "energy_kcal"]].isna().all(axis=None)


def test_slight_stray_light_is_caught_by_its_shape():
    light = 10**-TEST.values
    faulty = replace(TEST, values=-np.log10(light + 0.05 * light.mean(axis=1, keepdims=True)))
    assert nutrispec.train(TRAINING).predict(faulty).reason.str.contains("stray light").mean() > 0.6


@given(arrays(float, (3, 100), elements=st.floats()))
def test_arbitrary_numbers_are_refused_and_never_impossible(meat, values):
    result = meat.predict(nutrispec.Spectra.from_arrays(values, TEST.axis), show_rejected=True)
    assert not result.accepted.any()
    assert (result.reason != "").all()
    assert result.fat_pct.dropna().between(0, 100).all()


def test_corrupt_training_rows_are_named_and_do_not_wreck_the_fit(caplog):
    caplog.set_level("INFO")
    values, table = TRAINING.values.copy(), TRAINING.table.copy()
    values[10:14] = 10 ** -values[10:14]
    values[20:22], values[22] = 0, 1e300
    table.loc[1, "fat_pct"] = "4.01"
    model = nutrispec.train(replace(TRAINING, values=values, table=table), targets="fat_pct")
    named = model.record.findings.groupby("action").id.agg(list)
    assert named["left out"] == ["11", "12", "13", "14", "21", "22", "23"]
    assert named["lab value set aside"] == ["2"]
    assert "lab value set aside: id 2." in caplog.text  # a bare number would read as a count
    errors = model.predict(TEST, show_rejected=True).fat_pct - TEST.table.fat_pct.astype(float)
    assert np.sqrt(np.mean(errors**2)) < 0.5


def test_a_target_no_better_than_its_mean_is_withheld_alone(mixtures):
    model = nutrispec.train(mixtures().assign(salt=np.random.default_rng(5).uniform(0, 2, 60)))
    result = model.predict(mixtures(10, seed=1))
    assert model.withheld == ["salt"]
    assert result.salt.isna().all()
    assert result.fat[result.accepted].notna().sum() >= 8
    assert "salt" in result.reason[result.accepted].iloc[0]
    assert model.predict(mixtures(10, seed=1), show_rejected=True).salt.notna().all()
