import io

import numpy as np
import pandas as pd

from nutrispec.workflows.average import merge_replicates, predict_average


def test_replicates_are_merged_in_order_and_the_interval_does_not_shrink(model, scans):
    table = scans(200, 1, repeats=4).sample(frac=1, random_state=0)
    merged, single = predict_average(model, table), model.predict(table).query("accepted")
    assert merged.id.tolist() == table.id.unique().tolist()
    assert merged.columns.tolist() == [
        *single.columns,
        "replicates",
        "replicates_used",
        "replicates_disagree",
    ]
    assert not merged.replicates_disagree.any()
    merged, columns = merged.set_index("id").query("accepted"), ["fat_pct", "fat_pct_low", "fat_pct_high"]
    np.testing.assert_allclose(merged[columns], single.groupby("id")[columns].mean().loc[merged.index])
    truth = table.groupby("id").fat_pct.first()[merged.index]
    assert truth.between(merged.fat_pct_low, merged.fat_pct_high).mean() > 0.82


def test_rejected_scans_are_left_out(model, scans):
    table = scans(2, 1, repeats=3)
    table.iloc[[0, 3, 4, 5], 20:30] += 0.2
    for shown in (False, True):
        first, second = predict_average(model, table, show_rejected=shown).itertuples()
        assert (first.accepted, first.replicates, first.replicates_used, first.reason) == (True, 3, 2, "")
        assert np.isclose(first.fat_pct, model.predict(table[1:3]).fat_pct.mean())
        assert not second.accepted and second.reason and np.isnan(second.fat_pct) != shown


def test_replicates_that_disagree_give_no_value(model, scans):
    table = scans(3, 1).assign(id=["mixed up", "sound", "Mixed Up"])
    mixed, sound = predict_average(model, table).itertuples()
    assert mixed.replicates_disagree and not mixed.accepted and np.isnan(mixed.fat_pct)
    assert "disagree on fat_pct" in mixed.reason
    assert sound.accepted and not sound.replicates_disagree
    assert np.isfinite(predict_average(model, table, show_rejected=True).fat_pct).all()


def test_the_command_merges_by_a_column(cli, model_file, scans, saved):
    table = scans(3, 1, repeats=2)
    path = saved(table.assign(jar=table.id, id=list("abcdef")))
    merged = cli("predict", model_file, path, "--average", "--group", "jar", "--format", "csv")
    assert pd.read_csv(io.StringIO(merged.stdout)).id.tolist() == ["s1-0", "s1-1", "s1-2"]
    assert "nothing is averaged" in cli("predict", model_file, path, "--average").stderr
    assert cli("predict", model_file, path, "--group", "jar").exit_code == 2


def test_what_is_withheld_or_widened_for_one_scan_is_so_for_its_sample(model, scans):
    rows = model.predict(scans(1, 1, repeats=2))
    rows.loc[1, ["fat_pct", "fat_pct_low", "fat_pct_high"]] = np.nan
    rows.loc[1, ["widened", "reason"]] = ["moved", "fat is withheld"]
    (merged,) = merge_replicates(model, rows).itertuples()
    assert np.isnan(merged.fat_pct) and merged.protein_pct == rows.protein_pct.mean()
    assert (merged.accepted, merged.widened, merged.reason) == (True, "moved", "fat is withheld")
