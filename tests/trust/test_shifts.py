"""The three outcomes, batches, and targets that only some foods had. The scans are simulated."""

import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.trust.batches import _splits

AXIS = np.arange(900, 1100, 2.5)


def peak(centre, width=14):
    return np.exp(-(((AXIS - centre) / width) ** 2))


def scans(rows, seed, fat=(5, 25), extra=0.0):
    """Fat and protein, under five other things that vary. `extra` is added to every scan."""
    random = np.random.default_rng(seed)
    grams = np.column_stack([random.uniform(*fat, rows), random.uniform(10, 20, rows)])
    others = random.normal(0, 0.02, (rows, 5)) @ np.stack([peak(c, 30) for c in (915, 960, 1000, 1040, 1085)])
    values = 0.5 + grams @ np.stack([peak(930), peak(1020)]) / 50 + others + extra
    values += random.normal(0, 0.002, values.shape)
    lab = pd.DataFrame(grams + random.normal(0, 0.1, grams.shape), columns=["fat", "protein"]).round(3)
    lab.insert(0, "id", [f"x{seed}y{row}z" for row in range(rows)])
    return pd.concat([lab, pd.DataFrame(values, columns=AXIS.astype(str))], axis=1)


def holds(result, table, name="fat"):
    return ((result[f"{name}_low"] <= table[name]) & (table[name] <= result[f"{name}_high"])).mean()


def width(result, name="fat"):
    return (result[f"{name}_high"] - result[f"{name}_low"]).median()


DRIFT = 0.004 * peak(930, 8) - 0.003 * peak(1060, 6)  # it hides in one scan's noise, and looks like fat


@pytest.fixture(scope="module", params=["auto", "pls"])
def model(request):
    return nutrispec.train(scans(150, 0), method=request.param)


@given(rows=st.integers(1, 120), seed=st.integers(1, 1000))
def test_a_clean_file_is_not_taken_for_shifted(model, rows, seed):
    assert not model.predict(scans(rows, seed)).widened.str.contains("file").any()


def test_most_clean_scans_get_an_ordinary_interval(model):
    test = scans(400, 1)
    result = model.predict(test)
    assert result.accepted.mean() > 0.95
    assert (result.widened == "").mean() > 0.75
    assert 0.85 < holds(result, test) < 0.97


def test_one_product_of_the_training_range_has_not_moved(model):
    assert not model.predict(scans(80, 1, fat=(20, 24))).widened.str.contains("file").any()


def test_a_drifted_file_is_widened_and_told_once_what_to_do(model, caplog):
    test = scans(100, 1, extra=DRIFT)
    with caplog.at_level(logging.INFO, "nutrispec"):
        result = model.predict(test)
    alone = pd.concat([model.predict(test[row : row + 1]) for row in range(20)], ignore_index=True)
    assert result.widened[result.accepted].str.contains("file as a whole").all()
    assert holds(result, test) > 0.88
    assert width(result) > 2 * width(model.predict(scans(100, 1)))
    np.testing.assert_allclose(result.fat[:20], alone.fat, rtol=1e-9)
    (advice,) = [message for message in caplog.messages if "as a whole" in message]
    assert "nutrispec.suggest" in advice and "nutrispec.transfer" in advice


def test_a_few_faulty_rows_do_not_widen_the_rest(model):
    test = scans(40, 1)
    test.iloc[:8, 3:] = 10 ** -test.iloc[:8, 3:]
    result = model.predict(test)
    assert not result.accepted[:8].any()
    assert not result.widened.str.contains("file").any()


def test_one_moved_scan_gets_a_wider_interval_and_a_far_one_none(model):
    wiggle = np.random.default_rng(5).normal(0, 0.002, len(AXIS))
    near, moved, far = (model.predict(scans(1, 2, extra=size * wiggle)).iloc[0] for size in (0, 1.7, 20))
    assert (near.widened, moved.accepted, far.accepted) == ("", True, False)
    assert "less like the training scans" in moved.widened
    assert moved.fat_high - moved.fat_low > 2 * (near.fat_high - near.fat_low)


def test_an_estimate_beyond_the_lab_values_is_not_given_a_narrow_interval(model):
    result = model.predict(scans(1, 3, fat=(27, 27))).iloc[0]
    assert "beyond the range" in result.widened
    assert result.fat_high - result.fat > 1


def test_an_interval_as_wide_as_all_lab_values_is_withheld(model):
    result = model.predict(scans(1, 3, fat=(48, 48))).iloc[0]
    assert np.isnan(result.fat)
    assert result.reason


def test_another_material_is_not_blamed_on_the_instrument(model):
    other = scans(60, 4, extra=0.2 * peak(975, 9) + 0.1 * peak(1070, 5) - 0.1 * peak(905, 12))
    result = model.predict(other)
    assert not result.accepted.any()
    assert not result.reason.str.contains("detector|stray|tilt|ripple").any()


@pytest.mark.parametrize("method", ["auto", "pls"])
@pytest.mark.parametrize("difference", [0.3, 0.008], ids=["another food", "a look-alike"])
def test_a_target_is_given_only_where_it_was_taught(method, difference, tmp_path):
    def wheat(rows, seed):
        return scans(rows, seed, extra=difference * (peak(975, 9) - peak(1070, 9)))

    training = pd.concat([scans(80, 0), wheat(80, 1).assign(fat=np.nan)])
    nutrispec.train(training, method=method, nutrients={"carbohydrate": 0}).save(tmp_path / "model.nsm")
    model = nutrispec.load(tmp_path / "model.nsm")
    taught, untaught = model.predict(scans(60, 2)), model.predict(wheat(60, 3))
    assert taught.fat.notna().mean() > 0.9
    assert untaught.protein.notna().mean() > 0.9
    assert untaught[["fat", "fat_low", "energy_kcal"]].notna().mean(axis=None) < 0.05
    assert untaught.reason.str.contains("had a lab value for it: fat, energy_kcal").mean() > 0.9


def test_values_that_are_missing_at_random_withhold_nothing():
    training = scans(150, 0)
    training.loc[::2, "fat"] = np.nan
    assert nutrispec.train(training, method="pls").predict(scans(200, 1)).fat.notna().mean() > 0.96


@pytest.mark.parametrize("count", [8, 30])
def test_a_few_samples_of_another_food_do_not_teach_its_missing_target(count):
    def wheat(rows, seed):
        return scans(rows, seed, extra=0.3 * (peak(975, 9) - peak(1070, 9)))

    model = nutrispec.train(pd.concat([scans(80, 0), wheat(count, 1).assign(fat=np.nan)]), method="pls")
    assert model.predict(wheat(40, 3)).fat.isna().all()


def days(count, first_seed, rows=20):
    """Each day has a bias of its own, which looks just like fat."""
    biases = np.random.default_rng(first_seed).normal(0, 0.012, count)
    tables = [
        scans(rows, first_seed + day, extra=bias * peak(930) + marker(first_seed + day)).assign(
            day=first_seed + day
        )
        for day, bias in enumerate(biases)
    ]
    return pd.concat(tables, ignore_index=True)


def marker(seed):
    """A trace of the day in its scans, by which a model can learn that day's bias."""
    return np.random.default_rng(seed).normal(0, 0.0012, len(AXIS))


@pytest.mark.parametrize("method", ["auto", "pls"])
def test_intervals_hold_for_the_next_batch(method, tmp_path):
    training, later = days(10, 100), days(30, 200, rows=3)
    by_day, plain = (nutrispec.train(training, method=method, batch=batch) for batch in (None, "none"))
    scores = by_day.validation.scores("fat")
    assert (by_day.validation.batch, plain.validation.batch) == ("day", None)
    assert scores.batch_rmse > 1.4 * scores.rmse

    def coverage(model):
        found = model.assess(nutrispec.read(later).values)
        return np.mean((found.low[:, 0] <= later.fat) & (later.fat <= found.high[:, 0]))

    assert coverage(plain) < coverage(by_day) > 0.85
    nutrispec.write_training_report(by_day, tmp_path / "report.html")
    assert "a new batch" in (tmp_path / "report.html").read_text()


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 8)), min_size=30, max_size=200))
def test_neither_a_batch_nor_a_sample_is_on_both_sides(pairs):
    from nutrispec.samples.references import References

    groups, batches = np.array(pairs).T
    references = References(None, np.arange(len(pairs), dtype=float)[:, None], groups, "", batches=batches)
    for training, test in _splits(references, 2, seed=0):
        assert not set(groups[training]) & set(groups[test])
        assert not set(batches[training]) & set(batches[test])


def test_noise_is_not_served_from_a_small_set():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(18, 40))).add_prefix("noise ")
    model = nutrispec.train(pd.concat([noise, scans(18, 0)], axis=1), targets=["fat", *noise])
    assert "fat" not in model.withheld
    assert len(model.withheld) >= 38


def test_an_evaluation_gives_no_advice_meant_for_new_files(caplog):
    table = pd.concat([scans(100, 0).assign(fold="train"), scans(60, 2, extra=DRIFT).assign(fold="test")])
    with caplog.at_level(logging.INFO, "nutrispec"):
        result = nutrispec.evaluate(table, method="pls", fold_column="fold")
    assert result.predictions.widened.str.contains("file as a whole").any()
    assert not [message for message in caplog.messages if "as a whole" in message]
