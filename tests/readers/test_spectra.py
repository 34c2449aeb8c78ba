"""Several files, lab sheets, units and streaming."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from nutrispec import limits
from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra, stream_spectra

X = np.arange(900.0, 1000, 2)


def curve(x):
    return 0.5 + 0.25 * np.sin(x / 15)


def frame(ids, scale=1):
    return pd.DataFrame([scale * curve(X)] * len(ids), columns=X, index=pd.Index(ids, name="sample_id"))


@pytest.fixture
def scan(tmp_path):
    def scan(name, x=X, y=None, header="nm,value"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        np.savetxt(path, np.c_[x, curve(x) if y is None else y], delimiter=",", header=header, comments="")
        return path

    return scan


@pytest.fixture(autouse=True)
def notes(caplog):
    caplog.set_level("INFO", "nutrispec")
    return caplog


def test_a_folder_is_read_in_natural_order_without_its_other_files(tmp_path, scan, notes):
    for name in ("s10.csv", "s2.csv", "apple/a.txt", "pear/a.txt", ".hidden.csv"):
        scan(name)
    for name, text in {"lab.csv": "id,fat\ns2,1\n", "README.txt": "Hello", "plan.pdf": "%PDF"}.items():
        (tmp_path / name).write_text(text)
    assert list(read_spectra(tmp_path).ids) == ["apple/a", "pear/a", "s2", "s10"]
    assert "lab.csv" in notes.text
    assert "plan.pdf" in notes.text


def test_row_numbers_stay_distinct_across_files(tmp_path):
    for name in "ab":
        frame([1, 2]).to_csv(tmp_path / f"{name}.csv", index=False)
    assert list(read_spectra(tmp_path).ids) == ["a:1", "a:2", "b:1", "b:2"]


def test_grids_and_signal_kinds_are_merged(scan, notes):
    wavenumbers = np.arange(11_200, 9_900, -10)
    paths = [
        scan("a.csv", header="nm,Absorbance"),
        scan("b.csv", wavenumbers, 100 * 10 ** -curve(1e7 / wavenumbers), "cm-1,%R"),
        scan("c.csv"),
    ]
    spectra = read_spectra(paths)
    np.testing.assert_allclose(spectra.values, [curve(X)] * 3, atol=1e-6)
    assert spectra.signal == "absorbance"
    assert all(words in notes.text for words in ("resampled", "converted to absorbance", "c.csv states no"))


def test_files_that_do_not_belong_together_are_refused(scan):
    with pytest.raises(InputError, match="State their kind with `signal`"):
        read_spectra([scan("a.csv", header="nm,Absorbance"), scan("b.csv", y=10 ** -curve(X))])
    with pytest.raises(InputError, match=r"far.csv has 50 bands over 1900"):
        read_spectra([scan("a.csv"), scan("far.csv", X + 1000)])
    with pytest.raises(InputError, match=r"cut.csv has 30 bands"):
        read_spectra([*(scan(f"{n}.csv") for n in range(20)), scan("cut.csv", X[:30])])


@pytest.mark.parametrize(
    ("header", "scale", "option", "signal", "expected"),
    [
        ("value", 100, None, "unknown", 100 * curve(X)),
        ("value", 1, "Reflectance", "reflectance", curve(X)),
        ("value", 1, "transmittance%", "transmittance", curve(X) / 100),
        ("value", 100, "reflectance", "reflectance", curve(X)),
        ("Reflectance (%)", 100, "absorbance", "absorbance", -np.log10(curve(X))),
        ("log(1/R)", 1, None, "absorbance", curve(X)),
    ],
)
def test_the_signal_kind_is_stated_and_never_guessed(scan, header, scale, option, signal, expected):
    spectra = read_spectra(scan("a.csv", y=scale * curve(X), header=f"nm,{header}"), signal=option)
    assert spectra.signal == signal
    np.testing.assert_allclose(spectra.values[0], expected)


def test_an_axis_that_could_be_either_needs_its_unit(scan):
    path = scan("a.csv", np.arange(4000, 399, -100), header="")
    with pytest.raises(InputError, match="4000 to 400 and has no unit"):
        read_spectra(path)
    assert read_spectra(path, x_unit="cm-1").axis[0] == 2500
    with pytest.raises(InputError, match="Unknown axis unit 'furlong'"):
        read_spectra(path, x_unit="furlong")


@pytest.mark.parametrize(
    ("lab", "ids", "fat"),
    [
        ("ID;Fat\n7;1,5\nB_2;n.d.\nextra;3\n", ["007", "b_1", "b_2"], ["1.5", "", "n.d."]),
        ("file,Fat\nC:\\scans\\b_1.csv,1\n007.CSV,2\n", ["007", "b_1", "b_2"], ["2", "1", ""]),
        ("sample,file,Fat\nB,b_1.csv,1\nB,b_2.csv,1\n", ["007", "B", "B"], ["", "1", "1"]),
        ("sample,Fat\nb,4\nb,4.0\n", ["007", "b", "b"], ["", "4.0", "4.0"]),
    ],
)
def test_a_lab_sheet_joins_by_id_or_file_name(tmp_path, scan, notes, lab, ids, fat):
    for name in ("007", "b_1", "b_2"):
        scan(f"{name}.csv")
    (tmp_path / "lab.csv").write_text(lab)
    spectra = read_spectra(tmp_path, references=tmp_path / "lab.csv")
    assert (list(spectra.ids), list(spectra.table["Fat"])) == (ids, fat)
    assert "Scanned, but not in" in notes.text
    assert ("but not scanned (1): extra" in notes.text) == ("extra" in lab)


def test_ids_that_differ_only_in_zeros_are_not_confused():
    lab = pd.DataFrame({"sample_id": ["7"], "fat": [1.5]})
    assert list(read_spectra(frame(["007", "7"]), references=lab).table["fat"]) == ["", "1.5"]


def test_a_row_counter_in_the_lab_sheet_is_not_its_key():
    lab = pd.DataFrame({"ID": [1, 2, 3], "Sample": [3, 1, 9], "fat": [30, 10, 90]})
    assert list(read_spectra(frame([1, 2, 3]), references=lab).table["fat"]) == ["10", "", "30"]


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        (["a", "a"], "'a' is in rows 1 and 2, with fat '1' and '2'"),
        (["x", "y"], "has x, y; the scans are a, b"),
    ],
)
def test_a_lab_sheet_that_cannot_be_joined(ids, message):
    with pytest.raises(InputError, match=message):
        read_spectra(frame(["a", "b"]), references=pd.DataFrame({"id": ids, "fat": [1, 2]}))


def test_sheets_are_stacked_and_joined(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        pd.DataFrame({"Notes": ["Scanned in May"]}).to_excel(book, sheet_name="About", index=False)
        frame(["a", "b"]).to_excel(book, sheet_name="May")
        frame(["c", "d"]).T.to_excel(book, sheet_name="June")
        pd.DataFrame({"Sample": ["c", "a"], "fat": [3, 1]}).to_excel(book, sheet_name="Lab", index=False)
    spectra = read_spectra(path)
    assert (list(spectra.ids), list(spectra.table["fat"])) == (["a", "b", "c", "d"], ["1", "", "3", ""])
    assert list(read_spectra(f"{path}:May").ids) == ["a", "b"]


def test_a_treated_copy_on_another_sheet_is_not_stacked(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        frame(["a", "b"]).to_excel(book, sheet_name="Raw")
        frame(["a", "b"], scale=-3).to_excel(book, sheet_name="SNV")
    with pytest.raises(InputError, match=r"Choose one, as in .*book.xlsx:Raw"):
        read_spectra(path)


def test_a_data_frame_with_a_gap():
    data = frame(["a", "b"]).astype(object)
    data.iloc[1, 2] = "low"
    spectra = read_spectra(data)
    assert list(spectra.problems) == ["", "column '904.0' holds 'low', not a number"]
    np.testing.assert_array_equal(spectra.values[0], curve(X))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_long_table_is_streamed_in_order(tmp_path, suffix, monkeypatch):
    data = frame([f"s{row}" for row in range(9000)]).iloc[:, :5].rename(columns=str)
    getattr(data, f"to_{suffix}")(path := tmp_path / f"long.{suffix}")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    blocks = list(stream_spectra(path))
    assert max(map(len, blocks)) < 5000
    assert [name for block in blocks for name in block.ids] == list(data.index)
    with pytest.raises(InputError, match="limit"):
        read_spectra(path)


@pytest.mark.parametrize(("limit", "value"), [("MAX_TRAINING_ROWS", 2), ("MAX_BANDS", 10)])
def test_limits(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match="limit"):
        read_spectra(frame(["a", "b", "c"]))


def test_an_unreadable_file_is_one_row_of_the_stream(tmp_path, scan):
    (bad := tmp_path / "bad.spc").write_bytes(b"\0K")
    blocks = list(stream_spectra([bad, scan("a.csv"), scan("b.csv"), scan("c.csv", X + 1), bad]))
    assert [list(block.ids) for block in blocks] == [["bad"], ["a", "b"], ["c"], ["bad"]]
    assert ["bad.spc is damaged" in block.problems[0] for block in blocks] == [True, False, False, True]
    with pytest.raises(InputError, match="is damaged"):
        list(stream_spectra(bad))


def test_reading_text_imports_no_other_format(scan):
    code = "import sys; from nutrispec.readers.spectra import read_spectra as r; r(sys.argv[1]); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, scan("a.csv")], capture_output=True, text=True, check=True
    )
    assert not {"scipy", "brukeropus", "spectral", "python_calamine"} & set(run.stdout.split())
