import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from nutrispec import train
from nutrispec.datasets.tecator import load_tecator
from nutrispec.errors import InputError
from nutrispec.food.plate import reader
from nutrispec.food.plate.mixture import mix
from nutrispec.food.plate.result import Plate, PlateItem, Question, Refusal
from nutrispec.food.portions import precision
from nutrispec.food.search import find_food
from nutrispec.food.tables import food_of, nutrient_cells
from nutrispec.food.usda import MAIN_NUTRIENTS
from nutrispec.nutrition.basis import Basis
from nutrispec.outputs import records
from nutrispec.workflows.meal.items import Item
from nutrispec.workflows.meal.total import add_up, meal

VALUES = [name + suffix for name in MAIN_NUTRIENTS for suffix in ("", "_low", "_high")]


@pytest.fixture
def picture(tmp_path, monkeypatch):
    """Write a photo that a stand-in reader sees as equal shares of these foods, or as no food."""

    def write(*names, question=None):
        plate = Plate(refusal=Refusal.NOT_FOOD)
        if names:
            items = tuple(PlateItem(name, 1 / len(names), 0.9, (), None) for name in names)
            plate = Plate(items, mix([find_food(name) for name in names], [1] * len(names)), question)
        monkeypatch.setattr(reader.PlateReader, "read", lambda *_: [plate])
        Image.new("RGB", (8, 8)).save(path := tmp_path / "photo.png")
        return path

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


def as_one_sample(scans):
    return replace(scans, ids=np.array(["a"] * len(scans), object))


def test_a_food_and_a_household_measure(cli):
    rice, total = json.loads(cli("meal", "--food", "rice", "--amount", "1 cup", "--format", "json").stdout)
    assert (rice["food"], rice["amount"], rice["grams"]) == ("white rice", "1 cup, cooked", 158)
    assert rice["entry"].startswith("Rice, white, cooked")
    assert total["carbohydrate_g"] == pytest.approx(1.58 * 27.99, abs=0.01)
    assert total["fibre_g"] == pytest.approx(1.58 * 0.4, abs=0.01)
    weighed = meal(food="rice", grams=158).iloc[-1]
    assert total["carbohydrate_g_low"] < weighed.carbohydrate_g_low < weighed.carbohydrate_g_high
    assert weighed.carbohydrate_g_high < total["carbohydrate_g_high"]
    assert (weighed.precision, total["precision"]) == ("narrow", "rough")


def test_the_screen_shows_what_was_taken(cli):
    shown = cli("meal", "--food", "2 eggs", "--food", "a bowl of pasta").stdout
    assert "2 x egg" in shown
    assert "plain pasta: Pasta, cooked (FNDDS 56130000); taken as cooked" in shown
    assert "too wide to act on" in shown


def test_grams_take_a_decimal_comma(cli):
    assert (
        json.loads(cli("meal", "--food", "apple", "--grams", "120,5", "--format", "json").stdout)[0]["grams"]
        == 120.5
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--food", "apple"], "--grams"),
        (["--food", "aple", "--grams", "100"], "Did you mean 'apple'"),
        (["--food", "apple", "--grams", "nan"], "must be a number"),
        (["--food", "apple", "--grams", "0"], "more than 0"),
        (["--food", "apple", "--grams", "1", "--amount", "1"], "not both"),
        (["--food", "apple", "--food", "2 eggs", "--amount", "1"], "one amount for each food"),
        (["--food", "60% rice + 10% dal", "--grams", "300"], "add up to 100%"),
        (["--grams", "100"], "needs a scan, a photo or a food"),
        ([], "Say what was eaten"),
    ],
)
def test_nothing_is_invented(cli, options, message):
    result = cli("meal", *options)
    assert result.exit_code == 2
    assert message in result.stderr


def test_named_foods_need_no_encoder_and_no_model_code():
    code = (
        "import sys, nutrispec; nutrispec.meal(food='2 eggs');"
        "print(sorted({'onnxruntime', 'torch', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


@given(
    st.lists(
        st.tuples(st.sampled_from(["pizza", "cola", "steak"]), st.floats(1, 900)), min_size=1, max_size=5
    )
)
def test_totals_add_both_ends(items):
    found = meal(pd.DataFrame(items, columns=["food", "grams"]))[VALUES]
    np.testing.assert_allclose(found[:-1].sum(), found.iloc[-1], atol=0.04)


def test_splitting_a_portion_does_not_narrow_its_total():
    whole = meal(food="4 cups rice").iloc[-1]
    np.testing.assert_allclose(
        meal(food=["1 cup rice"] * 4).iloc[-1][VALUES].tolist(), whole[VALUES].tolist()
    )


@pytest.mark.parametrize(
    ("carbohydrate", "grade"),
    [
        ((60, 52, 69), "narrow"),
        ((60, 45, 75), "rough"),
        ((60, 55, 90), "too wide to act on"),
        ((None,) * 3, None),
    ],
)
def test_precision(carbohydrate, grade):
    assert precision(dict(zip(VALUES[3:6], carbohydrate, strict=True))) == grade


def test_a_plate_photo_with_its_weight(picture):
    plate = meal(photo=picture("white rice", "dal"), grams=400).iloc[0]
    assert (plate.source, plate.entry) == ("photo", "by the photo, 50% white rice + 50% dal")
    assert plate.carbohydrate_g == meal(food=["200 g rice", "200 g dal"]).carbohydrate_g.iloc[-1]
    assert meal(food="50% white rice + 50% dal", grams=400).iloc[0][VALUES].equals(plate[VALUES])
    with pytest.raises(InputError, match="Give a weight"):
        meal(photo=picture("white rice", "dal"), amount="1 cup")
    assert meal(photo=picture("white rice"), amount="1 cup").grams[0] == 158


def test_a_photo_in_doubt_asks(picture):
    found = meal(photo=picture("lasagna", question=Question(0, ("lasagna", "moussaka"))), grams=300)
    assert "Is this lasagna or moussaka?" in found.reason[0]


def test_no_total_leaves_out_a_rejected_item(picture):
    found = meal(
        pd.DataFrame({"food": ["white rice", None], "photo": [None, picture()], "grams": [150, 200]})
    )
    assert found.accepted.tolist() == [True, False, False]
    assert found[VALUES].iloc[2].isna().all()
    assert found.reason[2] == "no total without item 2"


def test_a_client_gets_each_item_s_question_as_plain_json():
    earlier = food_of("lunch", nutrient_cells(find_food("pizza"), 100))
    items = [
        Item("chips", "1 cup"),
        Item(composition=earlier, grams=200),
        Item(plate=[("rice", 2), ("dal", 1)], grams=90),
    ]
    chips, lunch, plate, total = json.loads(json.dumps(records(add_up(items, strict=False)), allow_nan=False))
    assert "can mean" in chips["reason"]
    assert lunch["energy_kcal"] == 2 * earlier.typical[0]
    assert plate["entry"] == "67% rice + 33% dal"
    assert (total["accepted"], total["energy_kcal"]) == (False, None)


def test_a_real_photo(shared_data):
    found = meal(photo=shared_data / "photos" / "phone" / "egg_tarts_rgba.png", grams=60)
    assert "egg tart" in found.food[0]
    assert 100 < found.energy_kcal[1] < 260


def test_the_scan_gives_composition_and_the_photo_identity(model, meats, picture):
    scan = meats[20:21]
    found = meal(model=model, scan=scan, photo=picture("raw ground meat"), grams=150)
    expected = model.predict(scan)
    assert found.item.tolist() == ["raw ground meat", "total"]
    assert found.source[0] == "scan"
    assert found.reason.tolist() == ["", ""]
    for suffix in ("", "_low", "_high"):
        assert found[f"fat_g{suffix}"][1] == pytest.approx(1.5 * expected[f"fat_pct{suffix}"][0], abs=0.01)
        assert found[f"carbohydrate_g{suffix}"][1] == 0


@pytest.mark.parametrize(
    ("shown", "accepted", "reason"),
    [
        (["banana"], False, "scan and photo disagree"),
        (["raw pork", "raw beef"], False, "several foods"),
        ([], True, "the photo was rejected: no food"),
    ],
)
def test_a_photo_that_does_not_back_the_scan(model, meats, picture, shown, accepted, reason):
    found = meal(model=model, scan=meats[:1], photo=picture(*shown), grams=100)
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
    both = meal(model=model, scan=as_one_sample(meats[:2]), grams=100)
    assert both.fat_g[0] == pytest.approx(each.fat_pct.mean(), abs=0.01)


def test_scans_that_disagree_are_not_averaged(model, meats):
    found = meal(model=model, scan=as_one_sample(meats[np.array([0, len(meats) - 1])]), grams=100)
    assert not found.accepted.any()
    assert "replicates disagree" in found.reason[0]


def test_a_withheld_nutrient_has_no_total_and_the_others_do(model, meats):
    withheld = model.predict(meats[:1]).assign(fat_pct=np.nan, fat_pct_low=np.nan, fat_pct_high=np.nan)
    total = add_up([Item(model=model, predictions=withheld, grams=100)]).iloc[-1]
    assert np.isnan(total.fat_g)
    assert total.protein_g > 0
    assert total.reason == "no total of fat, unknown for item 1"


def test_a_widened_scan_says_why(model, meats):
    moved = model.predict(meats[:1]).assign(widened="the file has moved")
    assert (
        "widened: the file has moved" in add_up([Item(model=model, predictions=moved, grams=100)]).reason[0]
    )


def test_targets_are_converted_to_grams(model, meats):
    targets = tuple(replace(t, scale=0.1) if t.nutrient == "fat" else t for t in model.panel.targets)
    found = meal(model=with_panel(model, targets=targets), scan=meats[-1:], grams=100)
    assert found.fat_g[0] == pytest.approx(model.predict(meats[-1:]).fat_pct[0] / 10, abs=0.01)


@pytest.mark.parametrize("basis", [Basis.DRY, Basis.PORTION])
def test_other_bases_are_refused(model, meats, basis):
    with pytest.raises(InputError, match=basis.text):
        meal(model=with_panel(model, basis=basis), scan=meats[:1], grams=100)


def test_carbohydrate_with_and_without_fibre_is_not_added(model, meats, tmp_path):
    european = with_panel(model, constants={"carbohydrate": 5.0}, carbohydrate_includes_fibre=False)
    items = pd.DataFrame(
        {"scan": [write_scans(tmp_path / "s.csv", meats[:1]), None], "food": [None, "apple"]}
    )
    total = meal(items.assign(grams=100), model=european).iloc[-1]
    assert np.isnan(total.carbohydrate_g)
    assert "fibre" in total.reason


def test_a_table_of_items_finds_its_files_beside_it(cli, model, meats, picture, tmp_path):
    model.save(tmp_path / "meat.model")
    write_scans(tmp_path / "scan.csv", meats[20:21])
    picture("white rice")
    (items := tmp_path / "lunch.csv").write_text(
        "Item;Grams;Amount;Scan;Photo;Food\n=mince;120,5;;scan.csv;;\n;200;;;photo.png;\n\n;;1,5 cups;;;diet cola\n"
    )
    arguments = ("meal", tmp_path / "meat.model", "--items", items)
    found = pd.read_csv(io.StringIO(cli(*arguments, "--format", "csv").stdout))
    assert found.item.tolist() == ["'=mince", "white rice", "diet cola", "total"]
    assert found.grams.tolist() == [120.5, 200, 360, 680.5]
    np.testing.assert_allclose(found[VALUES][:3].sum(), found[VALUES].iloc[3], atol=0.03)
    assert "also an input" in cli(*arguments, "-o", tmp_path / "scan.csv").stderr
    assert [cli(*arguments, "-o", tmp_path / "out.csv").exit_code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("food,grams\napple,\n", "row 2: How much apple?"),
        ("food,grams\napple,5 oz\n", "row 2: grams must be a number"),
        ("food,grams\napple,100\npear,-1\n", "row 3: A portion must weigh"),
        ("food,grams\naple,100\n", "row 2: No food is named"),
        ("item,grams\nlunch,100\n", "needs a scan, a photo or a food"),
        ("scan,grams\na.csv,100\n", "needs a model"),
        ("food,scans,grams\napple,a.csv,100\n", "unknown column scans"),
        ("food,amount,Qty\napple,1,2\n", "twice"),
        ("food,amount,unit\napple,,cup\n", "needs a number"),
    ],
)
def test_bad_items_are_named(cli, tmp_path, text, message):
    (items := tmp_path / "items.csv").write_text(text)
    result = cli("meal", "--items", items)
    assert result.exit_code == 2
    assert message in result.stderr
