import io
import json
import signal
import subprocess
import sys

import pandas as pd
import pytest


@pytest.fixture
def files(tmp_path, monkeypatch, mixtures, mixture_model):
    monkeypatch.chdir(tmp_path)
    mixtures().to_csv("lab.csv", index=False)
    mixtures(5, seed=1).assign(sample_id=["007", "=1+1", "<b>x</b>", "d", "e"]).to_csv("new.csv", index=False)
    mixture_model.save("model.nsm")
    return tmp_path


def imported_by(*arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nutrispec", *arguments], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-500:]
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_start_up_stays_light(files):
    assert not {"numpy", "pandas", "torch"} & imported_by("--help")
    heavy = {"sklearn", "scipy", "torch", "onnxruntime", "joblib"}
    assert not heavy & imported_by("predict", "model.nsm", "new.csv")


def test_demo(cli, tmp_path):
    result = cli("demo", "-o", tmp_path)
    assert "energy_kcal" in result.stdout
    assert "'faulty' is rejected: looks like reflectance" in result.stdout
    assert "Important wavelengths" in (tmp_path / "report.html").read_text()
    again = json.loads(
        cli("predict", tmp_path / "model.nsm", tmp_path / "scans.csv", "--format", "json").stdout
    )
    assert (again[0]["accepted"], again[-1]["accepted"], again[-1]["fat_pct"]) == (True, False, None)


def test_train_then_predict(cli, files):
    (files / "lab.csv").write_text((files / "lab.csv").read_text().replace("protein", "<i>p"))
    trained = cli("train", "lab.csv", "-o", "out/m.nsm", "--target", "FAT", "--nutrient", "protein=<i>p")
    assert trained.exit_code == 0
    assert "--nutrient carbohydrate" in trained.stderr
    report = (files / "out" / "m.html").read_text()
    assert "&lt;i&gt;" in report
    assert "<i>" not in report
    table = pd.read_csv(
        io.StringIO(cli("predict", "out/m.nsm", "new.csv", "--format", "csv").stdout), dtype=str
    )
    assert table.id.tolist() == ["007", "'=1+1", "<b>x</b>", "d", "e"]
    assert set(table.accepted) <= {"true", "false"}
    assert json.loads(cli("inspect", "out/m.nsm", "--format", "json").stdout)[0]["basis"] == "per 100 g as is"


def test_evaluate_writes_its_results(cli, files):
    assert "energy_kcal (computed)" in cli("evaluate", "lab.csv", "--method", "pls", "-o", "out").stdout
    assert len(pd.read_csv("out/predictions.csv")) == 60
    assert json.loads((files / "out" / "results.json").read_text())["scores"][0]["rmse"] < 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train lab.csv -o model.nsm --target fatt", "Did you mean 'fat'"),
        ("train new.csv -o model.nsm", "need at least 9"),
        ("train lab.csv -o lab.csv", "also an input"),
        ("train lab.csv -o model.nsm --range 5:6", "--range"),
        ("train lab.csv -o model.nsm --method forest", "cannot be saved"),
        ("train nowhere.csv -o model.nsm", "nowhere.csv"),
        ("predict lab.csv new.csv", "not a nutrispec model"),
        ("predict model.nsm new.csv -o new.csv", "also an input"),
    ],
)
def test_bad_input_gives_one_message_and_loses_nothing(cli, files, arguments, message):
    before = {path: path.read_bytes() for path in files.iterdir()}
    result = cli(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr.splitlines()[-1]
    assert {path: path.read_bytes() for path in files.iterdir()} == before


def test_training_names_a_constant_and_text_in_a_spectrum(cli, files, mixtures):
    mixtures().assign(carbs=0).to_csv("constant.csv", index=False)
    assert "'carbs' is 0 in every row" in cli("train", "constant.csv", "-o", "m").stderr
    assert (
        cli("train", "constant.csv", "-o", "m", "--nutrient", "carbohydrate=0", "--method", "pls").exit_code
        == 0
    )
    text = mixtures().astype({"920": object})
    text.loc[3, "920"] = "oops"
    text.to_csv("text.csv", index=False)
    message = cli("train", "text.csv", "-o", "m").stderr
    assert all(part in message for part in ("text.csv, row 5", "920", "oops", "--exclude 0003"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_exits_cleanly(files, stop):
    before = (files / "model.nsm").read_bytes()
    command = [sys.executable, "-m", "nutrispec", "train", "lab.csv", "-o", "model.nsm"]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stderr.readline()
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert (files / "model.nsm").read_bytes() == before
