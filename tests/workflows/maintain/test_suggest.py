import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from nutrispec.errors import InputError
from nutrispec.workflows.maintain.suggest import kennard_stone, suggest


@given(st.integers(0, 1000), st.integers(2, 40))
def test_kennard_stone_follows_its_definition(seed, count):
    points = np.random.default_rng(seed).normal(size=(count, 3))
    order, distances = kennard_stone(points, count)[0], cdist(points, points)
    assert sorted(order) == list(range(count))
    assert distances[order[0], order[1]] == pytest.approx(distances.max())
    for k in range(2, count):
        assert order[k] == distances[:, order[:k]].min(axis=1).argmax()


def test_the_first_choices_span_the_range(scans):
    table = scans(150, 1).set_index("id")
    chosen = table.loc[suggest(table.drop(columns=["fat_pct", "protein_pct"]).reset_index(), count=10).id]
    for name in ("fat_pct", "protein_pct"):
        assert np.ptp(chosen[name]) > 0.85 * np.ptp(table[name])


def test_replicates_count_once_and_faulty_scans_are_passed_over(scans):
    table = scans(20, 1, repeats=3)
    table.iloc[0:3, 3:] = 0.5
    table.iloc[3, 20] += 0.3
    table.iloc[6, 20] = np.nan
    chosen = suggest(table, count=19).set_index("id")
    assert chosen.index.is_unique and "s1-0" not in chosen.index
    assert chosen.scans[["s1-1", "s1-2", "s1-3"]].tolist() == [2, 2, 3]
    with pytest.raises(InputError, match="19 usable samples"):
        suggest(table, count=20)


def test_a_model_asks_for_what_it_does_not_know(model, scans):
    table = scans(100, 1)
    table.iloc[:10, 3:] += 0.008 * np.exp(-(((np.arange(61) - 40) / 2) ** 2))
    assert suggest(table, count=1, model=model).id[0] in set(table.id[:10])


def test_identical_and_single_scans_do_not_fail(scans):
    one = scans(1, 1)
    assert suggest(one, count=1).id.tolist() == ["s1-0"]
    assert len(suggest(pd.concat([one] * 12).assign(id=range(12)), count=1)) == 1


def test_the_command_writes_a_list(cli, model_file, scans, saved, tmp_path):
    cli("suggest", saved(scans(30, 1)), "--count", 5, "--model", model_file, "-o", tmp_path / "lab.csv")
    assert pd.read_csv(tmp_path / "lab.csv")["rank"].tolist() == [1, 2, 3, 4, 5]
