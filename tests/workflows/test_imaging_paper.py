"""The imaging paper's tables, repeats over seeds, and one object a food. The rig is simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import nutrispec
from nutrispec.datasets.rig import simulate_rig
from nutrispec.model.plan import Plan, read_training_data
from nutrispec.outputs.kinds import Kind, kind_of
from nutrispec.report.evaluation import write_evaluation
from nutrispec.workflows.evaluation.comparison import paired_difference
from nutrispec.workflows.evaluation.splits import make_splits
from nutrispec.workflows.selection.fold import quick_choices

TINY = {"size": 32, "depths": (4,), "hidden": 8, "members": 2, "epochs": 1}
ONE_OBJECT = replace(simulate_rig(objects=1, views=4, size=32), bands=(970.0,))


@pytest.fixture(scope="module")
def study():
    pytest.importorskip("torch")
    own = {"comparators": "none", "translator_method": "auto", "translator_epochs": 1}
    return nutrispec.evaluate(
        ONE_OBJECT,
        method="paper",
        label="label",
        targets="energy_kcal",
        group="none",
        folds=2,
        options=TINY | own,
    )


def test_the_tables_hold_the_scores_of_the_test_rows(study):
    assert list(study.study) == [f"paper_table_{number}" for number in range(2, 7)]
    rows = study.predictions.query("method == 'cnn + 1 real for energy_kcal'")
    errors = 100 * abs(rows.energy_kcal / rows.energy_kcal_reference - 1)
    energy = study.study["paper_table_5"]
    assert energy.bands.tolist() == ["RGB", "RGB 970"]
    assert energy.mape[1] == pytest.approx(errors.mean())
    assert energy.fold_sd[1] == pytest.approx(errors.groupby(rows.fold).mean().std())
    assert energy.difference[1] == pytest.approx(energy.mape[1] - energy.mape[0])
    assert energy.difference_low[1] <= energy.difference[1] <= energy.difference_high[1]

    rows = study.predictions.query("method == 'cnn + 1 predicted for label'")
    classes = study.study["paper_table_4"]
    assert classes.accuracy[1] == pytest.approx(100 * np.mean(rows.label == rows.label_reference))
    quality = study.study["paper_table_2"].set_index("band")
    assert quality.index.tolist() == ["970", "mean", "std"]
    assert classes.psnr[1] == pytest.approx(quality.psnr["970"])
    matrix = study.tables()["confusion"].set_index(["method", "true"]).loc[rows.method.iloc[0]]
    assert matrix.shape == (8, 8)
    for (true, predicted), count in rows.value_counts(["label_reference", "label"]).items():
        assert matrix.loc[true, f"predicted_{predicted}"] == count


def test_a_split_by_view_is_labelled_and_one_run_gives_no_verdict(study, tmp_path):
    assert all((table.split == "optimistic").all() for table in study.study.values())
    assert set(study.comparison.verdict) <= {"within noise", "needs repeats"}
    write_evaluation(study, tmp_path)
    assert {kind_of(path) for path in tmp_path.glob("*.csv")} == {Kind.EVALUATION}
    page = (tmp_path / "report.html").read_text()
    assert "Table 6." in page and "nothing about a new portion" in page


def test_one_object_a_food_is_refused_with_the_way_to_run_it():
    with pytest.raises(nutrispec.InputError, match=r"8 of 8 classes .* group='none' .* optimistic"):
        nutrispec.evaluate(ONE_OBJECT, method="paper")


def test_views_without_a_group_column_are_labelled_too():
    ids = np.array([f"{number:x}{number**3:x}z" for number in range(len(ONE_OBJECT))], dtype=object)
    captures = replace(ONE_OBJECT, ids=ids, table=ONE_OBJECT.table.drop(columns=["group", "id"]))
    _, remarks = make_splits(*read_training_data(captures, Plan()), None, 2, 0)
    assert "optimistic" in remarks[-1]


def test_each_goal_gets_the_band_that_serves_it():
    rig = replace(simulate_rig(objects=10, views=1, size=32), bands=(385.0, 850.0, 910.0))
    captures, references = read_training_data(rig, Plan(label="label", targets="energy_kcal"))
    best = quick_choices(captures, references, ["label", "energy_kcal"], 2, 0)
    assert best["label"] == [(910.0,), (385.0, 910.0)]
    assert best["energy_kcal"][1] == (385.0, 910.0)


def test_repeats_are_the_runs_of_each_seed(mixtures, tmp_path):
    choices = {"methods": ["linear", "tree"], "targets": "fat", "folds": 2}
    repeated = nutrispec.evaluate(mixtures(), repeats=3, seed=4, **choices)
    pd.testing.assert_frame_equal(
        repeated.runs[1].scores, nutrispec.evaluate(mixtures(), seed=5, **choices).scores
    )
    errors = repeated.scores_by_seed.pivot(index="seed", columns="method", values="rmse")
    summary = repeated.repeats.query("measure == 'rmse'")
    np.testing.assert_allclose(summary[["mean", "sd"]].T, errors.agg(["mean", "std"]))
    assert repeated.comparison.difference[0] == pytest.approx((errors.tree - errors.linear).mean())

    as_network = replace(repeated, networks=frozenset(["tree"]))
    assert as_network.comparison.verdict.tolist() == ["worse"]
    assert replace(as_network, reruns=()).comparison.verdict.tolist() == ["needs repeats"]
    write_evaluation(replace(repeated, study={}), tmp_path)
    assert kind_of(tmp_path / "repeats.csv") == kind_of(tmp_path / "scores_by_seed.csv") == Kind.EVALUATION
    with pytest.raises(nutrispec.InputError, match="from 1 to 100"):
        nutrispec.evaluate(mixtures(), repeats=0)


def test_luck_of_training_is_seldom_called_a_difference():
    random = np.random.default_rng(0)
    groups = np.arange(400) // 10
    once = repeated = 0
    for _ in range(60):
        own, other = 1.0 * (random.random((2, 3, 400)) < random.normal(0.7, 0.08, (2, 3, 1)))
        once += paired_difference("accuracy", own[0], other[0], groups, 0)["verdict"] != "within noise"
        repeated += paired_difference("accuracy", own, other, groups, 0)["verdict"] != "within noise"
    assert once > 20 and repeated <= 7  # 5% of 60 is 3, and chance passes 7 once in a hundred
