"""Headings that are doubled, commented, worded or renamed by a program; and that none is kept."""

import gc
import io

import numpy as np
import pandas as pd
import pytest

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra, stream_spectra


@pytest.mark.parametrize("rows", [1, 6])
def test_a_doubled_heading_is_refused_in_any_table(scans, read_saved, rows):
    table = scans[:rows].assign(fat=1, ash=2).rename(columns={"ash": "fat"})
    for text in (table.to_csv(), table.T.to_csv() if rows > 1 else table.to_csv(sep=";")):
        with pytest.raises(InputError, match=r"two (columns|rows) 'fat'"):
            read_saved(text)
    for frame in (table, pd.read_csv(io.StringIO(table.to_csv()))):
        with pytest.raises(InputError, match="two columns 'fat'"):
            read_spectra(frame)
    with pytest.raises(InputError, match="references has two columns 'fat'"):
        read_spectra(scans, references=table[["fat"]])


def test_a_band_that_pandas_renamed_is_doubled(scans):
    with pytest.raises(InputError, match="'860' twice"):
        read_spectra(pd.read_csv(io.StringIO(scans.rename(columns={870: 860}).to_csv())))


def test_a_lab_sheet_fills_gaps_but_does_not_overrule(scans, notes):
    lab = pd.DataFrame({"Fat": [1, 2, 3], "date": "May"}, index=scans.index[:3])
    table = read_spectra(scans.assign(fat=["1.0", "", "NA", 4, 5, 6], date="April"), references=lab).table
    assert table["fat"].tolist() == list("123456")
    assert table.loc[0, ["date", "date (2)"]].tolist() == ["April", "May"]
    assert "'fat' is in the table of references and beside the scans" in notes.text
    with pytest.raises(InputError, match="differs in 2 of them: for b, '2' and '1'"):
        read_spectra(scans.assign(fat=1), references=lab)


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("between", [" ", None])
def test_the_header_of_savetxt(scans, read_saved, delimiter, between):
    def saved(values, names):
        np.savetxt(
            text := io.StringIO(),
            values,
            "%g",
            delimiter,
            header="May\n" + (between or delimiter).join(names),
        )
        return read_saved(text.getvalue())

    tall = saved(np.c_[scans.columns, scans.T], ["Wavelength", *scans.index])
    assert list(tall.ids) == list(scans.index)
    for spectra in (tall, saved(scans, map(str, scans.columns))):
        np.testing.assert_array_equal(spectra.axis, scans.columns)
        np.testing.assert_allclose(spectra.values, scans)


def test_a_comment_over_a_header_stays_a_comment(scans, read_saved):
    np.testing.assert_array_equal(read_saved("# scanned in May\n" + scans.to_csv()).values, scans)


@pytest.mark.parametrize(
    "heading",
    [
        "## Wave number - Absorbance value",
        "Wave number Absorbance value",
        "Wave number (cm-1)   Absorbance",
        "% Wavenumber vs Absorbance",
        "#Wavenumber Absorbance",
    ],
)
def test_a_heading_in_words(scans, read_saved, heading):
    y = np.sort(scans.loc["a"])
    spectra = read_saved(
        f"## Sample ID = 1\n{heading}\n" + "".join(map("{} {}\n".format, 1e7 / scans.columns, y))
    )
    np.testing.assert_allclose(spectra.axis, scans.columns)
    np.testing.assert_array_equal(spectra.values, [y])
    assert spectra.signal == "absorbance"


@pytest.mark.parametrize(
    "name",
    [
        lambda x: f"x{x:g}".replace(".", "_"),
        lambda x: f"x{x:g}Nm".replace(".", "_"),
        lambda x: f"wl_{x:g}".replace(".", "p"),
        lambda x: f"x{x / 1000:.4f}".replace(".", "_"),
        lambda x: f"x{1e7 / x:.5f}Cm_1".replace(".", "_"),
        lambda x: f"scan200_{x:g}",
    ],
)
def test_decimals_in_the_names_of_variables(scans, read_saved, name):
    x = 850 + 2.5 * np.arange(20)
    np.testing.assert_allclose(read_saved(scans.set_axis(map(name, x), axis=1).to_csv()).axis, x)


def test_a_scan_with_all_its_stated_points_needs_no_end_mark(scans, read_saved):
    body = ">>>>>Begin Processed Spectral Data<<<<<\n" + scans.loc["a"].to_csv(sep="\t", header=False)
    assert read_saved(f"Number of Pixels in Processed Spectrum: 20\n{body}").values.shape == (1, 20)
    for start in ("Number of Pixels in Processed Spectrum: 21\n", ""):
        with pytest.raises(InputError, match="cut short"):
            read_saved(start + body)


def test_no_heading_of_a_file_outlives_its_reading(tmp_path, scans):
    name = "Client xxxxxxx"
    scans[:1].assign(**{name: 1}).to_csv(tmp_path / "row.csv")
    scans.loc["a"].rename(name).to_csv(tmp_path / "scan.csv", index_label="nm")
    scans.assign(**{name: 1}).rename(columns=str).to_parquet(tmp_path / "scans.parquet")
    assert sum(map(len, stream_spectra(tmp_path))) == len(read_spectra(tmp_path)) == 8
    caches = [item for item in gc.get_objects() if type(item).__name__ == "_lru_cache_wrapper"]
    ours = [cache for cache in caches if getattr(cache, "__module__", "").startswith("nutrispec")]
    assert ours
    assert not any("xxxxxxx" in repr(gc.get_referents(cache)) for cache in ours)
