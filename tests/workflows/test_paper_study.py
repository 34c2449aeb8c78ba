import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

import nutrispec
from nutrispec.datasets.nir_simulation import simulate_foods
from nutrispec.model.registry import method_names
from nutrispec.report.evaluation import write_evaluation

NUTRIENTS = ["energy_kcal", "carbohydrate_g", "protein_g", "fat_g"]


@pytest.fixture(scope="module")
def foods():
    foods = simulate_foods(100)
    return replace(foods, values=foods.values[:, ::8], axis=foods.axis[::8])


@pytest.fixture(scope="module")
def evaluation(foods):
    options = {"epochs": 60, "members": 2, "hidden": (16,), "acceptance": 0.8}
    return nutrispec.evaluate(foods, methods="paper", folds=2, group="food", options=options)


def z_errors(rows):
    references = rows[[f"{name}_reference" for name in NUTRIENTS]].to_numpy()
    return (rows[NUTRIENTS].to_numpy() - references) / references.std(axis=0)


def test_the_summary_has_the_whole_line_up(evaluation):
    summary = evaluation.study["paper_summary"].set_index("method")
    assert set(summary.index) == {*method_names("spectra"), "multimodal*", "uncertainty-mlp*"}
    assert ((summary.acceptance < 1) == summary.index.str.endswith("*")).all()


def test_each_selection_can_be_recomputed_from_the_predictions(evaluation):
    rows = evaluation.predictions.query("method == 'uncertainty-mlp'")
    limits = rows.fold.map(evaluation.study["paper_thresholds"].set_index("fold").threshold)
    kept = {
        "all": np.ones(100, dtype=bool),
        "own rule": rows.energy_mismatch <= limits,
        "all guards": rows.accepted,
        "equal acceptance": rows.energy_mismatch.rank() <= 72,
    }
    metrics = evaluation.study["paper_metrics"].set_index(["method", "selection", "target"])
    for selection, chosen in kept.items():
        pooled, fat = (metrics.loc["uncertainty-mlp", selection, t] for t in ("all targets", "fat_g"))
        assert pooled.acceptance == chosen.mean()
        assert pooled.rmse_z == pytest.approx(np.sqrt(np.mean(z_errors(rows)[chosen] ** 2)))
        assert fat.rmse == pytest.approx(np.sqrt(np.mean((rows.fat_g - rows.fat_g_reference)[chosen] ** 2)))
        assert fat.zero_references == (rows.fat_g_reference[chosen] == 0).sum()


def test_differences_are_paired_with_the_proposed_network(evaluation):
    table = evaluation.study["paper_differences"].query("selection == 'all' and metric == 'rmse_z'")
    table = table.set_index("method")
    np.testing.assert_allclose(table.difference, table.value - table.value["uncertainty-mlp"])
    assert table.difference_low["tree"] > 0
    mlp = table.loc["mlp"]
    assert mlp.difference_high - mlp.difference_low < mlp.value_high - mlp.value_low


def test_u_is_ranked_beside_the_other_signals(evaluation):
    ranking = evaluation.study["paper_ranking"].set_index(["method", "signal"]).spearman
    rows = evaluation.predictions.query("method == 'uncertainty-mlp'")
    wanted = spearmanr(rows.energy_mismatch, (z_errors(rows) ** 2).mean(axis=1))[0]
    assert ranking["uncertainty-mlp"].index.tolist() == ["U", "reconstruction error", "uncertainty"]
    assert ranking["uncertainty-mlp", "U"] == pytest.approx(wanted)


def test_the_report_and_the_files(evaluation, tmp_path):
    write_evaluation(evaluation, tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for title in (
        "Table 1",
        "Table 2",
        "U and the worst",
        "p-value against",
        "against true",
        "Percentage errors",
    ):
        assert title in page
    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    for name, table in evaluation.study.items():
        assert len(pd.read_csv(tmp_path / f"{name}.csv")) == len(results[name]) == len(table)


def test_methods_are_compared_without_energy_and_with_few_rows(foods, tmp_path):
    few = nutrispec.evaluate(foods[:30], methods=["linear", "knn"], targets=["fat_g"], group="food", folds=2)
    assert "paper_sweep" not in few.study and few.study["paper_summary"].adjusted_r2.isna().all()
    write_evaluation(few, tmp_path)
    assert "<td>not defined" in (tmp_path / "report.html").read_text(encoding="utf-8").replace(
        ' class=""', ""
    )


def test_the_line_up_names_a_missing_nutrient(foods):
    with pytest.raises(nutrispec.InputError, match="Energy needs protein"):
        nutrispec.evaluate(replace(foods, table=foods.table.drop(columns="protein_g")), methods="paper")
