"""Numbered or headerless columns, with the wavelengths that the user gives."""

import numpy as np
import pandas as pd
import pytest

import nutrispec
from nutrispec.errors import InputError
from nutrispec.readers.options import ReadOptions
from nutrispec.readers.spectra import stream_spectra

X = np.arange(850, 1050, 10)
FAT = [22.5, 40.1, 8.4, 5.9, 25.5, 42.7]


def numbered(scans, form, start=1):
    return scans.set_axis([form.format(at + start) for at in range(20)], axis=1)


TABLES = {
    "V1": lambda scans: numbered(scans, "V{}").assign(fat=FAT).to_csv(),
    "from 0": lambda scans: numbered(scans, "{}", 0).to_csv(index=False),
    "padded": lambda scans: "Title\n\n" + numbered(scans, "x_{:03}").to_csv(sep=";", decimal=","),
    "R": lambda scans: numbered(scans, "V{}").to_csv(sep=" ", index_label=False),
    "letters": lambda scans: scans.set_axis(list("ABCDEFGHIJKLMNOPQRST"), axis=1).assign(fat=FAT).to_csv(),
    "bare": lambda scans: scans.to_csv(header=False, index=False, sep=" "),
    "ids": lambda scans: scans.to_csv(header=False),
    "numbers as ids": lambda scans: scans.set_axis(range(1001, 1007)).to_csv(header=False),
    "pixels": lambda scans: scans.T.reset_index(drop=True).to_csv(index_label="Pixel"),
}


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "wavelengths", ["850:1040", ",".join(map(str, X)), X], ids=["range", "list", "array"]
)
def test_tables_without_an_axis(scans, read_saved, table, wavelengths):
    spectra = read_saved(TABLES[table](scans), wavelengths=wavelengths, x_unit="nm")
    np.testing.assert_array_equal(spectra.axis, X)
    np.testing.assert_array_equal(spectra.values, scans)
    if table in ("V1", "padded", "R", "letters", "ids", "pixels"):
        assert list(spectra.ids) == list(scans.index)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(map(str, X + 0.5)),
        "nm\n" + "\n".join(f"{x},5" for x in X),
        " ".join(map(str, X + 0.5)),
        "band,wavelength\n" + "\n".join(f"{at},{x + 0.5}" for at, x in enumerate(X)),
    ],
)
def test_a_file_of_wavelengths_in_the_folder_of_scans(tmp_path, scans, text):
    (path := tmp_path / "axis.txt").write_text(text)
    for name, row in scans.iterrows():
        row.to_csv(tmp_path / f"{name}.csv", header=False, index=False)
    (block,) = stream_spectra(tmp_path, ReadOptions(wavelengths=path))
    np.testing.assert_array_equal(block.axis, X + 0.5)
    np.testing.assert_array_equal(block.values, scans)
    assert list(block.ids) == list(scans.index)


def test_a_data_frame_and_falling_wavenumbers(scans):
    spectra = nutrispec.read(pd.DataFrame(scans.to_numpy()[:, ::-1]), wavelengths=list(1e7 / X[::-1]))
    np.testing.assert_allclose(spectra.axis, X)
    np.testing.assert_array_equal(spectra.values, scans)


def test_an_unnamed_lab_value_is_never_a_band(scans, read_saved):
    text = scans.assign(fat=FAT).to_csv(header=False)
    np.testing.assert_array_equal(read_saved(text, wavelengths=X).values, scans)
    with pytest.raises(InputError, match="the spectra seem to be columns 2 to 21"):
        read_saved(text, wavelengths="850:1040")


@pytest.mark.parametrize("header", [False, list("123456")])
def test_bare_columns_of_spectra_need_a_list(scans, read_saved, header):
    text = scans.T.to_csv(header=header, index=False)
    np.testing.assert_array_equal(read_saved(text, wavelengths=X).values, scans)
    with pytest.raises(InputError, match="may run down the columns"):
        read_saved(text, wavelengths="850:1040")


def test_a_table_keeps_its_own_wavelengths(scans, read_saved, notes):
    for text in (scans.to_csv(), scans.T.to_csv(), scans.loc["a"].to_csv(header=False)):
        np.testing.assert_array_equal(read_saved(text, wavelengths="400:700").axis, X)
    assert "is not applied" in notes.text


@pytest.mark.parametrize(
    ("wavelengths", "message"),
    [
        (X[:-1], "20 columns of readings .* has 19"),
        ("850-1040", "no file. Give FIRST:LAST"),
        ("850:850", "each given once"),
        (["low", "high"], "numbers only"),
        (None, "numbered columns .* wavelengths='FIRST:LAST'"),
    ],
)
def test_wavelengths_that_do_not_fit(scans, read_saved, wavelengths, message):
    with pytest.raises(InputError, match=message):
        read_saved(numbered(scans, "V{}").to_csv(), wavelengths=wavelengths)
