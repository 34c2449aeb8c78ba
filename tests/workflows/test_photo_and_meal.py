import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from nutrispec.datasets.tecator import load_tecator
from nutrispec.errors import InputError
from nutrispec.food.prompts import prompts
from nutrispec.food.usda import MAIN_NUTRIENTS
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.model.training import train
from nutrispec.nutrition.columns import DRY, PORTION
from nutrispec.workflows.meal import meal
from nutrispec.workflows.photo import photo

VALUES = [name + suffix for name in MAIN_NUTRIENTS for suffix in ("", "_low", "_high")]


@pytest.fixture
def picture(tmp_path, monkeypatch):
    """Write a file that a stand-in encoder sees as the given text."""
    texts = prompts()

    def embed(self, captures):
        return texts.vectors[[texts.texts.index(capture.rgb.path.stem) for capture in captures.captures]]

    def write(text):
        Image.new("RGB", (8, 8)).save(path := tmp_path / f"{text}.png")
        return path

    monkeypatch.setattr(Encoder, "embed", embed)
    return write


@pytest.fixture(scope="module")
def model():
    return train(load_tecator()[0], method="pls", nutrients={"carbohydrate": "0"})


@pytest.fixture(scope="module")
def meats(model):
    """The accepted test scans, from lean to fat."""
    test = load_tecator()[1]
    found = model.predict(test)
    return test[found[found.accepted].sort_values("fat_pct").index.to_numpy()]


def with_panel(model, **changes):
    return replace(model, panel=replace(model.panel, **changes))


def write_scans(path, scans):
    pd.DataFrame(scans.values, columns=scans.axis, index=pd.Index(scans.ids, name="id")).to_csv(path)
    return path


def test_photo_gives_a_row_for_each_image_in_order(cli, picture, tmp_path):
    (broken := tmp_path / "broken.jpg").write_text("no image")
    result = cli("photo", picture("a dog"), broken, picture("banana"), picture("a thali"), "--format", "json")
    dog, unread, banana, plate = json.loads(result.stdout)
    assert [row["accepted"] for row in (dog, unread, banana, plate)] == [False, False, True, False]
    assert (banana["food"], banana["basis"], banana["grams"]) == ("banana", "per 100 g as is", None)
    assert banana["carbohydrate_g_low"] < 22.8 < banana["carbohydrate_g_high"]
    assert "broken.jpg" in unread["reason"]
    assert len(plate["alternatives"]) == 5
    assert all(row[name] is None for row in (dog, unread, plate) for name in ("food", *VALUES))
    assert "not calibrated intervals" in result.stderr


def test_grams_scale_every_value(picture):
    per_100, portion = photo(picture("pizza")), photo(picture("pizza"), grams=250)
    np.testing.assert_allclose(portion[VALUES], 2.5 * per_100[VALUES], atol=0.02)
    assert portion.basis[0] == PORTION


def test_a_named_food_replaces_recognition(cli, picture, tmp_path):
    cli("photo", picture("cola"), "--food", "diet cola", "-o", tmp_path / "out.csv")
    row = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert (row.food, row.accepted) == ("diet cola", True)
    assert row.carbohydrate_g_high < 2


def test_photo_prints_a_table_and_lists_its_foods(cli, picture):
    assert "banana" in cli("photo", picture("banana")).stdout.splitlines()[1]
    assert {"apple", "mapo tofu (no nutrients)"} <= set(cli("photo", "--list-foods").stdout.splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--grams", "0"], "more than 0"),
        (["--grams", "nan"], "more than 0"),
        (["--grams", "inf"], "at most"),
        (["--food", "rice"], "white rice, brown rice"),
        (["--food", "bananna"], "Did you mean 'banana'"),
    ],
)
def test_photo_refuses_bad_options(cli, picture, options, message):
    result = cli("photo", picture("banana"), *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_photo_stops_if_no_image_can_be_read(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        photo(tmp_path / "lunch.jpg")


def test_real_phone_photos(shared_data):
    folder = shared_data / "photos" / "phone"
    found = photo([folder / "egg_tarts_rgba.png", folder / "not_food_arrow_iphone8plus_rotated.heic"])
    assert found.food[0] == "egg tart"
    assert found.accepted.tolist() == [True, False]


def test_the_scan_gives_composition_and_the_photo_identity(model, meats, picture):
    scan = meats[20:21]
    found, expected = (
        meal(model=model, scan=scan, photo=picture("raw ground meat"), grams=150),
        model.predict(scan),
    )
    assert found.item.tolist() == ["raw ground meat", "total"]
    assert found.source[0] == "scan"
    assert found.reason.tolist() == ["", ""]
    for suffix in ("", "_low", "_high"):
        assert found[f"fat_g{suffix}"][1] == pytest.approx(1.5 * expected[f"fat_pct{suffix}"][0], abs=0.01)
        assert found[f"carbohydrate_g{suffix}"][1] == 0


@pytest.mark.parametrize(
    ("shown", "accepted", "reason"),
    [
        ("banana", False, "scan and photo disagree"),
        ("a thali", False, "the photo was rejected: several foods"),
        ("a dog", True, "the photo was rejected: no food"),
    ],
)
def test_a_photo_that_does_not_back_the_scan(model, meats, picture, shown, accepted, reason):
    found = meal(model=model, scan=meats[:1], photo=picture(shown), grams=100)
    assert reason in found.reason[0]
    assert found.accepted.tolist() == [accepted, accepted]
    assert (found[VALUES].notna() == accepted).all(axis=None)


def test_a_rejected_scan_is_not_replaced_by_table_values(model, meats):
    scan = replace(meats[:1], values=meats.values[:1, ::-1])
    found = meal(model=model, scan=scan, food="raw pork", grams=100)
    assert "the scan was rejected" in found.reason[0]
    assert found[VALUES].isna().all(axis=None)


def test_repeated_scans_are_averaged_and_other_samples_are_not(model, meats):
    with pytest.raises(InputError, match="2 samples"):
        meal(model=model, scan=meats[:2], grams=100)
    each = model.predict(meats[:2])
    second = meal(model=model, scan=meats[:2], scan_id=meats.ids[1], grams=100)
    assert second.fat_g[0] == pytest.approx(each.fat_pct[1], abs=0.01)
    both = meal(model=model, scan=replace(meats[:2], ids=np.array(["a", "a"], object)), grams=100).iloc[0]
    assert [both.fat_g, both.fat_g_low, both.fat_g_high] == pytest.approx(
        [each.fat_pct.mean(), each.fat_pct_low.min(), each.fat_pct_high.max()], abs=0.01
    )


def test_targets_are_converted_to_grams(model, meats):
    targets = tuple(replace(t, scale=0.1) if t.nutrient == "fat" else t for t in model.panel.targets)
    found = meal(model=with_panel(model, targets=targets), scan=meats[-1:], grams=100)
    assert found.fat_g[0] == pytest.approx(model.predict(meats[-1:]).fat_pct[0] / 10, abs=0.01)


@pytest.mark.parametrize("basis", [DRY, PORTION])
def test_other_bases_are_refused(model, meats, basis):
    with pytest.raises(InputError, match=basis):
        meal(model=with_panel(model, basis=basis), scan=meats[:1], grams=100)


def test_a_table_of_items_finds_its_files_beside_it(cli, model, meats, picture, tmp_path):
    model.save(tmp_path / "meat.model")
    write_scans(tmp_path / "scan.csv", meats[20:21])
    picture("white rice")
    (items := tmp_path / "lunch.csv").write_text(
        "Item;Grams;Scan;Photo;Food\n=mince;120,5;scan.csv;;\n;200;;white rice.png;\n;330;;;diet cola\n"
    )
    arguments = ("meal", tmp_path / "meat.model", "--items", items)
    found = pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv").stdout))
    assert found.item.tolist() == ["'=mince", "white rice", "diet cola", "total"]
    assert found.grams.tolist() == [120.5, 200, 330, 650.5]
    np.testing.assert_allclose(found[VALUES][:3].sum(), found[VALUES].iloc[3], atol=0.03)
    assert "also an input" in cli(*arguments, "-o", tmp_path / "scan.csv").stderr


def test_no_total_leaves_out_a_rejected_item():
    found = meal(pd.DataFrame({"food": ["white rice", "mapo tofu"], "grams": [150, 200]}))
    assert found.accepted.tolist() == [True, False, False]
    assert found[VALUES].iloc[2].isna().all()
    assert found.reason[2] == "no total without mapo tofu"


def test_no_total_leaves_out_a_nutrient_that_the_model_lacks(model, meats, tmp_path):
    items = pd.DataFrame(
        {"scan": [write_scans(tmp_path / "s.csv", meats[:1]), None], "food": [None, "apple"]}
    )
    total = meal(items.assign(grams=100), model=with_panel(model, constants={})).iloc[-1]
    assert np.isnan(total.carbohydrate_g)
    assert total.fat_g > 0
    assert total.reason == "no total of carbohydrate, unknown for item 1"


def test_carbohydrate_with_and_without_fibre_is_not_added(model, meats, tmp_path):
    european = with_panel(model, constants={"carbohydrate": 5.0}, carbohydrate_includes_fibre=False)
    items = pd.DataFrame(
        {"scan": [write_scans(tmp_path / "s.csv", meats[:1]), None], "food": [None, "apple"]}
    )
    total = meal(items.assign(grams=100), model=european).iloc[-1]
    assert np.isnan(total.carbohydrate_g)
    assert "fibre" in total.reason


@given(
    st.lists(
        st.tuples(st.sampled_from(["pizza", "cola", "steak"]), st.floats(1, 900)), min_size=1, max_size=5
    )
)
def test_totals_add_both_ends(items):
    found = meal(pd.DataFrame(items, columns=["food", "grams"]))[VALUES]
    np.testing.assert_allclose(found[:-1].sum(), found.iloc[-1], atol=0.04)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("food,grams\napple,\n", "row 2: grams must be a number"),
        ("food,grams\napple,5 oz\n", "row 2: grams must be a number"),
        ("food,grams\napple,100\npear,-1\n", "row 3: A portion must weigh"),
        ("food,grams\naple,100\n", "row 2: No food is named"),
        ("item,grams\nlunch,100\n", "needs a scan, a photo or a food"),
        ("scan,grams\na.csv,100\n", "needs a model"),
        ("food,scans,grams\napple,a.csv,100\n", "unknown column scans"),
    ],
)
def test_bad_items_are_named(cli, tmp_path, text, message):
    (items := tmp_path / "items.csv").write_text(text)
    result = cli("meal", "--items", items)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_portion_is_never_invented(cli):
    assert "--grams" in cli("meal", "--food", "apple").stderr
