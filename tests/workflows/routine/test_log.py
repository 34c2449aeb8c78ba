"""Writing a log, and reading it back."""

import multiprocessing
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nutrispec
from nutrispec import InputError, log_predictions
from nutrispec.workflows.routine.log_reading import read_log


@pytest.fixture(scope="module")
def rows(mixture_model, mixtures):
    table = mixture_model.predict(mixtures(4, seed=1))
    table["id"] = ["007", "Käse, alt", "=1+1", 'a "b"\nc']
    return table


@pytest.fixture
def log(mixture_model, rows, tmp_path):
    log_predictions(mixture_model, rows, path := tmp_path / "log.csv")
    return path


def test_the_command_appends_with_time_and_identity(mixture_model, mixtures, tmp_path, cli):
    mixture_model.save(model := tmp_path / "model.nsm")
    scans = mixtures(5, seed=1)
    scans.iloc[0, 10] = 3.0
    (folder := tmp_path / "scans").mkdir()
    scans.to_csv(folder / "scans.csv", index=False)
    for extra in ([], ["--show-rejected"]):  # the log lies among the scans, and is not read as one
        assert cli("predict", model, folder, "--log", folder / "log.csv", *extra).exit_code == 0
    table = pd.read_csv(folder / "log.csv", dtype={"model": str})
    assert table.model.tolist() == [mixture_model.identity] * 10
    assert table.accepted.tolist() == table.fat.notna().tolist() == [False, True, True, True, True] * 2
    assert abs(pd.Timestamp.now("UTC") - pd.Timestamp(table.time[9])).days == 0
    assert "log of predictions" in cli("predict", model, folder, "-o", folder / "log.csv").stderr
    assert cli("predict", model, folder, "-o", tmp_path / "x.csv", "--log", tmp_path / "x.csv").exit_code == 2


@pytest.mark.parametrize("content", [b"id,fat\n1,2\n", b"time,model,id\n1,2,3\n", b"PK\x03\x04", b"notes"])
def test_no_other_file_is_added_to(content, mixture_model, rows, tmp_path):
    (path := tmp_path / "other.csv").write_bytes(content)
    with pytest.raises(InputError, match="not a log"):
        log_predictions(mixture_model, rows, path)
    assert path.read_bytes() == content


def test_a_withheld_value_is_not_logged(mixture_model, rows, tmp_path):
    shown = rows.assign(reason="withheld, as not shown to beat the mean: protein")
    log_predictions(mixture_model, shown, tmp_path / "log.csv")
    table = pd.read_csv(tmp_path / "log.csv")
    assert table.protein.isna().all() and table.fat.notna().all()


def test_a_long_list_of_withheld_targets_costs_no_other_its_value(mixtures, tmp_path):
    noise = {f"noise{n}": np.random.default_rng(n).normal(size=60) for n in range(10)}
    model = nutrispec.train(mixtures().assign(**noise), targets=["fat", *noise], method="pls")
    log_predictions(model, model.predict(mixtures()[:5], show_rejected=True), tmp_path / "log.csv")
    table = pd.read_csv(tmp_path / "log.csv")
    assert len(model.withheld) > 8
    assert table[model.withheld].isna().all(axis=None)
    assert table.fat.notna().tolist() == table.accepted.tolist() == [True] * 5


def test_a_model_with_other_targets_adds_columns(log, mixture_model, rows, mixtures):
    other = nutrispec.train(mixtures(20).rename(columns={"fat": "oil"}), targets="oil", method="pls")
    before = pd.read_csv(log, dtype=str)
    log_predictions(other, other.predict(mixtures(20)[:3]), log)
    log_predictions(mixture_model, rows, log)
    after = pd.read_csv(log, dtype=str)
    pd.testing.assert_frame_equal(after[before.columns][:4], before)
    assert after.oil.notna().tolist() == after.fat.isna().tolist() == [False] * 4 + [True] * 3 + [False] * 4
    assert set(read_log(log).results.query("model == @other.identity").target) == {"oil"}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(cut=st.integers(1, 700))
def test_a_killed_writer_spoils_no_other_row(cut, mixture_model, rows, log):
    whole = log.read_bytes()
    (torn := log.with_name("torn.csv")).write_bytes(whole[:-cut])
    kept = whole[:-cut].count(b"\n") - 1
    log_predictions(mixture_model, rows.assign(id=list("abcd")), torn)
    values = read_log(torn).results.query("target == 'fat'").value.tolist()
    expected = rows.fat.tolist()
    assert len(values) - 4 in (kept, kept + 1)
    assert values == pytest.approx(expected[: len(values) - 4] + expected, rel=1e-6)


def _write(model, rows, path, worker):
    for turn in range(5):  # each writer brings a column, so that the file is also rewritten meanwhile
        log_predictions(model, rows.assign(id=f"{worker}-{turn}", **{f"extra{worker}": 1.0}), path)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_share_a_log(mixture_model, rows, tmp_path):
    context = multiprocessing.get_context("fork")
    path = tmp_path / "new" / "log.csv"
    workers = [context.Process(target=_write, args=(mixture_model, rows, path, i)) for i in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    table = pd.read_csv(path)
    assert table.id.value_counts().tolist() == [4] * 20
    assert table.fat.tolist() == pytest.approx(rows.fat.tolist() * 20, rel=1e-6)


@pytest.mark.parametrize(
    ("form", "encoding"),
    [({"sep": ";", "decimal": ","}, "cp1252"), ({}, "utf-8-sig"), ({}, "cp1252"), ({"sep": "\t"}, "utf-16")],
)
def test_a_log_that_a_spreadsheet_saved_is_read_and_added_to(form, encoding, log, mixture_model, rows):
    clean = read_log(log).results
    table = pd.read_csv(log, dtype={"id": str, "model": str}).assign(accepted="WAHR", remark="seen")
    table.to_csv(log, index=False, encoding=encoding, lineterminator="\r\n", **form)
    pd.testing.assert_frame_equal(read_log(log).results, clean)
    log_predictions(mixture_model, rows, log)
    assert read_log(log).scans.id.tolist() == ["007", "Käse, alt", "=1+1", 'a "b" c'] * 2
    after = pd.read_csv(log)
    assert after.remark.count() == 4 and after.fat.tolist() == pytest.approx(rows.fat.tolist() * 2, rel=1e-6)


TIMES = pd.to_datetime(["2026-03-01 09:30", "2026-03-09 09:30", "2026-03-11 15:00", "2026-04-02 08:00"])


@pytest.mark.parametrize(
    "spelling",
    [
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%Y/%m/%d %H:%M:%S",
        "%d %b %Y %H:%M",
        "serial",
    ],
)
def test_times_in_other_spellings(spelling, log):
    serial = (TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)
    table = pd.read_csv(log).assign(time=serial if spelling == "serial" else TIMES.strftime(spelling))
    assert read_log(table).scans.time.tolist() == TIMES.tolist()


def test_rows_are_put_in_time_order_across_a_change_of_clocks(log):
    times = [
        "2026-10-25T02:10:00+01:00",
        "2026-10-25T02:50:00+02:00",
        "2026-10-26T08:00:00+01:00",
        "2026-10-24T08:00Z",
    ]
    assert read_log(pd.read_csv(log).assign(time=times, id=list("cbda"))).scans.id.tolist() == list("abcd")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"time": ["01/02/2026", "01/03/2026"] + ["01/04/2026"] * 2}, "the day or the month"),
        ({"time": "soon"}, "is not a time"),
        ({"accepted": "perhaps"}, "not true or false"),
        ({"salt_low": 1}, "belongs to no target"),
        ({"fat": 1e6}, "outside its own interval"),
    ],
)
def test_a_changed_log_is_refused_with_the_cause(change, message, log):
    with pytest.raises(InputError, match=re.escape(message)):
        read_log(pd.read_csv(log).assign(**change))
