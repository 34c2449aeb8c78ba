import numpy as np
import pandas as pd
import pytest

import nutrispec
from nutrispec import InputError


def test_test_values_never_reach_the_fit(mixtures):
    data = mixtures().assign(fold=["train"] * 45 + ["A"] * 15)
    changed = data.assign(fat=np.where(data.fold == "A", data.fat[::-1], data.fat))
    first, second = (nutrispec.evaluate(table, fold_column="fold").predictions for table in (data, changed))
    assert first.id.tolist() == data.sample_id[45:].tolist()
    pd.testing.assert_frame_equal(
        first[["fat", "fat_high", "accepted"]], second[["fat", "fat_high", "accepted"]]
    )


def test_replicates_cannot_make_noise_look_learnable(mixtures):
    random = np.random.default_rng(0)
    data = mixtures(30).assign(fat=random.uniform(0, 30, 30))
    data = pd.concat([data] * 3, ignore_index=True)
    data.iloc[:, 4:] += random.normal(0, 1e-5, (90, 40))
    by_sample = nutrispec.evaluate(data, targets="fat")
    assert by_sample.scores.r2[0] < 0.2
    assert by_sample.predictions.groupby("id").fold.nunique().max() == 1
    by_scan = nutrispec.evaluate(data.assign(fold=np.arange(90) // 30), targets="fat", fold_column="fold")
    assert "30 groups sit on both sides" in by_scan.remarks[-1]


def test_a_real_difference_is_told_from_noise(mixtures):
    tables = nutrispec.evaluate(mixtures(), methods=["pls", "tree"], targets="fat", folds=3).tables()
    assert tables["comparison"].verdict.tolist() == ["worse"]
    assert tables["comparison"].difference[0] == pytest.approx(np.diff(tables["scores"].rmse)[0])


def test_a_rerun_removes_its_earlier_tables_and_nothing_else(mixtures, tmp_path):
    both = nutrispec.evaluate(mixtures(), methods=["pls", "tree"], targets="fat", folds=2)
    nutrispec.write_evaluation(both, tmp_path)
    (tmp_path / "comparison of monday.csv").write_bytes((tmp_path / "comparison.csv").read_bytes())
    (tmp_path / "repeats.csv").write_text("sample,scans\n1,3\n")
    nutrispec.write_evaluation(
        nutrispec.evaluate(mixtures(), methods="pls", targets="fat", folds=2), tmp_path
    )
    tables = {path.stem for path in tmp_path.glob("*.csv")}
    assert tables == {"scores", "predictions", "comparison of monday", "repeats"}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"methods": "plss"}, "Did you mean 'pls'"),
        ({"options": {"landmark": 5}}, "Did you mean 'landmarks'"),
        ({"options": {"landmarks": "many"}}, "cannot be 'many'"),
        ({"fold_column": "fold"}, "has one value"),
        ({"coverage": 0.99}, "need at least 99"),
        ({"exclude": ["nobody"]}, "no id nobody"),
    ],
)
def test_messages(mixtures, choices, message):
    with pytest.raises(InputError, match=message):
        nutrispec.evaluate(mixtures().assign(fold="A"), **choices)


def test_folds_pool_when_only_one_lacks_the_lab_values_of_a_kind_of_food(mixtures):
    data = mixtures(120).assign(fold=lambda table: np.arange(len(table)) % 2)
    other_food = (data.fold == 1) & (data.index < 40)
    data.loc[other_food, "960":"1000"] += 0.3
    data.loc[other_food, "protein"] = np.nan
    scores = nutrispec.evaluate(data, method="pls", targets=["fat", "protein"], fold_column="fold").scores
    assert scores.n.tolist() == [len(data), data.protein.count()]
