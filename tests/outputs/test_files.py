import errno
import os
import stat
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.cli.printing import Format, emit
from nutrispec.errors import InputError
from nutrispec.outputs import (
    Kind,
    check_outputs,
    csv_text,
    is_result,
    kind_of,
    replacing,
    together,
    write_png,
    write_text,
    writing,
)

ROWS = "id,fat,uncertainty,basis,accepted,reason\na,1,1,per portion,true,\n"
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files")


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@posix
@pytest.mark.parametrize(
    "name", ["in/a.csv", "in/../in/a.csv", "absent/../in/a.csv", "soft", "hard", "door/a.csv"]
)
def test_an_input_is_known_under_any_name(name):
    write_text("in/a.csv", ROWS, Kind.PREDICTIONS)
    Path("soft").symlink_to("in/a.csv")
    Path("hard").hardlink_to("in/a.csv")
    Path("door").symlink_to("in")
    with pytest.raises(InputError, match="also an input"):
        check_outputs({Path(name): Kind.PREDICTIONS}, [None, pd.DataFrame(), ["in/a.csv"]])


def test_two_outputs_cannot_be_one_file():
    with pytest.raises(InputError, match="would be one file"):
        check_outputs({Path("m.html"): Kind.MODEL, Path("M.HTML"): Kind.TRAINING_REPORT})


@given(st.binary(min_size=1), st.sampled_from(list(Kind)))
def test_no_other_file_is_replaced(tmp_path_factory, content, kind):
    (path := tmp_path_factory.mktemp("own") / "file").write_bytes(content)
    with pytest.raises(InputError, match="already there"):
        write_text(path, ROWS, kind)
    assert path.read_bytes() == content and len(list(path.parent.iterdir())) == 1


@given(
    st.lists(st.text(min_size=1).filter(lambda name: "\n" not in name), max_size=4),
    st.sampled_from(list(Format)),
)
def test_predictions_are_known_whatever_their_targets_are_called(tmp_path_factory, names, form):
    columns = ["id", *(f"y {name}" for name in names), "uncertainty", "basis", "accepted", "reason"]
    path = tmp_path_factory.mktemp("rows") / "out"
    emit([pd.DataFrame([dict.fromkeys(columns, 'a", "b')])], form, path)
    assert kind_of(path) == Kind.PREDICTIONS


def test_predictions_with_scans_or_notes_added_are_the_users():
    assert is_result(ROWS.encode())
    assert not is_result(ROWS.replace("fat", "900,902.5,904").encode())
    assert not is_result(ROWS.replace("reason", "reason,notes").encode())


def test_example_data_gives_way_only_to_the_same_bytes():
    pixels = np.zeros((2, 2, 3), np.uint8)
    for _ in range(2):
        write_png("a.png", pixels, Kind.EXAMPLE)
    write_text("scans.csv", "id,900\n", Kind.EXAMPLE)
    with pytest.raises(InputError):
        write_text("scans.csv", "id,902\n", Kind.EXAMPLE)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o750])
def test_modes_and_links_are_kept(mode):
    Path("real.csv").touch()
    Path("real.csv").chmod(mode)
    Path("link.csv").symlink_to("real.csv")
    with writing("link.csv", Kind.PREDICTIONS) as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == mode
        draft.write_text(ROWS)
    assert Path("link.csv").is_symlink() and Path("real.csv").read_text() == ROWS
    assert stat.S_IMODE(Path("real.csv").stat().st_mode) == mode


@pytest.mark.parametrize(
    ("name", "message"), [("kept.csv", "read-only"), ("kept.csv/a", "not a folder"), (".", "is a folder")]
)
def test_a_place_that_cannot_be_written_is_named(name, message):
    Path("kept.csv").write_text(ROWS)
    Path("kept.csv").chmod(0o444)
    with pytest.raises(InputError, match=message):
        check_outputs({Path(name): Kind.PREDICTIONS})


@posix
@pytest.mark.parametrize("mode", ["a", "w"])
def test_a_descriptor_is_written_on_from_where_it_stands(mode):
    with Path("log").open(mode, buffering=1) as log:
        log.write("before\n")
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_text("link", "text\n", Kind.PREDICTIONS)
        with writing(f"/dev/fd/{log.fileno()}", Kind.MODEL) as draft:
            draft.write_text("bytes\n")
        log.write("after\n")
    assert Path("log").read_text() == "before\ntext\nbytes\nafter\n"


@posix
def test_a_named_pipe_stays_a_pipe():
    os.mkfifo("pipe")
    writer = threading.Thread(target=write_text, args=("pipe", ROWS, Kind.PREDICTIONS))
    writer.start()
    assert Path("pipe").read_text() == ROWS
    writer.join()
    assert Path("pipe").is_fifo()


def test_files_written_together_all_stay_as_they_were_but_the_cache_does_not_wait():
    write_text("first.csv", ROWS, Kind.PREDICTIONS)
    with pytest.raises(OSError, match=r"second\.csv"), together():
        write_text("first.csv", ROWS * 2, Kind.PREDICTIONS)
        with replacing("cached") as draft:
            draft.touch()
        with writing("second.csv", Kind.PREDICTIONS):
            raise OSError(errno.ENOSPC, "No space left on device")
    assert sorted(path.name for path in Path().iterdir()) == ["cached", "first.csv"]
    assert Path("first.csv").read_text() == ROWS


@given(st.text(st.sampled_from("a=@ \t\r\n\x1b\x07\x9b\u202e"), min_size=1))
def test_csv_holds_no_control_character_and_no_formula(text):
    written = csv_text(pd.DataFrame({text: [text], "n": [-1.5]}))
    assert written.replace("\n", "").isprintable() and written.endswith(",-1.5\n")
    assert not written.lstrip('" \n').startswith(("=", "@"))
