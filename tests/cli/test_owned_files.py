"""Each command against the files that users own."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nutrispec
from nutrispec.errors import InputError

TRAIN = "train lab --method pls -o "
# Each writes into the folder that it reads.
COMMANDS = {
    TRAIN + "lab/m.nsm": ["m.nsm", "m.html"],
    "predict model.nsm lab -o lab/out.csv": ["out.csv"],
    "predict model.nsm lab --average -o lab/out.json": ["out.json"],
    "suggest lab --count 3 -o lab/out.csv": ["out.csv"],
    "transfer model.nsm lab -o lab/m.nsm": ["m.nsm"],
    "validate model.nsm lab -o lab": ["report.html", "validation.csv", "predictions.csv"],
    "evaluate lab --method pls --method linear --folds 2 -o lab": [
        "report.html",
        "results.json",
        "scores.csv",
    ],
    "select lab --count 1 --folds 2 -o lab": ["report.html", "selection.csv"],
}


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch, mixtures, mixture_model):
    monkeypatch.chdir(tmp_path)
    Path("lab").mkdir()
    mixtures(24, 1).to_csv("lab/scans.csv", index=False)
    mixture_model.save("model.nsm")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_runs_twice_with_its_output_among_its_input(cli, command):
    first, second = (cli(*command.split()) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 0), second.stderr
    assert first.stdout == second.stdout


@pytest.mark.parametrize(
    ("command", "name"),
    [(command, name) for command, names in COMMANDS.items() for name in names]
    + [
        ("export model.nsm -o lab/m.onnx", "m.onnx"),
        ("demo -o lab", "report.html"),
        ("demo -o lab", "scans.csv"),
    ],
)
def test_a_file_of_the_user_stops_the_command_before_its_work(cli, command, name):
    Path("lab", name).write_text("my own notes")
    before = contents()
    result = cli(*command.split())
    assert result.exit_code == 2 and f"{name} is already there" in result.stderr
    assert not result.stdout and contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "predict model.nsm lab -o lab/scans.csv",
        "predict model.nsm lab -o other.nsm",
        "predict model.nsm lab -o lab/../model.nsm",
        TRAIN + "lab/scans.csv",
        "transfer model.nsm lab -o model.nsm",
        "export model.nsm -o other.nsm",
        "suggest lab --count 2 -o predictions.csv",
        "validate model.nsm lab -o .",
        "demo -o .",
    ],
)
def test_no_input_and_no_output_of_another_kind_is_replaced(cli, command):
    shutil.copy("model.nsm", "other.nsm")
    cli("predict", "model.nsm", "lab", "-o", "predictions.csv")
    before = contents()
    assert cli(*command.split()).exit_code == 2
    assert contents() == before


def test_python_functions_replace_no_more_than_commands_do(mixture_model):
    before = contents()
    with pytest.raises(InputError, match="only an earlier model"):
        mixture_model.save("lab/scans.csv")
    with pytest.raises(InputError, match="holds a model"):
        nutrispec.write_training_report(mixture_model, "model.nsm")
    assert contents() == before


@pytest.mark.parametrize("command", [TRAIN + "model.nsm", "validate model.nsm lab -o out"])
def test_a_disk_that_fills_at_the_second_file_changes_none(cli, monkeypatch, command):
    room = iter([True])

    def fill(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, "No space left on device")

    before = contents()
    monkeypatch.setattr(os, "fsync", fill)
    result = cli(*command.split())
    assert result.exit_code == 2 and "No space left" in result.stderr
    assert contents() == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_standard_output_is_added_to():
    Path("log").write_text("yesterday\n")
    with Path("log").open("a") as log:
        command = [sys.executable, "-m", "nutrispec", "predict", "model.nsm", "lab", "-o", "/dev/stdout"]
        subprocess.run(command, stdout=log, check=True)
    lines = Path("log").read_text().splitlines()
    assert lines[0] == "yesterday" and len(lines) == 26


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_no_control_character_reaches_the_terminal(cli, mixtures, form):
    mixtures(2, 1).assign(sample_id=["a\x1b[2J", "b\x9b\x07"]).to_csv("odd.csv", index=False)
    printed = cli("predict", "model.nsm", "odd.csv", "--format", form).stdout
    assert "[2J" in printed and printed.replace("\n", "").isprintable()
