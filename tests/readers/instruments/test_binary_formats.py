import struct

import numpy as np
import pytest
from scipy.io.matlab import MatlabObject

from nutrispec.errors import InputError
from nutrispec.readers.instruments.envi import open_cube
from nutrispec.readers.spectra import read_spectra


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["i2", "i4", "f4"])
@pytest.mark.parametrize("axis", ["even", "stored", "own"])
def test_spc_layouts(files, order, kind, axis):
    spectra = read_spectra(files.spc(order, kind, axis))
    np.testing.assert_array_equal(spectra.values, files.y)
    np.testing.assert_array_equal(spectra.axis, files.x)
    assert spectra.signal == "absorbance"


def test_spc_agrees_with_spc_io(files):
    import spc_io

    with (path := files.spc()).open("rb") as file:
        theirs = [subfile.yarray for subfile in spc_io.SPC.from_bytes_io(file)]
    np.testing.assert_array_equal(read_spectra(path).values, theirs)


def test_a_time_trace_is_not_a_spectrum(files):
    with pytest.raises(InputError, match=r"not a spectrum.*minutes"):
        read_spectra(files.spc(x_type=5))


@pytest.mark.parametrize(
    ("options", "signal", "expected"),
    [
        ({}, "reflectance", lambda y: y),
        ({"kind": 0}, "reflectance", lambda y: y),
        ({"kind": 8}, "absorbance", lambda y: -np.log10(y)),
        ({"kind": 0, "reference": False}, "counts", lambda y: y * 1024),
        ({"version": b"ASD", "name": "soil.001"}, "reflectance", lambda y: y),
    ],
)
def test_asd_is_target_over_reference(files, options, signal, expected):
    spectra = read_spectra(files.asd(**options))
    np.testing.assert_allclose(spectra.values[0], expected(files.y[0]))
    assert (spectra.signal, spectra.ids[0]) == (signal, options.get("name", "a"))


def test_opus_takes_the_last_result_and_not_the_single_channel(files):
    spectra = read_spectra(files.opus([(4, files.y[0]), (4, files.y[1]), (1, files.y[2])]))
    np.testing.assert_array_equal(spectra.values, files.y[[1]])
    assert spectra.signal == "absorbance"


def test_opus_values_are_checked_against_their_stated_range(files):
    content = (
        files.opus().read_bytes().replace(np.float32(files.y[0, 3] / 2).tobytes(), np.float32(9).tobytes())
    )
    with pytest.raises(InputError, match="range that its header states"):
        read_spectra(files.write("a.0", content))


def test_foss_keeps_the_lab_values_after_a_missing_one(files):
    spectra = read_spectra(files.foss())
    assert list(spectra.ids) == ["000", "001", "002"]
    assert spectra.table[["fat", "protein"]].to_numpy().tolist() == [
        ["1.5", "20.1"],
        ["", "21.0"],
        ["3.0", "22.0"],
    ]


def data_set(values, axis=(), labels=()):
    cells = [np.full((2, 2), "", dtype=object) for _ in range(2)]
    cells[0][1, 0], cells[1][1, 0] = np.array(axis, dtype=float), np.array(labels or "")
    record = np.empty((1, 1), [(name, object) for name in ("data", "axisscale", "label")])
    record[0, 0] = (np.array(values), *cells)
    return MatlabObject(record, "dataset")


def test_matlab_data_sets_and_the_choice_among_them(files, caplog):
    caplog.set_level("INFO", "nutrispec")
    lab = data_set([[1.5, 7], [2, 8], [3, 9]], labels=["Oil", "Protein"])
    path = files.matlab(m5=data_set(files.y, files.x), mp5=data_set(files.y / 2, files.x), lab=lab)
    spectra = read_spectra(path)
    np.testing.assert_array_equal(spectra.values, files.y)
    assert spectra.table.to_dict("list") == {"Oil": ["1.5", "2", "3"], "Protein": ["7", "8", "9"]}
    assert "reading m5, and not mp5" in caplog.text
    np.testing.assert_array_equal(read_spectra(f"{path}:mp5").values, files.y / 2)
    with pytest.raises(InputError, match="Did you mean 'mp5'"):
        read_spectra(f"{path}:mp6")


def test_plain_matlab_matrices(files):
    assert list(read_spectra(files.matlab()).ids) == ["a", "b", "c"]
    spectra = read_spectra(files.matlab(spectra=files.y.T, nm=files.x, fat=[1, 2, 3]))
    np.testing.assert_array_equal(spectra.values, files.y)
    assert list(spectra.table["fat"]) == ["1", "2", "3"]
    with pytest.raises(InputError, match="no matrix with wavelengths"):
        read_spectra(files.matlab(X=files.y))
    with pytest.raises(InputError, match="-v7"):
        read_spectra(files.write("a.mat", b"MATLAB 7.3 MAT-file"))


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize("dtype", ["<u2", ">u2", ">f4"])
def test_a_cube_is_lines_by_samples_by_ascending_bands(files, interleave, dtype):
    stored = np.arange(2 * 3 * 4).reshape(2, 3, 4)
    header = files.envi(interleave, dtype, stored, [1.3, 1.2, 1.1, 1.0], "Wavelength Units = Micrometers")
    cube = open_cube(header.with_suffix(".raw"))
    assert isinstance(cube.data, np.memmap)
    np.testing.assert_array_equal(cube.values(slice(None)), stored[..., ::-1])
    assert cube.axis.tolist() == [1000, 1100, 1200, 1300]
    np.testing.assert_array_equal(read_spectra(header).values, stored.reshape(6, 4)[:, ::-1])


def test_a_scaled_cube_is_reflectance_and_its_empty_pixels_are_marked(files):
    stored = np.array([[[5000, 2500, 1000], [0, 0, 0]]])
    extra = "reflectance scale factor = 10000\ndata ignore value = 0"
    spectra = read_spectra(files.envi("bip", "<u2", stored, [900, 910, 920], extra))
    assert (spectra.signal, spectra.values[0].tolist()) == ("reflectance", [0.5, 0.25, 0.1])
    assert list(map(bool, spectra.problems)) == [False, True]


def test_a_cube_with_a_short_data_file_is_refused(files):
    header = files.envi()
    files.write("cube.raw", b"1234")
    with pytest.raises(InputError, match=r"cube.raw.*has 4 bytes"):
        open_cube(header)


def test_opus_passes_over_the_report_of_a_quality_test(files):
    path = files.opus([(4, files.y[0]), (4, files.y[1])])
    data = bytearray(path.read_bytes())
    report, parameters = 24 + 2 * 12, 24 + 3 * 12
    struct.pack_into("<i", data, report, 15 | 4 << 10 | 4 << 19)
    struct.pack_into("<i", data, parameters, 10 << 4)
    np.testing.assert_array_equal(read_spectra(files.write("a.0", data)).values[0], files.y[0])


@pytest.mark.parametrize(
    ("code", "signal", "scale"),
    [(17, "absorbance", 1), (16, "transmittance", 100), (11, "reflectance", 100), (15, "counts", 1)],
)
def test_omnic_signals(files, code, signal, scale):
    spectra = read_spectra(files.spa(y_code=code))
    assert (spectra.signal, list(spectra.ids)) == (signal, ["a"])
    np.testing.assert_allclose(spectra.values[0] * scale, files.y[0])


def test_an_omnic_group_is_named_by_its_titles_and_has_no_reference(files):
    spectra = read_spectra(files.spa(titles=("oat", "White reference", "white rice")))
    assert list(spectra.ids) == ["oat", "white rice"]
    np.testing.assert_array_equal(spectra.values, files.y[[0, 2]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"x_code": 32}, "Raman"),
        ({"x_code": 2}, "interferogram"),
        ({"y_code": 15, "titles": ["Background Fri Nov 30"]}, "background"),
    ],
)
def test_omnic_files_of_other_things(files, options, message):
    with pytest.raises(InputError, match=message):
        read_spectra(files.spa(**options))


@pytest.mark.parametrize(
    ("label", "signal", "scale"),
    [
        ("%T", "transmittance", 100),
        ("%R", "reflectance", 100),
        ("Log(1/R)", "absorbance", 1),
        ("?", "unknown", 1),
    ],
)
def test_perkinelmer_signals(files, label, signal, scale):
    spectra = read_spectra(files.sp(y_label=label))
    assert spectra.signal == signal
    np.testing.assert_allclose(spectra.values[0] * scale, files.y[0])


def test_a_perkinelmer_time_trace_is_not_a_spectrum(files):
    with pytest.raises(InputError, match="not a spectrum"):
        read_spectra(files.sp(x_label="sec"))
