import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from nutrispec.errors import InputError
from nutrispec.readers.images.manifest import holds_images, read_captures


@pytest.fixture
def save(tmp_path):
    """Write a picture of one colour or grey level, or some text."""

    def write(name, content=(10, 20, 30), size=(8, 6)):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_text(content)
        else:
            Image.new("L" if isinstance(content, int) else "RGB", size, content).save(path)
        return path

    return write


def levels(captures):
    return (captures.pixels(1)[:, :, 0, 0] * 255).round().tolist()


def stack(path, *pages, names=None):
    with tifffile.TiffWriter(path) as tiff:
        for at, level in enumerate(pages):
            pixels = np.full((6, 8, np.size(level)), level, np.uint8).squeeze()
            tiff.write(pixels, description=names and names[at], metadata=None)
    return path


def test_a_manifest_gives_bands_in_order_and_the_other_columns(save):
    save("rgb/a.png"), save("nir/a.png", 200), save("uv/a.png", 5)
    path = save(
        "m.csv", "ID;Label;RGB;Band 850;band_385nm;fat_g\nx1;tofu;rgb\\a.png;nir/a.png;uv/a.png;1,5\n"
    )
    captures = read_captures(path)
    assert holds_images(path)
    assert (captures.bands, levels(captures)) == ((385, 850), [[10, 20, 30, 5, 200]])
    assert captures.table.to_dict("records") == [{"ID": "x1", "Label": "tofu", "fat_g": "1.5"}]
    assert (captures.ids[0], captures.places[0]) == ("x1", f"{path}, row 2")
    assert levels(read_captures(path, bands=[850])) == [[10, 20, 30, 200]]


def test_a_workbook_is_a_manifest_too(save, tmp_path):
    save("a.png")
    pd.DataFrame({"image": ["a.png"], "label": ["tofu"]}).to_excel(tmp_path / "m.xlsx", index=False)
    assert holds_images(tmp_path / "m.xlsx")
    assert levels(read_captures(tmp_path / "m.xlsx")) == [[10, 20, 30]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("gone.png,n.png", "gone.png does not exist"),
        ("text.png,n.png", "text.png is not a JPEG"),
        ("a.png,", "no file under band_850"),
        (",n.png", "no file under rgb"),
        ("a.png,gone.png", "gone.png does not exist"),
        ("a.png,wide.png", "is 9 x 6 pixels, but the RGB image is 8 x 6"),
        ("a.png,n.png#2", "no page 2"),
    ],
)
def test_a_bad_row_is_named_or_marked(save, row, message):
    save("a.png"), save("n.png", 9), save("wide.png", 9, (9, 6)), save("text.png", "words")
    path = save("m.csv", f"rgb,band_850\na.png,n.png\n{row}\n")
    with pytest.raises(InputError, match=f"m.csv, row 3: .*{message}"):
        read_captures(path)
    good, bad = read_captures(path, strict=False).problems
    assert good == "" and message in bad


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("view,label\na.png,tofu\n", "no column 'rgb'"),
        ("rgb,label\n", "no rows"),
        ("rgb,band_850,850 nm\na.png,a.png,a.png\n", "two columns for 850"),
    ],
)
def test_a_bad_manifest_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        read_captures(save("m.csv", text), strict=False)


def test_plain_files_keep_their_order_and_have_no_bands(save):
    paths = [save("b.png", 1), save("x/a.png", 2), save("y/a.png", 3)]
    captures = read_captures(paths)
    assert [row[0] for row in levels(captures)] == [1, 2, 3]
    assert captures.ids.tolist() == ["b.png", str(paths[1]), str(paths[2])]
    assert "no band at 850 nm" in read_captures(paths, bands=[850], strict=False).problems[0]


def test_folders_give_classes_objects_and_splits(save, tmp_path):
    for name in ("train/egg/e1/10.png", "train/egg/e1/9.png", "train/egg/e2.png", "test/bun/b1/1.png"):
        save(name)
    save("train/egg/._9.png", "resource fork"), save("train/notes.txt", "words")
    assert holds_images(tmp_path)
    captures = read_captures(tmp_path)
    assert captures.ids[1:3].tolist() == ["train/egg/e1/9.png", "train/egg/e1/10.png"]
    assert captures.table.to_dict("list") == {
        "split": ["test", "train", "train", "train"],
        "label": ["bun", "egg", "egg", "egg"],
        "group": ["bun/b1", "egg/e1", "egg/e1", "train/egg/e2.png"],
    }


def test_class_folders_may_be_named_one_by_one(save, tmp_path):
    for name in ("egg/1.png", "bun/1.png"):
        save(name)
    captures = read_captures([tmp_path / "egg", tmp_path / "bun"])
    assert captures.column("label").tolist() == ["egg", "bun"]
    assert len(set(captures.ids)) == 2


def test_folders_of_bands_are_not_taken_for_classes(save, tmp_path):
    save("rgb/1.png"), save("band_850/1.png", 4)
    with pytest.raises(InputError, match="Pair their images in a manifest"):
        read_captures(tmp_path)


def test_named_pages_need_no_manifest(tmp_path):
    path = stack(tmp_path / "s.tif", (1, 2, 3), 85, 38, names=["rgb", "850 nm", "band_385"])
    assert (read_captures(path).bands, levels(read_captures(path))) == ((385, 850), [[1, 2, 3, 38, 85]])
    with pytest.raises(InputError, match="no band at 970 nm; its nearest is 850"):
        read_captures(path, bands=[970])
    labels = {"Labels": ["450", "550", "650", "850"], "axes": "CYX"}
    tifffile.imwrite(
        path,
        np.ones((4, 6, 8), np.uint8) * np.uint8([4, 5, 6, 8])[:, None, None],
        imagej=True,
        metadata=labels,
    )
    assert levels(read_captures(path, bands=[850])) == [[6, 5, 4, 8]]


@pytest.mark.parametrize(
    ("pages", "row", "expected"),
    [
        ([(1, 2, 3), 4, 5], "s.tif,s.tif,s.tif", [1, 2, 3, 4, 5]),
        ([1, 2, 3, 4, 5], "s.tif,s.tif,s.tif", [1, 2, 3, 4, 5]),
        ([1, 2, 3, 4, 5], "s.tif#3+2+1,s.tif#5,s.tif#4", [3, 2, 1, 5, 4]),
        ([4, 5], "a.png,s.tif,s.tif", [10, 20, 30, 4, 5]),
    ],
)
def test_unnamed_pages_follow_the_columns(save, tmp_path, pages, row, expected):
    save("a.png"), stack(tmp_path / "s.tif", *pages)
    assert levels(read_captures(save("m.csv", f"rgb,band_385,band_850\n{row}\n"))) == [expected]


def test_pages_are_never_guessed(save, tmp_path):
    save("a.png"), stack(tmp_path / "s.tif", 1, 2, 3, 4)
    with pytest.raises(InputError, match="4 grey pages"):
        read_captures(tmp_path / "s.tif")
    with pytest.raises(InputError, match="name its page"):
        read_captures(save("m.csv", "rgb,band_850\na.png,s.tif\n"))


def test_a_fourth_channel_can_be_a_band(save, tmp_path):
    pixels = np.full((6, 8, 4), (1, 2, 3, 4), np.uint8)
    tifffile.imwrite(tmp_path / "s.tif", pixels, photometric="rgb", extrasamples=["unspecified"])
    assert levels(read_captures(save("m.csv", "rgb,band_850\ns.tif,s.tif\n"))) == [[1, 2, 3, 4]]


def test_a_cube_gives_rgb_and_named_bands(save, tmp_path):
    axis = np.arange(400, 1001, 5)
    np.tile(axis.astype("<u2"), (6, 8, 1)).tofile(tmp_path / "c.raw")
    save(
        "c.hdr",
        f"ENVI\nsamples = 8\nlines = 6\nbands = {len(axis)}\ndata type = 12\ninterleave = bip\n"
        f"reflectance scale factor = 1000\nwavelength = {{{', '.join(map(str, axis))}}}\n",
    )
    manifest = save("m.csv", "rgb,band_850\nc.hdr,c.hdr\n")
    assert holds_images(manifest) and not holds_images(tmp_path / "c.hdr")
    for captures in (read_captures(manifest), read_captures(tmp_path / "c.raw", bands=[850])):
        np.testing.assert_allclose(captures.pixels(2)[0, :, 0, 0], [0.635, 0.54, 0.4575, 0.85], rtol=1e-5)


def test_spectra_are_told_apart_without_pillow(save, tmp_path):
    header, row = ",".join(map(str, range(850, 900))), ",".join(["0.5"] * 50)
    table = save("scans/a.csv", f"id,image,{header}\n1,a.jpg,{row}\n")
    save("scans/b.csv", "850,0.5\n"), save("scans/plot.png")
    code = (
        "import sys; from nutrispec.readers.images.manifest import holds_images;"
        "print([holds_images(path) for path in sys.argv[1:]], 'PIL' in sys.modules)"
    )
    paths = [table, table.parent, tmp_path / "gone.csv"]
    result = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True, check=True)
    assert result.stdout.strip() == "[False, False, False] False"


def test_a_manifest_from_another_system_finds_its_files(tmp_path):
    (tmp_path / "Photos").mkdir()
    Image.new("RGB", (4, 4)).save(tmp_path / "Photos" / "pa\u0302te\u0301.JPG")
    text = "Image file;Fat\n;g/100g?\nphotos\\pâté.jpg;1,5\n"
    (tmp_path / "list.csv").write_bytes(text.encode("utf-16"))
    assert holds_images(tmp_path / "list.csv")
    assert read_captures(tmp_path / "list.csv").table.to_numpy().tolist() == [["1.5"]]


def test_a_first_row_that_lacks_its_image_is_not_taken_for_units(tmp_path):
    (tmp_path / "list.csv").write_text("label,rgb,fat\ntofu,,\nrye,a.png,2\n")
    with pytest.raises(InputError, match="row 2: There is no file under rgb"):
        read_captures(tmp_path / "list.csv")
