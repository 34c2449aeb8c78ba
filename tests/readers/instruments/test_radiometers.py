import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra


@pytest.mark.parametrize("form", ["sed", "sig"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("mark", [".", ","])
def test_a_file_is_one_reflectance_spectrum(files, form, encoding, mark):
    text = getattr(files, form)().read_text("utf-8").replace("0.", f"0{mark}")
    spectra = read_spectra(files.write("leaf.txt", text.encode(encoding)))
    assert (list(spectra.ids), spectra.signal) == (["leaf"], "reflectance")
    np.testing.assert_allclose(spectra.values, files.y[:1])


@pytest.mark.parametrize(
    ("factors", "signal"),
    [
        ({"Reflect. [1.0]": 1}, "reflectance"),
        ({"Rad. (Target)": 7, "Tgt./Ref. %": 100}, "reflectance"),
        ({"Rad. (Ref.)": None, "Rad. (Target)": 8}, "reflectance"),
        ({"Irrad. (Target)": 1}, "counts"),
    ],
)
def test_the_columns_that_a_sed_file_may_have(files, factors, signal):
    columns = [factor * files.y[0] if factor else np.full(len(files.x), 8) for factor in factors.values()]
    spectra = read_spectra(files.sed(factors, columns))
    assert spectra.signal == signal
    np.testing.assert_allclose(spectra.values, files.y[:1])


def test_a_white_reference_alone_is_no_sample(files):
    with pytest.raises(InputError, match="white reference only"):
        read_spectra(files.sed(["Rad. (Ref.)"], files.y[:1]))


@given(first=st.integers(0, 5), second=st.integers(0, 5))
def test_overlapping_detectors_give_one_rising_axis(files, first, second):
    steps = np.arange(13)
    x = np.concatenate([1000 + steps, 1012 - first + steps, 1024 - first - second + steps])
    spectra = read_spectra(files.sig(x))
    np.testing.assert_array_equal(spectra.axis, np.unique(x))
    np.testing.assert_allclose(spectra.values[0, [0, -1]], files.y[0, [0, len(x) - 1]])


@pytest.mark.parametrize("lost", [3, 18])
def test_a_sig_file_that_stops_inside_a_line_is_refused(files, lost):
    with pytest.raises(InputError, match="cut short"):
        read_spectra(files.write("a.sig", files.sig().read_bytes()[:-lost]))
