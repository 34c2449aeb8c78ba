"""A damaged file gives a message or a sound result: no traceback, no hang, no allocation sized by a lie."""

import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra

SELF_CHECKING = "jcamp spa spg sp sed spc old_spc asd opus foss matlab packed_matlab envi ocean parquet excel"
FORMATS = [*SELF_CHECKING.split(), "nirscan", "csv"]
LIES = [
    b"\xff\xff\xff\x7f",
    b"\xff\xff\xff\xff",
    b"\0\0\0\0",
    b"\xfc\xff",
    b"99999999",
    b'"',
    b"\n",
    b"s999999",
]


@pytest.fixture(scope="module", params=FORMATS)
def sound(request, files):
    path = getattr(files, request.param)()
    spectra = read_spectra(path)
    np.testing.assert_allclose(spectra.axis, files.x)
    np.testing.assert_array_equal(spectra.values, files.y[: len(spectra)])
    return request.param, path, path.read_bytes()


def attempt(path, content):
    path.write_bytes(content)
    tracemalloc.start()
    try:
        return read_spectra(path)
    except InputError as error:
        assert path.stem in str(error)
        assert not re.search(r"[\0-\x08\x0e-\x1f\x7f]", str(error))
        return None
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 30_000_000


@given(data=st.data())
def test_a_cut_file_is_refused_or_right_as_far_as_it_goes(files, sound, data):
    name, path, content = sound
    spectra = attempt(path, content[: data.draw(st.integers(0, len(content) - 1))])
    if spectra is not None:
        usable = spectra.values[spectra.problems == ""].ravel()
        whole = len(usable) - (name not in SELF_CHECKING.split())  # plain text cannot show a cut last digit
        np.testing.assert_allclose(spectra.axis, files.x)
        np.testing.assert_array_equal(usable[: max(whole, 0)], files.y.ravel()[: max(whole, 0)])


@settings(max_examples=60)
@given(
    data=st.data(), junk=st.sampled_from(LIES) | st.binary(min_size=1, max_size=8), overwrite=st.booleans()
)
def test_a_corrupt_file_is_refused_or_gives_sound_spectra(sound, data, junk, overwrite):
    _, path, content = sound
    at = data.draw(st.integers(0, min(len(content), 600)) | st.integers(0, len(content)))
    spectra = attempt(path, content[:at] + junk + content[at + overwrite * len(junk) :])
    if spectra is not None:
        assert spectra.values.shape == (len(spectra.ids), len(spectra.axis))
        assert (np.diff(spectra.axis) > 0).all()
        assert np.isfinite(spectra.values[spectra.problems == ""]).all()
