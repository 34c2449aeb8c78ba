import io
import pickle

import numpy as np
import pytest
from PIL import Image

from nutrispec.errors import InputError
from nutrispec.readers.images.manifest import holds_images, read_captures

PIXELS = np.random.default_rng(0).integers(0, 256, (6, 9, 3), np.uint8)


def saved(form="PNG", **options):
    buffer = io.BytesIO()
    Image.fromarray(PIXELS).save(buffer, form, **options)
    return buffer


FORMS = {
    "bytes": lambda: saved().getvalue(),
    "memoryview": lambda: saved("TIFF").getbuffer(),
    "buffer at its end": saved,
    "PIL": lambda: Image.open(saved("BMP")),
    "PIL in CMYK": lambda: Image.fromarray(PIXELS).convert("CMYK"),
    "uint8": lambda: PIXELS,
    "int64": lambda: PIXELS.astype(int),
    "uint16": lambda: PIXELS * np.uint16(257),
    "float": lambda: PIXELS / 255,
    "channels first": lambda: PIXELS.transpose(2, 0, 1),
    "RGBA": lambda: np.dstack([PIXELS, np.full((6, 9), 255, np.uint8)]),
    "batch": lambda: PIXELS[None],
}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_pixels_of_the_file(form, listed):
    source = [FORMS[form]()] if listed else FORMS[form]()
    assert holds_images(source)
    captures = pickle.loads(pickle.dumps(read_captures(source)))
    assert list(captures.ids) == ["image 1"]
    np.testing.assert_allclose(
        captures.captures[0].read(None, ()), PIXELS.transpose(2, 0, 1) / 255, atol=1e-6
    )


def test_paths_and_images_mix_and_keep_their_names(tmp_path):
    for name in ("a.png", "b.png", "c.png"):
        (tmp_path / name).write_bytes(saved().getvalue())
    with (tmp_path / "b.png").open("rb") as file, Image.open(tmp_path / "c.png") as image:
        captures = read_captures([tmp_path / "a.png", file, image, PIXELS])
        assert not file.closed
    assert list(captures.ids) == ["a.png", "b.png", "c.png", "image 4"]
    assert len(set(captures.fingerprints())) == 1


@pytest.mark.parametrize("form", ["JPEG", "TIFF"])
def test_a_pil_image_is_turned_upright(form):
    exif = Image.Exif()
    exif[274] = 6
    buffer = saved(form, exif=exif)
    one, other = read_captures([buffer.getvalue(), Image.open(buffer)]).captures
    assert one.read(None, ()).shape == (3, 9, 6)
    assert one.key == other.key


@pytest.mark.parametrize("bands", [(850.0,), (970.0, 850.0)])
def test_the_channels_after_rgb_are_the_bands(bands):
    pixels = np.dstack([PIXELS, PIXELS[::-1, :, : len(bands)]])
    capture = read_captures(pixels, bands=bands).captures[0]
    np.testing.assert_allclose(capture.read(None, bands), pixels.transpose(2, 0, 1) / 255, atol=1e-6)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (PIXELS * 1.0, "Give floats from 0 to 1"),
        (PIXELS / 128 - 1, "Give floats from 0 to 1"),
        (PIXELS * np.nan, "run from nan"),
        (np.zeros((6, 9, 7)), "shape"),
        (b"850,852\n", "not a JPEG"),
        (saved().getvalue()[:90], "cannot be read"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_image_that_cannot_be_used_spoils_its_own_row(image, message):
    problems = read_captures([PIXELS, image], strict=False).problems
    assert problems[0] == ""
    assert "image 2" in problems[1] and message in problems[1]


def test_other_things_are_no_images():
    assert not holds_images(np.zeros((5, 100)))
    assert not holds_images([np.zeros(100)])
    with pytest.raises(InputError, match="mode 'rb'"):
        read_captures(io.StringIO("rgb\n"))
    with pytest.raises(InputError, match="no image"):
        read_captures([None])
