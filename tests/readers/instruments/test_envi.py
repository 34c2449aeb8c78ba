import shutil

import numpy as np
import pytest

from nutrispec.errors import InputError
from nutrispec.readers.images.manifest import read_captures
from nutrispec.readers.instruments.envi import open_cube
from nutrispec.readers.spectra import read_spectra

STORED = np.array([[[10, 20, 30], [40, 9999, 60]]])


@pytest.mark.parametrize("interleave", ["bsq", "bil", "bip"])
@pytest.mark.parametrize(
    ("extra", "axis", "expected"),
    [
        ("bbl = {1, 0, 1.0}", [900, 920], [[30, 10], [60, 40]]),
        ("data ignore value = 9999", [900, 910, 920], [[30, 20, 10], [60, np.nan, 40]]),
        ("data ignore value = 9999\nbbl = {1,0,1}", [900, 920], [[30, 10], [60, 40]]),
        (
            "data gain values = {2,1,3}\ndata offset values = {1,0,0}\nbbl = {1,0,1}",
            [900, 920],
            [[90, 21], [180, 81]],
        ),
        ("data reflectance gain values = {0.01, 0, 0.005}", [900, 910, 920], [[0.15, 0, 0.1], [0.3, 0, 0.4]]),
    ],
)
def test_the_header_is_applied_to_spectra_and_to_cubes(files, interleave, extra, axis, expected):
    header = files.envi(interleave, "<u2", STORED, [920, 910, 900], extra)
    spectra = read_spectra(header)
    cube = open_cube(header)
    assert spectra.axis.tolist() == cube.axis.tolist() == axis
    np.testing.assert_allclose(spectra.values, expected)
    np.testing.assert_allclose(cube.values(0), expected)
    assert list(map(bool, spectra.problems)) == np.isnan(expected).any(axis=1).tolist()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16"])
def test_a_header_in_any_encoding(files, encoding):
    text = files.envi(extra="description = {Äpfel, 20 °C,\nbands = 2}\n; lines = 9").read_text("utf-8")
    np.testing.assert_array_equal(
        read_spectra(files.write("cube.hdr", text.encode(encoding))).values, files.y
    )


def test_wavelengths_from_band_names(files):
    text = files.envi("bip", "<f4", STORED, [f"{um} Micrometers" for um in (0.9, 1, 1.1)]).read_text()
    header = files.write("cube.hdr", text.replace("wavelength", "band names"))
    assert read_spectra(header).axis.tolist() == [900, 1000, 1100]


def test_padding_is_passed_over_but_a_wrong_type_is_not(files):
    header = files.envi()
    stored = header.with_suffix(".raw").read_bytes()
    files.write("cube.raw", stored + bytes(128))
    np.testing.assert_array_equal(read_spectra(header).values, files.y)
    files.envi(dtype="<f8")
    with pytest.raises(InputError, match="describes 484"):
        read_spectra(header)


def test_a_cameras_reference_cubes_are_no_samples(files, tmp_path):
    header = files.envi(cube=files.y[None, :, :3], x=[450, 550, 650])
    for name in ("oat", "WHITEREF_oat", "DARKREF_oat"):
        for suffix in (".hdr", ".raw"):
            shutil.copy(header.with_suffix(suffix), tmp_path / f"{name}{suffix}")
    assert list(read_spectra(tmp_path).ids) == ["oat:1", "oat:2", "oat:3"]
    assert list(read_captures(tmp_path).ids) == ["oat.hdr"]
