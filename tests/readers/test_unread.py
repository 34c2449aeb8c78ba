import gzip
import io
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra


def zipped(member):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(member, "<a/>")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.ProcSpec", zipped("ps_0.xml"), "Ocean Optics"),
        ("a.zip", zipped("scans.csv"), "zip archive"),
        ("a.dx", zipped("injection.acmd"), "zip archive"),
        ("a.csv", b"%PDF-1.7\n", "PDF"),
        ("a.h5", b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        ("a.csv.gz", gzip.compress(b"850,852\n1,2\n", mtime=0), "compressed"),
        ("a.spc", b"\xd0\xcf\x11\xe0" + bytes(600), "Shimadzu"),
        ("a.spc", b"\x33\x33\x33\x3f" + bytes(600), "another maker"),
        ("a.nir", b"NIRCAL Project File\n", "Buchi"),
        ("a.cal", b"[Calibration]\n", "another kind"),
        ("a.txt", np.linspace(0, 1, 200).tobytes(), "binary"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_called_that(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name} is .*{kind}.*: this format is not read"):
        read_spectra(tmp_path / name)


@given(
    seed=st.integers(0, 10**6),
    suffix=st.sampled_from(["csv", "bin", "spa", "sp", "sed", "sig", "jdx", "hdr", "mat"]),
)
def test_no_binary_goes_into_a_message(tmp_path_factory, seed, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise.{suffix}"
    path.write_bytes(np.random.default_rng(seed).bytes(3000))
    with pytest.raises(InputError) as refusal:
        read_spectra(path)
    path.unlink()
    message = str(refusal.value).replace(str(path), "")
    assert message.isascii() and message.isprintable() and "\\x" not in message
