"""A second header, a white reference or a dark scan is never a sample."""

import io

import numpy as np
import pandas as pd
import pytest

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra, stream_spectra

NOISE = np.random.default_rng(0).normal(0, 1, 20)


def line(first, cells, separator=","):
    return separator.join([first, *map(str, cells)]) + "\n"


@pytest.mark.parametrize("copies", [1, 50], ids=["short", "long"])
@pytest.mark.parametrize(
    "heading", [lambda x: x + 400, lambda x: x + 1, lambda x: f"{x + 400} nm", lambda x: f"X{x + 400}"]
)
@pytest.mark.parametrize("bands", [20, 12])
def test_a_second_table_on_another_axis_is_refused(scans, read_saved, heading, copies, bands):
    second = scans.iloc[:, :bands].rename(columns=heading)
    with pytest.raises(InputError, match=f"row {6 * copies + 3} is a second header"):
        read_saved(pd.concat([scans] * copies).to_csv() + "\n" + second.to_csv())


def test_a_second_table_with_its_lab_values_in_another_order_is_refused(scans, read_saved):
    with pytest.raises(InputError, match="row 8 is a second header: it has 'ash' where the first has 'fat'"):
        read_saved(scans.assign(fat=1, ash=2).to_csv() + scans.assign(ash=2, fat=1).to_csv())


@pytest.mark.parametrize(
    "cells",
    [
        lambda x: x / 1,
        lambda x: (1e7 / x).round(1),
        lambda x: range(len(x)),
        lambda x: [f"{point} nm" for point in x],
        lambda x: [f"Band {at}" for at in range(len(x))],
    ],
)
def test_a_row_that_only_repeats_the_axis_is_left_out(scans, read_saved, notes, cells):
    header, body = scans.to_csv().split("\n", 1)
    text = f"{header}\n{line('axis', cells(scans.columns.to_numpy()))}{body}"
    for spectra in (read_saved(text), read_spectra(pd.read_csv(io.StringIO(text)))):
        np.testing.assert_allclose(spectra.values, scans)
        assert list(spectra.ids) == list(scans.index)
    assert "is a second header" in notes.text


def test_counts_that_only_rise_stay_samples(scans, read_saved):
    counts = pd.DataFrame(np.cumsum(scans.to_numpy() * 300, axis=1) + 900, scans.index, scans.columns)
    assert len(read_saved(counts.add_suffix(" nm", axis=1).to_csv())) == 6


def test_a_second_header_among_samples_in_columns(scans, read_saved):
    tall = scans.T.rename_axis("wavelength")
    np.testing.assert_array_equal(read_saved(tall[:10].to_csv() + tall[10:].to_csv()).values, scans)
    with pytest.raises(InputError, match="row 22 is a second header"):
        read_saved(tall.to_csv() + tall.set_axis(tall.index + 400).add_suffix("2").to_csv())
    tall.insert(0, "second axis", (1e7 / tall.index).round(2))
    assert list(read_saved(tall.to_csv()).ids) == list(scans.index)


def test_rows_under_a_title_that_names_their_sample(scans, read_saved):
    def export(sample, rows):
        text = f"sample id;{sample}\ntimestamp;2024-01-01 12:00:00\n\n"
        for head, row in enumerate(rows):
            text += line(f"P{head} - Wavelength (nm)", scans.columns, ";")
            text += line(f"P{head} - Relative absorbance - #0", scans.loc[row], ";")
        return text

    spectra = read_saved(export("S1", "abcd") + export("S2", "ef"))
    np.testing.assert_array_equal(spectra.values, scans)
    assert (spectra.signal, list(spectra.ids)) == ("absorbance", ["S1"] * 4 + ["S2"] * 2)


@pytest.mark.parametrize("form", ["rows", "columns", "frame", "files", "sheets", "kinds"])
@pytest.mark.parametrize(
    ("scale", "others"),
    [
        (1, {"White reference": 1 + NOISE / 9, "dark_current": NOISE}),
        (1, {"White": 1 + NOISE / 999, "DARK 2": NOISE / 999}),
        (60, {"WR": 99 + NOISE / 9, "dark_100ms": 1 + NOISE / 2}),
        (9000, {"white": 30_000 + 9000 * np.sin(np.arange(20) / 6), "S1_dark": 800 + NOISE}),
    ],
)
def test_white_references_and_dark_scans(tmp_path, scans, notes, form, scale, others):
    samples = scans * scale
    extra = pd.DataFrame(others, index=scans.columns).T.rename_axis("sample_id")
    table = pd.concat([extra[:1], samples, extra[1:]])
    source = tmp_path / "scans.csv"
    if form == "files":
        source = [tmp_path / f"{name}.csv" for name in table.index]
        for path in source:
            table.loc[path.stem].to_csv(path, header=False)
    elif form == "sheets":
        with pd.ExcelWriter(source := tmp_path / "scans.xlsx") as book:
            samples.to_excel(book, sheet_name="Scans")
            for name in others:
                pd.concat([extra.loc[[name]]] * 2).to_excel(book, sheet_name=name, index=False)
    elif form == "kinds":
        kinds = [name if name in others else "sample" for name in table.index]
        table.assign(scan_type=kinds).rename(index=dict.fromkeys(others, "a")).to_csv(source)
    elif form == "frame":
        source = table
    else:
        (table if form == "rows" else table.T.rename_axis("wavelength")).to_csv(source)
    np.testing.assert_allclose(read_spectra(source).values, samples)
    assert [name for block in stream_spectra(source) for name in block.ids] == list(scans.index)
    assert all(name in notes.text for name in others)


def test_foods_that_are_white_or_dark_are_samples(scans, read_saved):
    scans.index = pd.Index(["white", "dark", "milk", "white rice", "dark_rye_2", "Ref 1"], name="sample_id")
    assert len(read_saved(scans.to_csv())) == 6
    assert len(read_saved((scans * 9000).assign(fat=30).to_csv())) == 6
    assert len(read_saved(scans[:3].T.rename_axis("wavelength").to_csv())) == 3


def test_a_white_reference_that_is_asked_for_is_read(scans, read_saved):
    assert len(read_saved(scans.loc["a"].to_csv(header=False), "white_reference.csv")) == 1


def test_a_second_table_beside_the_first(scans, read_saved):
    first = scans[:3].T.reset_index(names="nm")
    second = scans[3:].T.reset_index(names="Wavelength 2")
    np.testing.assert_array_equal(read_saved(first.join(second).to_csv(index=False)).values, scans)
    second["Wavelength 2"] += 400
    with pytest.raises(InputError, match="column 5 is a second header"):
        read_saved(first.join(second).to_csv(index=False))


def test_a_row_of_band_widths(scans, read_saved):
    assert len(read_saved(scans.to_csv().replace("\n", "\n" + line("FWHM", [10] * 20), 1))) == 6


def test_the_sample_beside_its_references_is_named_by_its_file(scans, read_saved):
    counts = pd.DataFrame({"Sample": scans.loc["a"] * 9000, "Dark": 800, "Reference": 30_000})
    assert list(read_saved(counts.to_csv(index_label="nm"), "oat.csv").ids) == ["oat"]
