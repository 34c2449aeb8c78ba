"""The monitor, on simulated logs."""

import json

import numpy as np
import pandas as pd
import pytest

from nutrispec import InputError, monitor, write_monitoring


def simulated(rows=60, model="a1", start="2026-03-01"):
    """A log with an SEP of 0.1, and its lab values."""
    random = np.random.default_rng(1)
    truth = random.uniform(3, 5, rows)
    value = truth + random.normal(0, 0.1, rows)
    ids = [f"{model}-{row}" for row in range(rows)]
    times = pd.date_range(start, periods=rows, freq="6h")
    log = pd.DataFrame({"time": times, "model": model, "id": ids, "fat_pct": value})
    log = log.assign(fat_pct_low=value - 0.17, fat_pct_high=value + 0.17, fat_pct_sep=0.1)
    log = log.assign(widened="", basis="per 100 g as is", accepted=True, reason="")
    return log, pd.DataFrame({"sample_id": ids, "fat_pct": truth})


def with_values(log, rows, values):
    log.loc[rows, ["fat_pct", "fat_pct_low", "fat_pct_high"]] = np.array(values)[:, None] + [0, -0.17, 0.17]
    return log


def status(found, chart):
    return found.findings.set_index("chart").status[chart]


def test_a_sound_log_is_fine_and_a_late_bias_calls_for_action():
    log, lab = simulated()
    sound = monitor(log, references=lab)
    assert repr(sound) == "<Monitoring of 60 scans by a1: fine>" and not sound.remarks
    assert "Accuracy is untested" in monitor(log)._repr_html_()
    lab.loc[40:, "fat_pct"] -= 0.15
    found = monitor(log, references=lab.sample(frac=1, random_state=0))
    row = found.findings.iloc[0]
    assert (found.verdict, row.chart, row.alarms) == ("act", "lab values", 1)
    assert (
        row.bias == pytest.approx(0.15, abs=0.05) and "too high" in row.finding and row.since > "2026-03-11"
    )
    assert monitor(log, references=lab[:40]).verdict == "fine"  # the late values have not arrived


def test_lab_values_in_another_unit_are_converted_or_refused():
    log, lab = simulated()
    other = pd.DataFrame({"Sample": lab.sample_id.str.upper(), "Fett (g/kg)": 10 * lab.fat_pct})
    assert monitor(log, references=other).results.reference.tolist() == pytest.approx(lab.fat_pct.tolist())
    with pytest.raises(InputError, match="another unit"):
        monitor(log, references=lab.assign(fat_pct=10 * lab.fat_pct))


def test_a_reused_id_gets_no_lab_value():
    log, lab = simulated()
    log = with_values(log, [0, 1], [3.0, 4.5])
    log.loc[1, "id"] = log.id[0]
    found = monitor(log, references=lab)
    assert found.results.reference[:3].isna().tolist() == [True, True, False] and "a1-0" in found.remarks[0]


def test_a_specification_minds_the_interval():
    log = with_values(simulated(5)[0], range(5), [3.5, 3.1, 2.9, 2.8, 9.0]).assign(time="2026-03-01")
    log.loc[4, "accepted"] = False
    found = monitor(log, limits={"fat": (3.0, None)})
    assert found.results.specification.tolist() == [
        "within",
        "uncertain",
        "uncertain",
        "outside",
        "no result",
    ]
    assert found.verdict == "act" and "a1-3" in found.advice[0]
    assert monitor(log[:3], limits={"fat_pct": (3.0, None)}).verdict == "watch"
    for limits in ({"fat_pct": (4, 3)}, {"salt": (0, 1)}, {"fat (g/kg)": (30, 40)}):
        with pytest.raises(InputError):
            monitor(log, limits=limits)


@pytest.mark.parametrize(("move", "expected"), [(0, "fine"), (0.08, "act")])
def test_a_check_sample_is_followed(move, expected):
    values = 4 + np.random.default_rng(0).normal(0, 0.02, 30) + move * (np.arange(30) >= 18)
    log = with_values(simulated()[0], range(0, 60, 2), values)
    log.loc[::2, "id"] = "Jar 7"
    assert status(monitor(log, check="jar 7"), "check sample") == expected
    assert status(monitor(log.replace("Jar 7", "QC-1")), "check sample") == expected
    assert status(monitor(with_values(log, [58], [4.4]), check="Jar 7"), "check sample") == "act"


def test_a_check_sample_that_is_always_refused_calls_for_action(tmp_path):
    log = simulated()[0]
    log.loc[::20, ["id", "accepted", "reason"]] = ["QC", False, "odd"]
    write_monitoring(found := monitor(log), tmp_path)
    assert status(found, "check sample") == "act"


def test_refusals_call_for_action_and_a_shift_for_lab_values():
    log = simulated()[0]
    log.loc[::10, ["accepted", "reason"]] = [False, "odd"]
    log.loc[30:, "widened"] = "moved"
    found = monitor(log)
    assert (status(found, "refusals"), status(found, "shift")) == ("fine", "watch")
    log.loc[52:, ["accepted", "reason"]] = [False, "lamp"]
    assert "most as: lamp" in monitor(log).advice[0]


def test_a_short_log_of_refusals_is_not_fine(tmp_path):
    log, lab = simulated(3)
    write_monitoring(found := monitor(log.assign(accepted=False, reason="odd"), references=lab), tmp_path)
    assert found.verdict == "watch"


def test_labels_are_tested():
    log, lab = simulated()
    log = log[["time", "model", "id", "accepted", "reason"]].assign(label="wheat", confidence=0.98)
    lab = lab[["sample_id"]].assign(label="Wheat")
    assert status(monitor(log, references=lab), "labels") == "fine"
    lab.loc[55:, "label"] = "rye"
    assert status(monitor(log.assign(confidence=0.3), references=lab), "labels") == "act"
    for targets in (None, {"label": "Grain"}):
        found = monitor(log, references=lab.rename(columns={"label": "grain"}), targets=targets)
        assert status(found, "labels") == "act"


def test_a_replaced_model_no_longer_counts():
    old, old_lab = simulated()
    new, new_lab = simulated(20, "b2", "2026-04-01")
    lab = pd.concat([old_lab.assign(fat_pct=old_lab.fat_pct + 0.3), new_lab])
    assert monitor(pd.concat([old, new]), references=lab).verdict == "fine"
    assert list(monitor(pd.concat([old, new]), since="2026-03-30").charts) == ["b2"]
    beside = new.assign(time=new.time - pd.Timedelta(days=25))
    assert monitor(pd.concat([old, beside]), references=lab).verdict == "act"


def test_the_command_gives_a_table_json_and_a_report(cli, tmp_path):
    log, lab = simulated()
    log.loc[3, ["id", "accepted", "reason"]] = ["<b>x", False, "odd"]
    log.to_csv(tmp_path / "log.csv", index=False)
    lab.assign(fat_pct=lab.fat_pct + 0.2).to_csv(tmp_path / "lab.csv", index=False)
    words = ["monitor", tmp_path / "log.csv", "--references", tmp_path / "lab.csv", "--limit", "fat_pct=:4.5"]
    assert "Verdict: act." in cli(*words, "-o", tmp_path / "out").stdout
    first = json.loads(cli(*words, "-o", tmp_path / "out", "--format", "json").stdout)[0]
    assert (first["model"], first["status"], first["subject"]) == ("a1", "act", "fat_pct")
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;x" in page and "<b>x" not in page and "model a1" in page
    assert "not a log" in cli("monitor", tmp_path / "lab.csv").stderr
