import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.readers.instruments import asdf
from nutrispec.readers.spectra import read_spectra

STEPS = st.lists(st.sampled_from([0, 0, 0, 5, 5, -5, 57, -1234]), min_size=3, max_size=60)


@pytest.mark.parametrize("form", ["AFFN", "PAC", "SQZ", "SQZDUP", "DIF", "DIFDUP"])
@given(steps=STEPS)
def test_every_compression_gives_the_values_back(files, form, steps):
    counts = np.cumsum([100, *steps]).tolist()
    spectra = read_spectra(files.write("a.dx", files.jcamp_block(counts, form)))
    np.testing.assert_array_equal(spectra.values[0] * 4096, counts)
    assert spectra.axis[-1] == 1000 + 2 * len(steps)
    assert (spectra.signal, list(spectra.ids)) == ("absorbance", ["a"])


def test_a_repeat_after_a_difference_repeats_the_difference():
    y, _ = asdf.ordinates(["1AJT%jX", "10c"], 10)
    assert y.tolist() == [1, 2, 3, 3, 2, 1, 0, -1, -2, -3]


def test_blocks_are_named_by_their_titles(files):
    assert list(read_spectra(files.jcamp()).ids) == ["s0", "s1", "s2"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"NPOINTS": 31}, "NPOINTS is 31, but it has 30"),
        ({"NPOINTS": 10**12}, "limit"),
        ({"FIRSTY": "0.900"}, "FIRSTY"),
        ({"LASTX": 1400}, "LASTX"),
        ({"XUNITS": "SECONDS"}, "not an optical spectrum"),
        ({"DATA TYPE": "RAMAN SPECTRUM", "XUNITS": "1/CM"}, "RAMAN"),
    ],
)
def test_the_decode_is_checked_against_the_header(files, labels, message):
    with pytest.raises(InputError, match=message):
        read_spectra(files.write("a.dx", files.jcamp_block(list(range(100, 130)), **labels)))


def test_a_wrong_difference_is_caught_on_the_next_line(files):
    text = files.jcamp_block(list(range(100, 130)), "DIF").replace("JJJ", "JKJ", 1)
    with pytest.raises(InputError, match="starts with 112, but 113 came before"):
        read_spectra(files.write("a.dx", text))


def test_points_in_wavenumbers_with_percent_and_lab_values(files):
    text = (
        "##TITLE=t\n##XUNITS=1/CM\n##YUNITS=% TRANSMITTANCE\n##CONCENTRATIONS=(NCU)\n(Protein, 12.5, %)\n"
        "##NPOINTS=3\n##XYPOINTS=(XY..XY)\n4000, 10; 5000, 20\n10000, 4.5E1\n##END="
    )
    spectra = read_spectra(files.write("a.jdx", text))
    assert spectra.axis.tolist() == [1000, 2000, 2500]
    assert spectra.values.tolist() == [[0.45, 0.2, 0.1]]
    assert (spectra.signal, spectra.table["Protein (%)"][0]) == ("transmittance", "12.5")


def test_pages_of_ntuples(files):
    text = (
        "##TITLE=t\n##NTUPLES=INFRARED SPECTRUM\n##SYMBOL=X, Y, N\n##VAR_DIM=3, 3, 2\n##FACTOR=1, 0.5, 1\n"
        "##UNITS=MICROMETERS, ABSORBANCE,\n##FIRST=1.0, 1, 1\n##LAST=1.2, 3, 2\n"
        "##PAGE=N=1\n##DATA TABLE=(X++(Y..Y)), XYDATA\n1.0 2 4 6\n"
        "##PAGE=N=2\n##DATA TABLE=(X++(Y..Y)), XYDATA\n1.0 1 ? 1\n##END NTUPLES=x\n##END="
    )
    spectra = read_spectra(files.write("a.jdx", text))
    assert (spectra.axis.tolist(), spectra.values[0].tolist()) == ([1000, 1100, 1200], [1, 2, 3])
    assert list(map(bool, spectra.problems)) == [False, True]


def block(table, form="XYPOINTS=(XY..XY)", title="a", labels="YUNITS=A"):
    return f"##TITLE={title}\n##XUNITS=NANOMETERS\n##{labels}\n##{form}\n{table}\n##END=\n"


@pytest.mark.parametrize("labels", ["YUNITS=A", "NPOINTS=3"])
@pytest.mark.parametrize(
    ("table", "axis", "values"),
    [
        ("850,25, 0,5\n860,25, 0,75\n870,25, 1", [850.25, 860.25, 870.25], [0.5, 0.75, 1]),
        ("850,25\t0,5\n860,25\t0,75\n870,25\t1,0", [850.25, 860.25, 870.25], [0.5, 0.75, 1]),
        ("850,25 860,26; 870,27", [850, 860, 870], [25, 26, 27]),
    ],
)
def test_a_comma_is_a_decimal_mark_only_where_it_cannot_separate(files, labels, table, axis, values):
    spectra = read_spectra(files.write("a.dx", block(table, labels=labels)))
    assert (spectra.axis.tolist(), spectra.values[0].tolist()) == (axis, values)


@pytest.mark.parametrize(
    "table",
    [
        "1000 E00 E10 E20",
        "1000E00E10E20",
        "1000 50E1 51E1 52E1",
        "1000,0 500,0 510,0 520,0",
        "1000,500,510,520",
    ],
)
def test_spellings_of_one_line(files, table):
    text = block(table, "XYDATA=(X++(Y..Y))", labels="NPOINTS=3\n##FIRSTX=1000\n##LASTX=1002")
    assert read_spectra(files.write("a.dx", text)).values.tolist() == [[500, 510, 520]]


def test_no_concentration_is_lost(files):
    entries = "(NCU)\n(Fat (total), 3.1, %) (<Fibre, crude>, 2,5, <g (dry)>)\n(Sugar, n.d., %)\n(Water,11,)"
    path = files.write("a.dx", block("900, 1\n910, 2", labels=f"CONCENTRATIONS={entries}"))
    assert read_spectra(path).table.iloc[0].to_dict() == {
        "Fat (total) (%)": "3.1",
        "Fibre, crude (g (dry))": "2.5",
        "Sugar (%)": "n.d.",
        "Water": "11",
    }


@pytest.mark.parametrize(("processed", "expected"), [(20, 0.2), (3000, 0.25)])
@pytest.mark.parametrize(
    "titles", ["X: PROCESSED SPECTRUM|X: DARK SPECTRUM|X: REFERENCE SPECTRUM", "oat|Dark|White"]
)
def test_dark_and_reference_blocks_are_no_samples(files, titles, processed, expected):
    blocks = [
        block(f"900, {y}\n910, {y}", title=title, labels="YUNITS=Transmission (%)")
        for title, y in zip(titles.split("|"), (processed, 1000, 9000), strict=True)
    ]
    spectra = read_spectra(files.write("oat.jdx", "".join(blocks)))
    assert (list(spectra.ids), spectra.values.tolist()) == (["oat"], [[expected] * 2])
