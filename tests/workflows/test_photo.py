import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from nutrispec.errors import InputError
from nutrispec.food.prompts import prompts
from nutrispec.food.usda import NUTRIENTS
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.workflows.photo import photo

VALUES = [name + suffix for name in NUTRIENTS for suffix in ("", "_low", "_high")]


@pytest.fixture
def picture(tmp_path, monkeypatch):
    """Write a file that a stand-in encoder sees as a text, with another text in the top three rows of cells."""
    texts = prompts()
    scenes = []

    def write(text, top=None):
        regions = np.tile(texts.vectors[texts.texts.index(text)], (50, 1))
        regions[1:22] = texts.vectors[texts.texts.index(top or text)]
        Image.new("L", (8, 8), len(scenes)).save(path := tmp_path / f"{text}.png")
        scenes.append(regions)
        return path

    monkeypatch.setattr(Encoder, "encode_regions", lambda self, pixels: scenes[round(255 * pixels.mean())])
    return write


def test_photo_gives_a_row_for_each_image_in_order(cli, picture, tmp_path):
    (broken := tmp_path / "broken.jpg").write_text("no image")
    files = picture("a dog"), broken, picture("banana"), picture("steak", "french fries")
    result = cli("photo", *files, "--format", "json")
    dog, unread, banana, plate = json.loads(result.stdout)
    assert [row["accepted"] for row in (dog, unread, banana, plate)] == [False, False, True, True]
    assert (banana["food"], banana["basis"], banana["grams"]) == ("banana", "per 100 g as is", None)
    assert banana["carbohydrate_g_low"] < 22.8 < banana["carbohydrate_g_high"]
    assert "broken.jpg" in unread["reason"]
    assert all(row[name] is None for row in (dog, unread) for name in ("food", "question", *VALUES))
    assert dog["items"] == unread["items"] == []
    assert {item["food"] for item in plate["items"]} == {"steak", "french fries"}
    assert sum(item["share"] for item in plate["items"]) == pytest.approx(1)
    assert plate["carbohydrate_g"] > 5
    assert "90% intervals" in result.stderr


def test_grams_scale_every_value(picture):
    pizza = picture("pizza")
    portion = photo(pizza, grams=250)
    np.testing.assert_allclose(portion[VALUES], 2.5 * photo(pizza)[VALUES], atol=0.02)
    assert portion.basis[0] == "per portion"


def test_a_photo_may_be_in_memory(picture):
    path = picture("banana")
    image = Image.open(path).convert("RGB")
    found = photo([path.read_bytes(), io.BytesIO(path.read_bytes()), image, np.array(image)])
    assert found.food.tolist() == ["banana"] * 4


def test_a_named_food_replaces_recognition(cli, picture, tmp_path):
    for _ in range(2):  # the second run replaces the first one's file
        assert cli("photo", picture("cola"), "--food", "diet cola", "-o", tmp_path / "out.csv").exit_code == 0
    row = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert (row.food, row["items"], row.accepted) == ("diet cola", "diet cola 100%", True)
    assert row.carbohydrate_g_high < 2
    assert np.isnan(row.confidence)
    assert "not calibrated" in row.ranges


def test_photo_shows_each_plate_and_lists_its_foods(cli, picture):
    lines = cli(
        "photo", picture("steak", "french fries"), picture("a dog"), "--grams", "300"
    ).stdout.splitlines()
    assert any(line.startswith("french fries") and "top" in line.split() for line in lines)
    assert any("in 300 g" in line for line in lines)
    assert "no food was recognised" in lines[-1]
    assert {"apple", "mapo tofu"} <= set(cli("photo", "--list-foods").stdout.splitlines())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--grams", "0"], "more than 0"),
        (["--grams", "nan"], "more than 0"),
        (["--grams", "inf"], "at most"),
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


@pytest.mark.parametrize(("side", "names"), [("bread", "bread|toast|baguette"), ("fries", "fries")])
def test_a_real_dish_gets_its_side(shared_data, side, names):
    path = shared_data.parent / "cases" / "photos" / f"tartare_with_{side}.jpg"
    if not path.exists():
        pytest.skip(f"{path.name} is absent")
    found = photo(path, grams=350)
    assert found.food.str.contains("steak tartare").all()
    assert found.food.str.contains(names).all()
    assert found.carbohydrate_g[0] > 10


def test_the_command_that_a_question_offers_answers_it(cli, picture, monkeypatch):
    path = picture("lasagna")
    both = sum(prompts().vectors[prompts().texts.index(text)] for text in ("lasagna", "moussaka"))
    monkeypatch.setattr(Encoder, "encode_regions", lambda self, pixels: np.tile(both, (50, 1)))
    *_, question, offered = cli("photo", path, "--grams", "300").stdout.splitlines()
    assert question.startswith(("Is this lasagna or moussaka?", "Is this moussaka or lasagna?"))
    assert "300" in cli(*shlex.split(offered)[1:]).stdout.splitlines()[1]
