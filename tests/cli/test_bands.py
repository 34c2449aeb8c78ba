import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.errors import InputError
from nutrispec.imaging.translator.predictor import Translator
from nutrispec.readers.images.manifest import read_captures
from nutrispec.samples.base import per_row
from nutrispec.samples.memory_capture import ArrayCapture
from nutrispec.storage.archive import load_part, save_part
from nutrispec.workflows.bands import predict_bands, train_bands

QUICK = ("--epochs", 1, "--option", "size=32")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    rig = simulate_rig(objects=2, views=2, size=32)
    rig.table["view"] = np.where(np.arange(len(rig)) % 2, "test", "train")
    return write_rig(rig, tmp_path_factory.mktemp("rig"))


@pytest.fixture(scope="module")
def translator(manifest):
    """Trained on the first view of the first eight portions."""
    captures = read_captures(manifest)[:16:2]
    test = train_bands(captures, bands=[850], holdout=False, options={"epochs": 1, "size": 32})
    save_part(test.translator, path := manifest.with_name("translator.nsm"))
    return path


def test_train_scores_each_band_on_whole_held_out_objects(cli, manifest, tmp_path):
    path = tmp_path / "t.nsm"
    result = cli("bands", "train", manifest, "-o", path, "--bands", "405,970", "--format", "json", *QUICK)
    scores = json.loads(result.stdout)
    assert [row["band"] for row in scores] == [405, 970]
    assert {"psnr", "ssim", "constant_psnr", "pixel_ssim"} < set(scores[0])
    seen = load_part(path, Translator).has_seen(read_captures(manifest)).reshape(-1, 2)
    assert (seen[:, 0] == seen[:, 1]).all()
    assert seen.mean() == 0.75
    assert (tmp_path / "t.html").read_text().count("<img") == 16


def test_a_split_by_view_is_called_optimistic(manifest):
    test = train_bands(manifest, bands=[850], fold_column="view", options={"epochs": 1, "size": 32})
    assert "16 objects sit on both sides" in test.remarks[-1]


def with_band_from(captures, rows):
    """Band 850 of each row is that of the row that `rows` names."""
    pixels = replace(captures, bands=(850.0,)).pixels(32)
    pixels[:, 3] = pixels[rows, 3]
    return replace(captures, captures=per_row(ArrayCapture(one, (850.0,)) for one in pixels), bands=(850.0,))


def test_bands_in_the_wrong_rows_are_refused(manifest):
    with pytest.raises(InputError, match="band 850 does not belong to its photo"):
        train_bands(with_band_from(read_captures(manifest), np.roll(np.arange(32), 2)))


def test_two_swapped_bands_are_named_and_left_out(manifest):
    captures = read_captures(manifest)
    mixed = with_band_from(captures, np.r_[31, 1:31, 0])
    test = train_bands(mixed, holdout=False, options={"epochs": 1, "size": 32})
    assert f"left out: {captures.ids[0]}, {captures.ids[31]}." in test.remarks[0]
    assert np.flatnonzero(~test.translator.has_seen(mixed)).tolist() == [0, 31]
    assert repr(test) == "<TranslatorTest for 850 nm: not tested>"


def test_predict_takes_a_translators_path_and_may_write_into_the_photos_folder(translator, tmp_path):
    Image.new("RGB", (40, 40), "orange").save(tmp_path / "lunch.png")
    first = predict_bands(translator, tmp_path, tmp_path)
    assert len(first) == 1
    assert (tmp_path / first.predicted_850[0]).is_file()
    pd.testing.assert_frame_equal(predict_bands(str(translator), tmp_path, tmp_path), first)


def test_predict_writes_16_bit_bands_at_each_photos_size(cli, translator, tmp_path):
    Image.new("RGB", (75, 41), "orange").save(tmp_path / "my lunch.png")
    (tmp_path / "torn.png").write_bytes(b"not a picture")
    photos = tmp_path / "torn.png", tmp_path / "my lunch.png"
    result = cli("bands", "predict", translator, *photos, "-o", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "torn" in result.stderr
    index = pd.read_csv(tmp_path / "out" / "predicted.csv")
    assert index.reason.isna().tolist() == [False, True]
    with Image.open(tmp_path / "out" / index.predicted_850[1]) as image:
        assert (image.size, image.mode) == ((75, 41), "I;16")
    assert cli("bands", "predict", translator, photos[0], "-o", tmp_path / "out").exit_code == 2


def test_predict_scores_no_view_of_an_object_that_it_saw(cli, translator, manifest, tmp_path):
    result = cli("bands", "predict", translator, manifest, "-o", tmp_path)
    assert "16 rows show objects that the translator was trained on" in result.stderr
    assert result.stdout.split()[:4] == ["band", "psnr", "ssim", "850"]


def test_a_model_carries_its_translator_and_needs_only_a_photo(cli, translator, manifest, tmp_path):
    model, small = tmp_path / "m.nsm", ("--option", "depths=4", "--option", "members=2", *QUICK)
    cli(
        "train",
        manifest,
        "-o",
        model,
        "--method",
        "cnn",
        "--label",
        "label",
        "--translator",
        translator,
        *small,
    )
    photo = manifest.parent / "rgb" / "tofu-1-view-1.png"
    (row,) = json.loads(cli("predict", model, photo, "--show-rejected", "--format", "json").stdout)
    assert row["label"] in set(pd.read_csv(manifest).label)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--bands", "500"), "500"),
        (("--bands", "none"), "only RGB"),
        (("--seed", "-1"), "seed"),
        (("--method", "gan"), "no translator method"),
        (("--option", "depth=3"), "no option 'depth'"),
        (("--device", "tpu"), "Unknown device"),
        (("--fold-column", "view", "--no-holdout"), "Give one of them"),
    ],
)
def test_bad_input_ends_in_one_message(cli, manifest, tmp_path, arguments, message):
    result = cli("bands", "train", manifest, "-o", tmp_path / "t.nsm", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())
