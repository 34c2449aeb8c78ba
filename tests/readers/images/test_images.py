import pickle
import struct
import zlib

import imagecodecs
import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from nutrispec.errors import InputError
from nutrispec.readers.images import files as images
from nutrispec.readers.images.files import SMALL, FileCapture, Picture, describe_image
from nutrispec.readers.images.manifest import read_captures


def noise(*shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, np.iinfo(dtype).max, shape, dtype)


def read(path, size=None):
    return FileCapture(Picture(path)).read(size, ())


@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.webp", "a.bmp"])
def test_lossless_formats_give_the_same_pixels_and_key(tmp_path, name):
    pixels = noise(6, 9, 3)
    for path in (tmp_path / name, tmp_path / "same.png"):
        Image.fromarray(pixels).save(path, lossless=True)
    np.testing.assert_allclose(read(tmp_path / name), pixels.transpose(2, 0, 1) / 255, atol=1e-7)
    assert Picture(tmp_path / name).key == Picture(tmp_path / "same.png").key


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("kind", ["png", "tiff", "lzw", "planar", "big-endian"])
def test_sixteen_bits_are_kept(tmp_path, kind, channels):
    pixels, path = noise(5, 7, channels, dtype=np.uint16), tmp_path / "a.png"
    if kind == "png":
        path.write_bytes(imagecodecs.png_encode(pixels.squeeze()))
    elif kind == "planar" and channels == 3:
        tifffile.imwrite(path, pixels.transpose(2, 0, 1), photometric="rgb", planarconfig="separate")
    else:
        order = ">" if kind == "big-endian" else "<"
        tifffile.imwrite(
            path, pixels.squeeze(), compression="lzw" if kind == "lzw" else None, byteorder=order
        )
    expected = np.broadcast_to(pixels.transpose(2, 0, 1) / 65535, (3, 5, 7))
    np.testing.assert_allclose(read(path), expected, atol=1e-7)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif", "palette.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_rotation_agrees_with_pillow(tmp_path, name, orientation):
    exif, path = Image.Exif(), tmp_path / name
    exif[274] = orientation
    image = Image.fromarray(noise(6, 9, 3))
    (image.quantize() if name == "palette.tif" else image).save(path, exif=exif)
    with path.open("rb") as file, Image.open(file) as image:
        expected = np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    assert expected.shape[:2] == ((9, 6) if orientation > 4 else (6, 9))
    np.testing.assert_allclose(read(path), expected.transpose(2, 0, 1) / 255, atol=1e-7)
    assert describe_image(path)["height"] == len(expected)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_transparent_parts_are_white(tmp_path, name):
    Image.fromarray(np.array([[[10, 20, 30, 255], [10, 20, 30, 0]]], np.uint8)).save(tmp_path / name)
    np.testing.assert_allclose(read(tmp_path / name)[:, 0].T * 255, [[10, 20, 30], [255] * 3], atol=1e-4)


def test_cmyk_is_converted(tmp_path):
    Image.new("RGB", (16, 16), (200, 40, 40)).convert("CMYK").save(tmp_path / "a.jpg")
    np.testing.assert_allclose(read(tmp_path / "a.jpg", 1).ravel() * 255, [200, 40, 40], atol=3)


def test_a_large_photo_is_decoded_once_and_kept_small(tmp_path, monkeypatch):
    Image.fromarray(noise(15, 20, 3)).resize((4000, 3000)).save(tmp_path / "a.jpg")
    decode, shapes = images.decode_photo, []

    def watched(*arguments):
        decoded = decode(*arguments)
        shapes.append(decoded.pixels.shape)
        return decoded

    monkeypatch.setattr(images, "decode_photo", watched)
    captures = read_captures(tmp_path / "a.jpg")
    assert captures.pixels(64).shape == (1, 3, 64, 64)
    assert captures.pixels(224).shape == (1, 3, 224, 224)
    assert shapes == [(750, 1000, 3)]
    assert len(pickle.dumps(captures)) < 3 * SMALL**2 + 10_000
    assert captures.captures[0].read(None, ()).shape == (3, 3000, 4000)


@pytest.mark.parametrize("room", [0, 10**9])
def test_a_pickled_capture_needs_no_file(tmp_path, monkeypatch, room):
    monkeypatch.setattr(images, "_KEPT_BYTES", room)
    Image.fromarray(noise(500, 40, 3)).save(tmp_path / "a.png")
    capture = FileCapture(Picture(tmp_path / "a.png"))
    pixels, sent = capture.read(32, ()), pickle.dumps(capture)
    (tmp_path / "a.png").unlink()
    np.testing.assert_array_equal(pickle.loads(sent).read(32, ()), pixels)
    assert pickle.loads(sent).key == capture.key


@pytest.mark.parametrize("side", [17_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(tmp_path / "a.png")
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((1, 1), np.uint8))
    with tifffile.TiffFile(tmp_path / "a.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(side)
    for name in ("a.png", "a.tif"):
        with pytest.raises(InputError, match="260 megapixels"):
            read(tmp_path / name)


def test_floats_of_unknown_scale_are_refused(tmp_path):
    tifffile.imwrite(tmp_path / "fraction.tif", np.array([[0.25, np.nan, 1.1]], np.float32))
    np.testing.assert_allclose(read(tmp_path / "fraction.tif")[0], [[0.25, 0, 1]])
    tifffile.imwrite(tmp_path / "percent.tif", np.full((4, 4), 60, np.float32))
    with pytest.raises(InputError, match="up to 60"):
        read(tmp_path / "percent.tif")


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF"]), st.floats(0, 0.9))
def test_a_cut_file_is_named(tmp_path_factory, kind, share):
    path = tmp_path_factory.mktemp("cut") / "cut.jpg"
    Image.fromarray(noise(40, 40, 3)).save(path, kind)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"cut\.jpg"):
        read(path)


def test_photos_as_phones_save_them(shared_data):
    folder = shared_data / "photos" / "phone"
    for row in pd.read_csv(folder / "manifest.csv").itertuples():
        described = describe_image(folder / row.file)
        assert (described["width"], described["height"]) == (row.upright_width, row.upright_height)


def test_inspect_gives_a_bands_own_counts(shared_data):
    described = describe_image(shared_data / "formats" / "tiff" / "IMG_0001_4.tif")
    assert [described[key] for key in ("n_spectra", "n_points", "first_y", "bits")] == [307200, 1, 10384, 16]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16])
def test_a_tiff_whose_zero_is_white(tmp_path, dtype):
    stored = noise(4, 6) > 99 if dtype is bool else noise(4, 6, dtype=dtype)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="miniswhite")
    white = 1 if dtype is bool else np.iinfo(dtype).max
    np.testing.assert_allclose(read(tmp_path / "a.tif")[0], 1 - stored / white, atol=1e-6)


def test_premultiplied_colour_is_not_multiplied_again(tmp_path):
    stored = np.array([[[10, 13, 128, 128], [0, 0, 9, 9]]], np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    np.testing.assert_allclose(
        read(tmp_path / "a.tif")[:, 0].T * 255, [[137, 140, 255], [246, 246, 255]], atol=1e-4
    )


@pytest.mark.parametrize("mark", ["unspecified", "assocalpha", "unassalpha"])
def test_a_measured_fourth_channel_is_a_band_however_it_is_marked(tmp_path, mark):
    stored = noise(6, 9, 4)
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=[mark])
    (tmp_path / "manifest.csv").write_text("rgb,band_850\na.tif,a.tif\n")
    pixels = read_captures(tmp_path).captures[0].read(None, (850,))
    np.testing.assert_allclose(pixels, stored.transpose(2, 0, 1) / 255, atol=1e-6)


def test_avif_is_read(tmp_path):
    Image.new("RGB", (16, 16), (200, 40, 40)).save(tmp_path / "a.avif")
    np.testing.assert_allclose(read(tmp_path / "a.avif", 1).ravel() * 255, [200, 40, 40], atol=4)
