import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.errors import InputError
from nutrispec.spectral.transfer.fitting import resampling
from nutrispec.workflows.maintain.transfer import transfer
from nutrispec.workflows.maintain.validate import validate

LAB = ["fat_pct", "protein_pct"]
OTHER_AXIS = np.arange(880.0, 1230, 7)


def fat(model, table):
    """RMSE, coverage and acceptance."""
    rows = model.predict(table, show_rejected=True)
    held = table.fat_pct.between(rows.fat_pct_low, rows.fat_pct_high)
    return np.sqrt(((rows.fat_pct - table.fat_pct) ** 2).mean()), held.mean(), rows.accepted.mean()


@pytest.fixture(scope="module")
def moved(model, scans):
    return transfer(model, scans(15, 1, other=True, axis=OTHER_AXIS))


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize("axis", [{}, {"axis": OTHER_AXIS}, {"axis": np.arange(930.0, 1200, 4)}])
def test_both_routes_restore_accuracy_coverage_and_acceptance(model, scans, paired, axis):
    new, test = scans(15, 1, other=True, **axis), scans(200, 2, other=True, **axis)
    result = transfer(model, new.drop(columns=LAB), source=scans(15, 1)) if paired else transfer(model, new)
    rmse, coverage, acceptance = fat(result, test)
    assert rmse < 0.45 and coverage > 0.85
    assert (
        acceptance > 0.75
    )  # scans with so little noise show every flaw of the mapping, and the guard is strict


def test_the_guard_moves_to_the_new_instrument(model, moved, scans):
    assert not model.predict(scans(20, 2, other=True)).accepted.any()
    assert not moved.predict(scans(20, 2, axis=OTHER_AXIS)).accepted.any()
    spiked = scans(20, 2, other=True, axis=OTHER_AXIS)
    spiked.iloc[:, 20] += 0.02
    assert not moved.predict(spiked).accepted.any()


def test_it_saves_loads_and_exports(moved, scans, tmp_path):
    test = scans(5, 2, other=True, axis=OTHER_AXIS)
    moved.save(tmp_path / "moved.nsm")
    loaded = nutrispec.load(tmp_path / "moved.nsm")
    pd.testing.assert_frame_equal(loaded.predict(test), moved.predict(test))
    assert np.isin(loaded.inputs.axis, OTHER_AXIS).all()
    pytest.importorskip("ndonnx")
    from nutrispec.model.export import export

    export(loaded, tmp_path / "moved.onnx")  # which checks the graph against the model
    assert (tmp_path / "moved.onnx").stat().st_size


def test_intervals_stay_honest_when_the_model_has_memorised_the_transfer_samples(scans):
    """With more bands than samples and noisy scans, the fit to training samples is far too good."""
    axis = np.linspace(900, 1200, 301)
    training, test = (scans(count, seed, axis=axis, noise=0.03) for count, seed in ((40, 0), (300, 2)))
    model = nutrispec.train(training)
    assert fat(model, training)[0] < 0.7 * fat(model, test)[0]
    assert fat(transfer(model, training[:15]), test)[1] > 0.88
    assert fat(transfer(model, training[:15].drop(columns=LAB), source=training), test)[1] > 0.85


def test_it_corrects_the_bias_that_validate_finds(model, scans):
    first, later = (scans(count, seed).eval("fat_pct = fat_pct + 2") for count, seed in ((25, 1), (60, 2)))
    assert validate(model, later).verdict == "correct the bias"
    safe, tight = transfer(model, first), transfer(model, first, unseen=True)
    assert validate(safe, later).verdict == "fine"
    assert fat(safe, later)[0] < 0.4
    assert (tight.trust.intervals.factors < safe.trust.intervals.factors).all()


def test_replicates_are_left_out_together(model, scans):
    table = scans(10, 1, other=True)
    once, often = (transfer(model, pd.concat([table] * times)).validation.held_out[0] for times in (1, 4))
    assert (often.n, often.transfer_rmse) == (10, pytest.approx(once.transfer_rmse))


def test_a_corrupt_scan_is_left_out(model, moved, scans):
    table = pd.concat([scans(count, seed, other=True, axis=OTHER_AXIS) for count, seed in ((15, 1), (1, 9))])
    table.iloc[-1, 10:20] += 0.5
    assert transfer(model, table).validation.held_out == moved.validation.held_out


def test_a_mixed_up_sample_is_left_out(model, scans):
    new, old = scans(15, 1, other=True), scans(15, 1)
    old.iloc[0, 3:] = old.iloc[(old.fat_pct - old.fat_pct[0]).abs().idxmax(), 3:]
    slip = new.assign(fat_pct=np.r_[new.fat_pct[0] + 10, new.fat_pct[1:]])
    for result in (transfer(model, slip), transfer(model, new.drop(columns=LAB), source=old)):
        assert result.validation.groups == 14
        assert fat(result, scans(50, 2, other=True))[0] < 0.45


def test_targets_that_did_not_transfer_are_withheld(model, scans):
    table = scans(15, 1, other=True)
    assert transfer(model, table.drop(columns="protein_pct")).withheld == ["protein_pct", "energy_kcal"]
    assert "fat_pct" in transfer(model, table.assign(fat_pct=np.roll(table.fat_pct, 1))).withheld


def test_a_transfer_of_one_target_can_be_validated_and_transferred_again(model, scans, tmp_path):
    transfer(model, scans(15, 1, other=True).drop(columns="protein_pct")).save(path := tmp_path / "fat.nsm")
    test = scans(30, 2, other=True)
    scores = validate(path, test).scores.set_index("target")
    assert scores.verdict.fat_pct == "fine" and "withholds" in scores.why.protein_pct
    for again in (transfer(path, test), transfer(path, test.drop(columns=LAB), source=test)):
        assert again.withheld == ["protein_pct", "energy_kcal"]
        assert fat(again, scans(50, 3, other=True))[0] < 0.5
    with pytest.raises(InputError, match="old model withholds protein_pct"):
        transfer(path, test.drop(columns="fat_pct"))


def test_a_transfer_that_leaves_no_target_writes_nothing(cli, model_file, scans, saved, tmp_path):
    table = scans(15, 1, other=True)
    table[LAB] = np.roll(table[LAB], 1, axis=0)
    result = cli("transfer", model_file, saved(table), "-o", tmp_path / "moved.nsm")
    assert result.exit_code == 2 and "fat_pct is no better than its mean" in result.stderr
    assert not (tmp_path / "moved.nsm").exists()


def test_the_error_before_is_that_of_the_old_model_on_these_samples(cli, model, model_file, scans, saved):
    table = scans(15, 1, other=True)
    printed = cli("transfer", model_file, saved(table), "-o", model_file.with_name("moved.nsm")).stdout
    row = dict(zip(*(line.split() for line in printed.splitlines()[:2]), strict=True))
    assert float(row["before_rmse"]) == pytest.approx(fat(model, table)[0], rel=2e-3)


def test_a_mapped_column_is_converted_and_a_hidden_unit_is_refused(model, scans):
    table = scans(15, 1, other=True)
    other = table.assign(fat_pct=table.fat_pct * 10)
    mapped = transfer(
        model, other.rename(columns={"fat_pct": "Soxhlet (g/kg)"}), targets={"fat": "Soxhlet (g/kg)"}
    )
    np.testing.assert_allclose(mapped.predict(table).fat_pct, transfer(model, table).predict(table).fat_pct)
    with pytest.raises(InputError, match="fat_pct"):
        transfer(model, table.assign(fat_pct=table.fat_pct / 100))


def test_pairs_are_found_by_id_in_any_order(model, scans):
    new, old = scans(12, 1, other=True).drop(columns=LAB), scans(12, 1)
    shuffled = pd.concat([scans(5, 7), old[::-1].assign(id=lambda table: table.id.str.upper())])
    first, second = (transfer(model, new, source=source).predict(new).fat_pct for source in (old, shuffled))
    np.testing.assert_allclose(first, second)


def test_bad_input_is_named(model, scans):
    new = scans(15, 1, other=True)
    bare = new.drop(columns=LAB)
    for data, options, message in [
        (bare, {}, "`source`"),
        (new[:4], {}, "4 usable samples"),
        (bare, {"source": scans(15, 2)}, "share no sample"),
        (bare, {"source": new}, "rejects 15 of the 15"),
        (bare, {"source": scans(15, 1), "unseen": True}, "unseen=True needs"),
        (scans(15, 1, axis=np.arange(1150.0, 1500, 5)), {}, "`ranges`"),
    ]:
        with pytest.raises(InputError, match=message):
            transfer(model, data, **options)


def test_the_command_never_changes_the_old_model(cli, model_file, scans, saved, tmp_path):
    before, new = model_file.read_bytes(), saved(scans(15, 1, other=True).drop(columns=LAB))
    arguments = ("transfer", model_file, new, "--source", saved(scans(15, 1), "old.csv"), "-o")
    assert cli(*arguments, model_file).exit_code == 2
    assert "transfer_rmse" in cli(*arguments, tmp_path / "moved.nsm").stdout
    assert model_file.read_bytes() == before
    assert cli("predict", tmp_path / "moved.nsm", new, "--format", "csv").stdout.count("false") <= 1


@given(
    st.lists(st.floats(0.5, 3), min_size=5, max_size=20), st.lists(st.floats(-1, 1), min_size=4, max_size=4)
)
def test_resampling_is_exact_for_cubics(steps, coefficients):
    axis = np.cumsum(steps)
    wanted = np.linspace(axis[0], axis[-1], 11)
    found = resampling(axis, wanted)(np.polyval(coefficients, axis)[None])[0]
    np.testing.assert_allclose(found, np.polyval(coefficients, wanted), atol=1e-7)


def test_corn_moves_from_m5_to_mp5(shared_data):
    corn = nutrispec.read(shared_data / "nir" / "corn.csv")
    m5, mp5 = (corn[corn.column("instrument") == name] for name in ("m5", "mp5"))
    order = np.random.default_rng(0).permutation(80)
    moved = transfer(nutrispec.train(m5[order[:55]]), mp5[order[:15]])
    ours, native = (
        validate(one, mp5[order[55:]]).scores for one in (moved, nutrispec.train(mp5[order[:55]]))
    )
    assert (ours.rmse / native.rmse).mean() < 1.5 and ours.coverage.mean() > 0.83
