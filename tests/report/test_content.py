"""What training, evaluation and validation reports say."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nutrispec
from nutrispec.errors import InputError
from nutrispec.model.record import Outcome
from nutrispec.nutrition.basis import Basis
from nutrispec.nutrition.panel import Panel
from nutrispec.outputs import Kind, kind_of
from nutrispec.report.outcome.fitness import fitness
from nutrispec.report.outcome.plots import class_section, distance_section, prediction_section
from nutrispec.report.outcome.rows import verdict_section, worst_section
from nutrispec.report.outcome.text import number, percent
from nutrispec.report.page import Section, write_page
from nutrispec.samples.references import References
from nutrispec.spectral.preprocessing import with_snv
from nutrispec.trust.verdict import Assessment

CHEESE = "<b>cheese</b>"


@pytest.fixture(scope="module")
def model(two_foods):
    return nutrispec.train(two_foods(), method="pls")


@pytest.fixture(scope="module")
def spoiled(two_foods):
    """New samples, with one wrong lab value and one spike."""
    table = two_foods(60, seed=1)
    table.loc[7, "fat_pct"] += 4
    table.loc[12, "980"] += 0.5
    return table


def test_training_opens_with_its_use_and_what_the_pooled_figure_hides(model, two_foods, sections, tmp_path):
    nutrispec.write_training_report(model, tmp_path / "report.html")
    found = sections(tmp_path / "report.html")
    fat = two_foods().fat_pct
    opening = next(iter(found.values()))
    assert f"fat_pct: fit for measuring, from {fat.min():.3g} to {fat.max():.3g};" in opening
    assert "within one food, fit for telling high from low." in opening
    assert re.search(
        r"R2 is 0\.99\d pooled, but 0\.[5-8]\d \(.+?\) to 0\.\d\d \(.+?\) within one food", opening
    )
    assert list(found)[1:3] == ["Worst errors", "Rejected and widened rows"]
    assert CHEESE in found["By food"]
    assert f"chosen: {model.record.searches[0].chosen}" in found["Components and coefficients"]
    assert model.identity in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_plotted_coefficients_give_the_predictions(model):
    (search,) = model.record.searches
    x = model.record.x
    spectra = np.hsplit(with_snv(x), 2)[search.snv]
    assert np.ptp(model.predictor.estimate(x).value[:, 0] - spectra @ search.coefficients) < 1e-6
    assert search.errors[search.chosen - 1] == pytest.approx(model.validation.scores("fat_pct").rmse, rel=0.2)


def test_evaluation_names_its_rows_and_scores_each_food(spoiled, sections, tmp_path):
    result = nutrispec.evaluate(spoiled, method="pls", folds=2)
    nutrispec.write_evaluation(result, tmp_path)
    rows = result.predictions.assign(food=spoiled.food, error=lambda t: t.fat_pct - t.fat_pct_reference)
    found = sections(tmp_path / "report.html")
    assert (
        re.findall(r"s1-\d+", found["Worst errors"]) == rows.id[rows.error.abs().nlargest(10).index].tolist()
    )
    assert f"{rows.reason[12].rstrip('.')}. s1-012" in found["Rejected and widened rows"]
    for subset in result.scores_by.itertuples():
        own = rows[rows.food == subset.subset]
        assert subset.rmse == pytest.approx(np.sqrt(np.mean(own.error**2)))
        assert subset.coverage == own.fat_pct_reference.between(own.fat_pct_low, own.fat_pct_high).mean()
    assert pd.read_csv(tmp_path / "scores_by.csv").subset.tolist() == [CHEESE, "'=yoghurt"]
    assert kind_of(tmp_path / "scores_by.csv") == Kind.EVALUATION


def test_validation_scores_only_what_a_user_is_given(model, spoiled, sections, tmp_path):
    result = nutrispec.validate(model, spoiled)
    nutrispec.write_validation(result, tmp_path)
    found = sections(tmp_path / "report.html")
    assert re.findall(r"s1-\d+", found["Worst errors"])[0] == "s1-007"
    assert "s1-012" in found["Rejected and widened rows"] and "s1-012" not in found["Worst errors"]
    by = result.scores_by
    assert np.sqrt(np.average(by.rmse**2, weights=by.n)) == pytest.approx(result.scores.rmse[0])
    assert kind_of(tmp_path / "scores_by.csv") == Kind.VALIDATION


def test_a_failed_validation_calls_nothing_fit(model, two_foods, sections, tmp_path):
    table = two_foods(40, seed=2)
    nutrispec.write_validation(nutrispec.validate(model, table.assign(fat_pct=table.fat_pct + 1.5)), tmp_path)
    opening = sections(tmp_path / "report.html")["Verdict: correct the bias"]
    assert "fat_pct: correct the bias." in opening and "fit for measuring" not in opening


def test_evaluation_gives_the_error_of_a_new_batch(two_foods, sections, tmp_path):
    table = two_foods(120)
    day = np.arange(120) // 30
    table.iloc[:, 3:] += np.random.default_rng(0).normal(0, 0.02, (4, 40))[day]
    result = nutrispec.evaluate(table.assign(lot=day), method="pls", folds=2)
    nutrispec.write_evaluation(result, tmp_path)
    expected = f"With a new lot, expect an error of {number(result.scores.batch_rmse[0])}."
    assert expected in sections(tmp_path / "report.html")["What 'pls' is fit for"]
    assert result.scores_by.by.unique().tolist() == ["food", "lot"]


def test_by_on_the_command_line(cli, two_foods, sections, tmp_path):
    path = tmp_path / "scans.csv"
    two_foods(40).assign(shelf=np.arange(40) // 20).to_csv(path, index=False)
    printed = cli("evaluate", path, "--method", "pls", "--folds", 2, "--by", "SHELF").stdout
    assert len(re.findall(r"pls +shelf +[01] +fat_pct +20 ", printed)) == 2
    cli("train", path, "--method", "pls", "--by", "shelf", "-o", tmp_path / "m.nsm")
    assert [title for title in sections(tmp_path / "m.html") if title.startswith("By ")] == ["By shelf"]
    assert "no column 'shelve'" in cli("train", path, "--by", "shelve", "-o", tmp_path / "m.nsm").stderr


def test_diagnostics_pass_1_only_for_rejected_rows(model, spoiled, cli, tmp_path):
    names = ["leverage", "residual", "neighbour_distance"]
    table = model.predict(spoiled, diagnostics=True)
    pd.testing.assert_frame_equal(table.drop(columns=names), model.predict(spoiled))
    assert table.residual[12] > 1 and (table.loc[table.accepted, names] <= 1).all(axis=None)
    model.save(tmp_path / "m.nsm")
    spoiled.to_csv(tmp_path / "new.csv", index=False)
    for more in ([], ["--average"]):
        cli(
            "predict",
            tmp_path / "m.nsm",
            tmp_path / "new.csv",
            "--diagnostics",
            "-o",
            tmp_path / "p.csv",
            *more,
        )
        np.testing.assert_allclose(pd.read_csv(tmp_path / "p.csv")[names], table[names], rtol=1e-5)
        assert kind_of(tmp_path / "p.csv") == Kind.PREDICTIONS


def test_diagnostics_replace_no_target(model, spoiled):
    panel = replace(model.panel, targets=(replace(model.panel.targets[0], name="residual"),))
    with pytest.raises(InputError, match="own target residual"):
        replace(model, panel=panel).predict(spoiled, diagnostics=True)


def test_a_withheld_target_is_not_fit_for_use(model):
    outcome = model.record.outcome
    withheld = replace(outcome.assessment, given=np.zeros_like(outcome.given))
    ((lead, _),) = fitness(replace(outcome, assessment=withheld), 0.9).lines
    assert lead == "fat_pct: not fit for use."


def test_intervals_that_miss_are_named(model):
    outcome = model.record.outcome
    narrow = replace(
        outcome.assessment, low=outcome.assessment.value - 0.1, high=outcome.assessment.value + 0.1
    )
    assert "Do not rely on the intervals" in fitness(replace(outcome, assessment=narrow), 0.9).lines[0][1]
    assert "intervals" not in fitness(outcome, 0.9).lines[0][1]


def labelled(true, predicted, classes):
    rows = len(true)
    none = np.empty((rows, 0))
    references = References(Panel((), Basis.NONE), none, np.arange(rows), "row", true, classes)
    found = Assessment(none, none, none, np.zeros(rows), np.zeros(rows, int), np.ones((rows, 3)))
    ids = np.array([f"p{row}" for row in range(rows)], dtype=object)
    return Outcome(ids, references, replace(found, probabilities=np.eye(len(classes))[predicted]))


def test_the_confusion_matrix_has_every_class():
    true = np.repeat(np.arange(81), 3)
    predicted = np.where(np.arange(len(true)) == 4, 80, true)
    outcome = labelled(true, predicted, tuple(f"kind {code}" for code in range(81)))
    rows = class_section(outcome).items[1].element().findall(".//tbody/tr")
    counts = np.array([[int(cell.text or 0) for cell in row.findall("td")] for row in rows])
    np.testing.assert_array_equal(counts, pd.crosstab(true, predicted))
    assert worst_section(outcome).items[-1].to_numpy().tolist() == [
        ["p4", "kind 1", "kind 80", "100%", "accepted"]
    ]


def test_one_class_claims_no_accuracy():
    outcome = labelled(np.zeros(40, int), np.zeros(40, int), ("oregano",))
    ((lead, text),) = fitness(outcome, 0.9).lines
    assert lead == "label: checks whether a sample is oregano." and "right" not in text
    assert not class_section(outcome).items and "accuracy" not in outcome.scores()
    mixed = replace(outcome.references, labels=np.arange(40) // 37, classes=("oregano", "olive leaf"))
    assert "wrongly accepts 3 of 3 rows" in fitness(replace(outcome, references=mixed), 0.9).lines[0][1]


def test_a_report_of_100000_rows_is_small_and_keeps_its_outlier(model, tmp_path):
    random = np.random.default_rng(0)
    outcome = model.record.outcome[random.integers(0, 80, 100_000)]
    values = outcome.references.values + random.normal(0, 1, (100_000, 1))
    values[54_321] += 15
    verdict = 2 * (np.arange(100_000) % 10 == 0)
    outcome = replace(
        outcome,
        ids=np.array([f"row{row}" for row in range(100_000)], dtype=object),
        references=replace(outcome.references, values=values),
        assessment=replace(outcome.assessment, verdict=verdict),
    )
    predictions = model.table(outcome.ids, outcome.assessment, np.where(verdict, "is odd", ""), True)
    parts = [
        verdict_section(outcome, predictions),
        prediction_section(outcome),
        distance_section(outcome, None),
    ]
    write_page(tmp_path / "report.html", "Report", [Section("Fit", [fitness(outcome, 0.9)]), *parts])
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert len(page) < 700_000
    assert page.count("<title>row54321 (") >= 2 and "and 9,000 more" in page


def test_numbers_are_not_rounded_into_promises():
    assert [percent(share) for share in (0, 0.0001, 0.9, 0.9999, 1)] == ["0%", "0.1%", "90%", "99.9%", "100%"]
    assert [number(value) for value in (12345.6, 0.000012345, -0.0, 49.1)] == [
        "12346",
        "0.0000123",
        "0",
        "49.1",
    ]
