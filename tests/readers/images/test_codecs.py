"""Deep and compressed pictures are written by imagecodecs, and read without it."""

import io
import struct
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nutrispec.errors import InputError
from nutrispec.readers.images.decoding import deep_png
from nutrispec.readers.images.manifest import read_captures
from nutrispec.readers.images.tiff_codecs import page_values


def noise(shape, dtype):
    values = np.random.default_rng(0).random(shape)
    return (values if np.dtype(dtype).kind == "f" else values * np.iinfo(dtype).max).astype(dtype)


def tiff_of(pixels, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, pixels, **options)
    return buffer.getvalue()


def assert_agrees_with_imagecodecs(content, tolerance=0):
    with tifffile.TiffFile(io.BytesIO(content)) as tiff, pytest.MonkeyPatch.context() as patch:
        expected = tiff.pages[0].asarray(squeeze=False)[:, 0]
        patch.setitem(sys.modules, "imagecodecs", None)
        np.testing.assert_allclose(page_values("a.tif", tiff.pages[0]), expected, 0, tolerance, strict=True)


@settings(max_examples=150)
@given(
    compression=st.sampled_from(["lzw", "zlib", "packbits", "lzma", "zstd"]),
    dtype=st.sampled_from(["u1", "u2", "i2", "u4", "f2", "f4", "f8"]),
    shape=st.tuples(st.integers(2, 40), st.integers(2, 40), st.integers(2, 6)),
    layout=st.fixed_dictionaries(
        {
            "planarconfig": st.sampled_from(["contig", "separate"]),
            "tile": st.sampled_from([None, (16, 32)]),
            "rowsperstrip": st.integers(1, 50),
            "predictor": st.booleans(),
            "byteorder": st.sampled_from("<>"),
        }
    ),
)
def test_lossless_tiffs(compression, dtype, shape, layout):
    pixels = noise(shape, dtype)
    assert_agrees_with_imagecodecs(
        tiff_of(pixels, compression=compression, photometric="minisblack", **layout)
    )


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (noise((37, 21), "u2") >> 4, {"bitspersample": 12}),
        (noise((37, 21), "u1"), {"compression": "jpeg", "tile": (16, 16)}),
        (noise((37, 21), "u2"), {"compression": "jpeg2000"}),
        (noise((37, 21, 3), "u1"), {"compression": "webp", "rowsperstrip": 16}),
        (noise((37, 21, 3), "u2"), {"compression": "png"}),
    ],
)
def test_packed_values_and_picture_codecs(pixels, options):
    assert_agrees_with_imagecodecs(tiff_of(pixels, **options), options.get("compression") == "jpeg")


@pytest.mark.parametrize(("mode", "compression"), [("RGB", "jpeg"), ("1", "group3"), ("1", "group4")])
def test_tiffs_from_libtiff(mode, compression):
    buffer = io.BytesIO()
    image = Image.fromarray(noise((40, 30, 3), "u1")).convert(mode)
    image.save(buffer, "TIFF", compression=compression, strip_size=100)
    assert_agrees_with_imagecodecs(buffer.getvalue(), compression == "jpeg")


def test_a_rare_compression_needs_imagecodecs(monkeypatch):
    pixels = noise((8, 8), "u1")
    content = tiff_of(pixels, compression="lerc")
    np.testing.assert_allclose(read_captures(content).captures[0].read(None, ())[0], pixels / 255, atol=1e-6)
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    with pytest.raises(InputError, match=r"LERC.*'codecs' extra"):
        read_captures(content)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_keeps_sixteen_bits(channels):
    pixels = noise((9, 7, channels), "u2")
    np.testing.assert_array_equal(deep_png(io.BytesIO(imagecodecs.png_encode(pixels.squeeze()))), pixels)


def test_a_deep_png_may_name_one_colour_as_transparent():
    pixels = noise((9, 7, 3), "u2")
    chunk = b"tRNS" + pixels[2, 3].astype(">u2").tobytes()
    plain = imagecodecs.png_encode(pixels)
    content = plain[:33] + struct.pack(">I10sI", 6, chunk, zlib.crc32(chunk)) + plain[33:]
    np.testing.assert_array_equal(deep_png(io.BytesIO(content)), imagecodecs.png_decode(content))
