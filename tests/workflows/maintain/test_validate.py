import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nutrispec
from nutrispec.datasets.rig import simulate_rig
from nutrispec.errors import InputError
from nutrispec.workflows.maintain.validate import validate


def fat(validation):
    return validation.scores.set_index("target").loc["fat_pct"]


def test_a_sound_model_is_seldom_faulted(model, scans):
    verdicts = [validate(model, scans(30, seed)).verdict for seed in range(1, 21)]
    assert verdicts.count("fine") >= 17


@pytest.mark.parametrize(
    ("spoil", "verdict", "why"),
    [
        (lambda y: y + 0.6, "correct the bias", "too low"),
        (lambda y: y - 3, "correct the bias", "too high"),
        (lambda y: y.mean() + 0.9 * (y - y.mean()), "recalibrate", "slope"),
        (lambda y: y + np.resize([1, -1], len(y)), "recalibrate", "SEP"),
    ],
)
def test_each_fault_has_its_verdict(model, scans, spoil, verdict, why):
    table = scans(40, 1)
    result = validate(model, table.assign(fat_pct=spoil(table.fat_pct)))
    assert (fat(result).verdict, result.verdict) == (verdict, verdict)
    assert why in fat(result).why
    assert result.scores.set_index("target").verdict["protein_pct"] == "fine"


def test_the_tests_agree_with_scipy(model, scans):
    result = validate(model, scans(25, 2))
    rows, scores = result.predictions.query("accepted"), fat(result)
    errors, line = (
        rows.fat_pct - rows.fat_pct_reference,
        stats.linregress(rows.fat_pct, rows.fat_pct_reference),
    )
    held = int(rows.fat_pct_reference.between(rows.fat_pct_low, rows.fat_pct_high).sum())
    assert (scores.bias, scores.sep, scores.slope) == pytest.approx((errors.mean(), errors.std(), line.slope))
    assert scores.bias_p == pytest.approx(stats.ttest_1samp(errors, 0).pvalue)
    assert scores.slope_p == pytest.approx(2 * stats.t.sf(abs(line.slope - 1) / line.stderr, len(rows) - 2))
    assert scores.coverage_p == pytest.approx(stats.binom.cdf(held, len(rows), 0.9))


def test_repeated_scans_add_no_evidence(model, scans):
    table = scans(20, 3)
    once, often = (fat(validate(model, pd.concat([table] * times))) for times in (1, 10))
    assert often.samples == once.samples
    assert often.bias_p == pytest.approx(once.bias_p, abs=0.02)


def test_another_instrument_needs_recalibration(model, scans):
    result = validate(model, scans(20, 1, other=True))
    assert result.verdict == "recalibrate"
    assert "20 of 20 rows are rejected" in fat(result).why


@pytest.mark.parametrize("count", [1, 4])
def test_a_few_samples_are_never_fine(model, scans, count):
    assert validate(model, scans(count, 1)).verdict == "too few samples"


def test_lab_columns_are_matched_by_nutrient_and_converted(model, scans):
    table = scans(20, 1)
    other = table.assign(protein_pct=table.protein_pct * 10)
    renamed = validate(model, other.rename(columns={"fat_pct": "Fat (%)", "protein_pct": "protein g/kg"}))
    pd.testing.assert_frame_equal(renamed.scores, validate(model, table).scores)
    with pytest.raises(InputError, match="no lab values for fat_pct"):
        validate(model, table.rename(columns={"fat_pct": "fat % DM"}).drop(columns="protein_pct"))


@pytest.mark.parametrize(("column", "factor"), [("Lab 2", 1), ("Fett (g/kg)", 10), ("fat mg/100 g", 1000)])
def test_a_mapped_column_wins_and_is_converted(cli, model, model_file, scans, saved, column, factor):
    table = scans(20, 1)
    path = saved(table.assign(**{column: table.fat_pct * factor, "fat_pct": 1.0}))
    printed = cli("validate", model_file, path, "--target", f"fat_pct={column}", "--format", "json").stdout
    assert json.loads(printed)[0]["rmse"] == pytest.approx(fat(validate(model, table)).rmse)


@pytest.mark.parametrize(
    ("column", "factor", "targets", "message"),
    [
        ("fat % DM", 1, {"fat": "fat % DM"}, "dry matter"),
        ("water %", 1, {"fat_pct": "water %"}, "holds water"),
        ("Lab 2", 0.01, {"fat_pct": "Lab 2"}, "another unit"),
        ("Lab 2", 1, {"fatt_pct": "Lab 2"}, "Did you mean 'fat_pct'"),
        ("Lab 2", 1, {"fat_pct": "Lab 2", "protein_pct": "Lab 2"}, "twice"),
        ("Lab 2", 1, {"energy_kcal": "Lab 2"}, "computes"),
    ],
)
def test_a_column_that_cannot_be_converted_is_refused(model, scans, column, factor, targets, message):
    table = scans(20, 1)
    with pytest.raises(InputError, match=message):
        validate(model, table.assign(**{column: table.fat_pct * factor}), targets=targets)


def test_two_columns_for_one_target_are_never_taken_in_silence(model, scans):
    table = scans(20, 1).assign(oil=1.0).rename(columns={"fat_pct": "Fat (%)"})
    with pytest.raises(InputError, match="several columns for fat_pct"):
        validate(model, table)


def test_only_training_scans_are_said_to_have_trained_the_model(model, scans):
    assert "of these 40 rows trained the model" in validate(model, scans(120, 0)[:40]).remarks[0]
    table = scans(40, 1)
    exact = validate(model, table.assign(fat_pct=model.predict(table).fat_pct + table.fat_pct / 1000))
    assert fat(exact).sep_p > 0.999 and exact.remarks == ()


def test_every_reason_is_named(model, scans):
    table = pd.concat([scans(25, 1), scans(20, 2, other=True)])
    why = fat(validate(model, table.assign(fat_pct=table.fat_pct + 3 + np.resize([1, -1], 45)))).why
    assert all(part in why for part in ("20 of 45 rows are rejected", "SEP is", "intervals hold", "too low"))


def test_the_result_is_short_in_a_console_and_a_table_in_a_notebook(model, scans):
    result = validate(model, scans(20, 1))
    assert repr(result) == "<Validation of fat_pct, protein_pct, energy_kcal on 20 rows: fine>"
    assert "<td>fat_pct</td>" in result._repr_html_()


def test_the_limits_are_those_of_iso_12099(model, scans):
    row = validate(model, scans(20, 1)).scores.iloc[0]
    assert row.bias_limit == pytest.approx(
        2.093 * row.sep / 20**0.5, rel=1e-3
    )  # t with 19 degrees of freedom
    assert row.sep_limit == pytest.approx(1.674**0.5 * row.expected_sep, rel=2e-3)  # F with 19 and 119


def test_a_classifier_is_tested_on_its_labels():
    pytest.importorskip("torch")
    rig = simulate_rig(objects=8, views=1, size=32)
    rig = rig[np.isin(rig.column("label"), ["coffee", "salad"])]
    model = nutrispec.train(
        rig, method="cnn", label="label", options={"size": 32, "epochs": 40, "members": 2}
    )
    assert validate(model, rig).verdict == "fine"
    rig.table["label"] = rig.table.label[::-1].to_numpy()
    assert validate(model, rig).verdict == "recalibrate"


@pytest.mark.parametrize("other", [False, True])
def test_the_command_prints_and_writes_a_report(cli, model_file, scans, saved, tmp_path, other):
    table = scans(30, 1, other=other).assign(id=lambda t: "<b>" + t.id)
    lab = saved(table[["id", "fat_pct"]].assign(fat_pct=table.fat_pct + 2), "lab.csv")
    arguments = (
        "validate",
        model_file,
        saved(table.drop(columns=["fat_pct", "protein_pct"])),
        "--references",
        lab,
    )
    verdict = "recalibrate" if other else "correct the bias"
    assert f"Verdict: {verdict}." in cli(*arguments, "-o", tmp_path / "out").stdout
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;s1-0" in page and ("Control chart" in page) != other
    assert json.loads(cli(*arguments, "--format", "json").stdout)[0]["verdict"] == verdict
