"""One set of spectra, in the many layouts that tables have."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra
from nutrispec.readers.tables import one_row, one_scan

X = np.arange(740, 764, 2)
Y = (0.5 + 0.25 * np.sin(X / 20 + np.array([[0], [3], [1], [5], [2], [4]]))).round(5)
IDS = ["007", "b", "c", "d", "e", "f"]


def table(heading=str, ids=IDS):
    return pd.concat(
        [pd.DataFrame({"Sample": ids, "fat": "1.5"}), pd.DataFrame(Y, columns=list(map(heading, X)))], axis=1
    )


def lines(form):
    return "".join(form.format(x=x, y=y, at=at) + "\n" for at, (x, y) in enumerate(zip(X, Y[0], strict=True)))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("layouts") / "scan.csv"

    def read(content, **options):
        path.write_text(
            content if isinstance(content, str) else content.to_csv(index=False), encoding="utf-8"
        )
        return read_spectra(path, **options)

    return read


def assert_same(spectra, rows=6):
    np.testing.assert_allclose(spectra.axis, X)
    np.testing.assert_array_equal(spectra.values, Y[:rows])
    assert not any(spectra.problems)


HEADINGS = [
    "{}",
    "{} nm",
    "{}NM",
    "X{}",
    "X{}.0",
    "band{}",
    "spectrum_{}.0",
    "{},0",
    "m5_{}",
    "scan_nir.{}_ref",
]
HEADINGS = [form.format for form in HEADINGS] + [
    lambda x: f"spectrum_{x - 740} + 740",
    lambda x: f"spectrum_{(x - 740) // 2} + {x}",
    lambda x: f"{x / 1000} µm",
    lambda x: str(x / 1000),
    lambda x: f"{1e7 / x} cm-1",
    lambda x: str(1e7 / x),
    lambda x: f"{x:.4e}",
    lambda x: f"{1e7 / x:,.6f}",
    lambda x: f"{1e7 / x:,.6f}".replace(",", " ").replace(".", ","),
]


@pytest.mark.parametrize("heading", HEADINGS)
def test_band_headings(read, heading):
    assert_same(read(table(heading)))
    assert_same(read(table(heading).T.to_csv(header=False)))


@given(
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    title=st.sampled_from(["", "Wheat, 2024\n\n", "Range;900;1700;228\nUser:,me\n"]),
    turned=st.booleans(),
    descending=st.booleans(),
    pad=st.sampled_from(["", " "]),
    end=st.sampled_from(["\n", "\r\n", "\n\n", "{}\n"]),
    numbered=st.booleans(),
)
def test_a_table_as_people_save_it(read, separator, comma, title, turned, descending, pad, end, numbered):
    ids = [str(1001 + at) for at in range(6)] if numbered else IDS
    frame = table(ids=ids).iloc[:, [0, 1, *range(13, 1, -1)] if descending else slice(None)]
    rows = np.array([frame.columns, *frame.astype(str).to_numpy()])
    text = "".join(
        (separator + pad).join(row) + end.format(separator) for row in (rows.T if turned else rows)
    )
    spectra = read(title + (text.replace(".", ",") if comma and separator != "," else text))
    assert_same(spectra)
    assert spectra.table.to_dict("list") == {"Sample": ids, "fat": ["1.5"] * 6}
    assert list(spectra.ids) == ids


@pytest.mark.parametrize("corner", ["", "Sample", "Wavelength (nm)"])
def test_ids_that_could_be_wavelengths_do_not_turn_the_table(read, corner):
    frame = pd.DataFrame(Y, columns=X, index=range(1001, 1007))
    for saved in (frame, frame.T):
        spectra = read(saved.to_csv(index_label=corner))
        assert_same(spectra)
        assert spectra.ids[0] == "1001"


def test_a_spectrum_that_only_rises_is_no_axis(read):
    ramps = pd.DataFrame(np.linspace(1.5, 2.5, 12) + np.arange(4)[:, None] / 50)
    for text in (ramps.to_csv(index=False), ramps.to_csv(index=False, header=False)):
        with pytest.raises(InputError, match=r"numbered columns|holds no spectra"):
            read(text)


def test_a_scio_export(read):
    frame = table("spectrum_{}.0".format).rename(columns={"Sample": "sample_id"})
    frame.insert(0, "id", range(6))
    for block in ("wr_raw", "sample_raw"):
        frame[[f"{block}_{x}.0" for x in X]] = 9
    header, body = frame.to_csv(index=False).split("\n", 1)
    spectra = read(f"name, CHEESE,,\nnum_records,6,,\n{header}\nint,unicode,int{',float' * 36}\n{body}")
    assert_same(spectra)
    assert (spectra.signal, list(spectra.ids), list(spectra.table)) == (
        "reflectance",
        IDS,
        ["id", "sample_id", "fat"],
    )


def test_other_forms_of_many_samples(read):
    frame = table().drop(columns="fat")
    long = frame.melt("Sample", var_name="wavelength", value_name="absorbance")
    pairs = ",,".join(IDS) + ",\n" + "Wavelength (nm),Abs," * 6 + "\n"
    pairs += "".join("".join(f"{x},{y}," for y in row) + "\n" for x, row in zip(X, Y.T, strict=True))
    from_r = frame.to_csv(index=False, sep=" ").removeprefix("Sample ")
    joined = frame[:2].to_csv(index=False) + frame[2:].to_csv(index=False) + "Total" + ",3" * 12
    two_rows = (
        "Sample,fat,Wavelengths" + "," * 11 + "\n" + table().to_csv(index=False).replace("Sample,fat", ",")
    )
    for content in (long, long.sort_values("Sample", kind="stable"), pairs, from_r, joined, two_rows):
        spectra = read(content)
        assert_same(spectra)
        assert list(spectra.ids) == IDS


SINGLE = {
    lines("{x},{y}"): "unknown",
    lines("  {x}   {y}"): "unknown",
    lines("{x}.0;{y};").replace(".", ","): "unknown",
    "A title\n" + lines("{x}\t{y}") + "End of data\n": "unknown",
    "Date,today\nWavelength,Reflectance\n" + lines("{x},{y}"): "reflectance",
    "Wavelength (nm) Absorbance (AU)\n" + lines("{x} {y}"): "absorbance",
    "YUNITS\tAbsorbance\nXYDATA\n" + lines("{x}\t{y}"): "absorbance",
    "Mode: reflectance\nnm,value\n" + lines("{x} nm,{y}"): "unknown",
    "Absorbance,Wavelength\n" + lines("{y},{x}"): "absorbance",
    "Wavelength,Absorbance,Remarks\nnm,-,\n" + lines("{x},{y},fine"): "absorbance",
    "x_Axis:Wavelength (nm)\ty_Axis:Absorbance\n" + lines("{x}\t{y}"): "absorbance",
    "My scan\n" + lines("{x},{y}"): "unknown",
    "Wavelength,Absorbance\nnm,a.u.\n" + lines("{x},{y}"): "absorbance",
    "pixel,wavelength,intensity\n" + lines("{at},{x},{y}"): "counts",
    "nm,Reflectance,Absorbance\n" + lines("{x},0.1,{y}"): "absorbance",
    "Wave;Sample;Dark;Reference;Transmittance\n[nm];[counts];[counts];[counts];[-]\n"
    + lines("{x};5;1;9;{y}"): "transmittance",
    "Jaz Data File\n>>>>>Begin Spectral Data<<<<<\nW\tD\tR\tS\tP\n" + lines("{x}\t1\t9\t5\t{y}"): "unknown",
}


@pytest.mark.parametrize("text", SINGLE, ids=range(len(SINGLE)))
@pytest.mark.parametrize("quickly", [True, False])
def test_one_scan_a_file(read, text, quickly, monkeypatch):
    if not quickly:
        monkeypatch.setattr(one_scan, "read_quickly", lambda *_: None)
    spectra = read(text)
    assert_same(spectra, rows=1)
    assert (spectra.signal, list(spectra.ids), list(spectra.table)) == (SINGLE[text], ["scan"], [])


@pytest.mark.parametrize(
    "options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t", "lineterminator": "\r\n"}]
)
@pytest.mark.parametrize("first", [0, 1, 2])
def test_one_row_a_file(read, options, first, monkeypatch):
    text = table("band{}".format).iloc[:1, first:].to_csv(index=False, **options)
    assert one_row.read_quickly(text, "scan.csv")
    quick = read(text)
    monkeypatch.setattr(one_row, "read_quickly", lambda *_: None)
    full = read(text)
    assert_same(quick, rows=1)
    assert quick.table.to_dict() == full.table.to_dict()
    assert (quick.ids, quick.places) == (full.ids, full.places)


def test_thousands_marks_in_the_header(read):
    assert read(table(lambda x: f"{x + 250:,}")).axis.tolist() == (X + 250).tolist()


@pytest.mark.parametrize("separator", ";\t")
def test_readings_to_three_decimals_are_not_thousands(read, separator):
    frame = pd.DataFrame(np.tile(Y + 2, (5, 1)).round(3), columns=X)
    spectra = read(frame.to_csv(sep=separator, decimal=",", float_format="%.3f", index=False))
    np.testing.assert_array_equal(spectra.values, frame)


def test_a_year_beside_the_bands_is_a_column(read):
    frame = table()
    frame.insert(2, "2021", 4)
    frame["2022"] = 5
    spectra = read(frame)
    assert_same(spectra)
    assert list(spectra.table) == ["Sample", "fat", "2021", "2022"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (table(lambda x: str((x - 740) // 2)), "numbered columns"),
        (table(lambda x: f"V{(x - 738) // 2}"), "numbered columns"),
        (table(lambda x: str(2010 + (x - 740) // 2)), "no spectra|numbered"),
        (pd.DataFrame(Y).to_csv(index=False, header=False), "holds no spectra"),
        (table(lambda x: str(x * 4)), "x_unit"),
        (table(lambda x: str(min(x, 760))), "760 nm more than once"),
        (table(lambda x: "75O" if x == 750 else str(x)), "'75O'"),
        (table().join(table("mp5_{}".format).iloc[:, 2:]), "several blocks"),
        (table(lambda x: "#REF!" if x == 740 else str(x)), "their heading is '#REF!'"),
        (table()[:0], "no spectra under it"),
        ("sample_id,fat\n" + lines("{x},{y}"), "holds no spectra"),
        ("Nummer,Fett\n" + lines("{x},{y}"), "holds no spectra"),
        ("Time (s),signal\n" + lines("{x},{y}"), "not a spectrum"),
        ("Raman shift (cm-1),counts\n" + lines("{x},{y}"), "not a spectrum"),
        (lines("{x},{y}").replace(".", ","), "decimal comma"),
        ("Digital Resolution:,228\n\n" + lines("{x},{y}"), "states 228 points, but 12"),
        (lines("{x},{y}").replace("750,", "oops,"), "'oops' between 748 and 752"),
    ],
    ids=range(17),
)
def test_what_is_no_axis_is_not_taken_for_one(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("copies", [1, 800], ids=["short", "long"])
@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (",high", "column '762' holds 'high', not a number"),
        (",", "column '762' is empty"),
        (",inf", "column '762' holds 'inf', not a number"),
        (",1_0", "column '762' holds '1_0', not a number"),
        ("", "the row has 13 cells, but the header has 14"),
        (
            ",0,5",
            "the row has 15 cells, but the header has 14; a decimal comma needs semicolons between cells",
        ),
        (',"x', "column '762' holds 'x', not a number"),
    ],
)
def test_a_bad_row_is_marked_alone(read, fault, problem, copies):
    header, *rows = table().to_csv(index=False).splitlines()
    rows *= copies
    rows[-2] = rows[-2].rpartition(",")[0] + fault
    spectra = read("\n".join([header, *rows, ""]))
    assert list(filter(None, spectra.problems)) == [spectra.problems[-2]] == [problem]
    assert spectra.places[-2].endswith(f"scan.csv, row {len(rows)}")
    np.testing.assert_array_equal(np.delete(spectra.values, -2, 0), np.delete(np.tile(Y, (copies, 1)), -2, 0))


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}, {"quoting": 1}])
def test_a_long_table_gives_what_a_short_one_does(read, options):
    text = pd.concat([table()] * 400).to_csv(index=False, **options)
    spectra = read(text + text + options.get("sep", ",") * 13 + "\n")
    np.testing.assert_array_equal(spectra.values, np.tile(Y, (800, 1)))
    assert list(spectra.ids) == IDS * 800


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"id": [1, 2], "Sample ID": ["a", "a"]}, ["a", "a"]),
        ({"": [0, 1], "NAME": ["a", "b"]}, ["a", "b"]),
        ({"": ["a", "b"], "fat": [1, 2]}, ["a", "b"]),
        ({"fruit_id": [5, 5]}, ["5", "5"]),
        ({"id.layer_uuid": ["a", "a"]}, ["a", "a"]),
        ({"fold": ["A", "B"], "fat": [1, 2]}, ["1", "2"]),
        ({"fat": [7.5, 8.5]}, ["1", "2"]),
        ({"device_id": ["x", "x"]}, ["1", "2"]),
        ({"id": ["", ""], "fat": [1, 2]}, ["1", "2"]),
        ({"id": ["2", ""]}, ["2", "row 2"]),
    ],
)
def test_the_id_column(read, columns, expected):
    assert list(read(pd.DataFrame(columns).join(table().iloc[:, 2:])).ids) == expected


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize("by_band", [True, False])
def test_a_row_for_each_sample_and_band_in_any_order(read, order, by_band):
    long = table().drop(columns="fat").melt("Sample", var_name="wavelength", value_name="absorbance")
    long = long if by_band else long.sort_values("Sample", kind="stable")
    long["Sample"] = "S" + long["Sample"]
    units = pd.DataFrame([["", "nm", "a.u."]], columns=long.columns)
    for saved in (long, pd.concat([units, long])):
        assert_same(read(saved.iloc[:, list(order)]))


@pytest.mark.parametrize("start", [990, 1002])
@pytest.mark.parametrize(
    "row", ["{x}\t{y}", "{x}\t{y}\t{y}", "a\t{x}\t{y}"], ids=["one scan", "in columns", "long"]
)
@pytest.mark.parametrize("mark", ".,")
def test_thousands_marks_down_a_column(read, start, row, mark):
    header = row.format(x="Wavelength (nm)", y="value").replace("a\t", "id\t", 1)
    body = [
        row.format(x=f"{x:,}".replace(",", mark), y=y) for x, y in zip(X - 740 + start, Y[0], strict=True)
    ]
    assert read("\n".join([header, *body, ""])).axis.tolist() == (X - 740 + start).tolist()


def test_a_particle_size_is_not_the_unit_of_the_axis(read):
    assert_same(read(table(ids=[500] * 6).rename(columns={"Sample": "Particle size (µm)"})))
