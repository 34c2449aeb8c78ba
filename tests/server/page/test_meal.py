import io
import re

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import nutrispec
from nutrispec.food.plate.mixture import mix
from nutrispec.food.plate.reader import PlateReader
from nutrispec.food.plate.result import Plate, PlateItem, Question, Refusal
from nutrispec.food.search import find_food
from nutrispec.food.tables import Food
from nutrispec.outputs import csv_text

LEFT_HALF = (0.0, 0.0, 0.5, 1.0)
LOWER_RIGHT = (0.5, 0.5, 1.0, 1.0)
RICE = PlateItem("white rice", 0.6, 0.9, ("brown rice",), LEFT_HALF)
CURRY = PlateItem("chicken curry", 0.4, 0.8, (), LOWER_RIGHT)
BANANA = PlateItem("banana", 1.0, 0.9, ("apple", "pear"), LEFT_HALF)
LASAGNA = PlateItem("lasagna", 0.4, 0.5, ("moussaka",), LOWER_RIGHT)
ASKED = Question(1, ("lasagna", "moussaka"))


@pytest.fixture
def photograph(choose, monkeypatch):
    """`photograph(page, *items)` takes a photo in which a stand-in reader sees those items."""
    plates = []
    monkeypatch.setattr(PlateReader, "prepare", lambda self: None)
    monkeypatch.setattr(PlateReader, "read", lambda self, captures: plates[-1:])

    def take(page, *items, spread=0.1, question=None):
        if items:
            typical = mix([find_food(item.food) for item in items], [item.share for item in items]).typical
            name = ", ".join(item.food for item in items)
            food = Food(name, typical, typical * (1 - spread), typical * (1 + spread))
        plates.append(Plate(items, food, question) if items else Plate(refusal=Refusal.NOT_FOOD))
        Image.new("RGB", (400, 300), "gold").save(file := io.BytesIO(), "JPEG")
        choose(page, "Take a photo", ("image.jpg", file.getvalue()))

    return take


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).tap()


def pick(page, words, food):
    page.get_by_role("searchbox").fill(words)
    page.locator(".option", has=page.locator(".name", has_text=re.compile(f"^{food}( ·|$)"))).tap()


def expect_total(page, *foods):
    """The page shows the carbohydrate that `meal` gives for these foods."""
    grams = nutrispec.meal(food=foods).carbohydrate_g.iloc[-1]
    shown = page.locator("#total .nutrient", has_text="carbohydrate").locator("strong")
    expect(shown).to_be_visible()
    assert float(shown.inner_text().removesuffix(" g")) == pytest.approx(grams, abs=0.51)


@pytest.mark.parametrize("width", [360, 1280])
def test_a_plate_is_marked_weighed_and_fixed(visit, photograph, width):
    page = visit("meal", width=width)
    photograph(page, RICE, CURRY)
    expect(page.locator(".food .name")).to_have_text(["white rice", "chicken curry"])
    expect(page.locator(".table-entry").first).to_have_text(find_food("white rice").origin)
    picture = page.locator(".picture image").bounding_box()
    box = page.locator(".box").last.bounding_box()
    assert (box["x"] - picture["x"]) / picture["width"] == pytest.approx(0.5, abs=0.04)
    assert (box["y"] - picture["y"]) / picture["height"] == pytest.approx(0.5, abs=0.04)

    page.get_by_label("Weight of all the food").fill("400")
    expect_total(page, "240 g white rice", "160 g chicken curry")
    expect(page.locator(".basis")).to_have_text("In 400 g, estimated from the photo")
    tap(page, "More white rice")
    expect_total(page, "260 g white rice", "140 g chicken curry")
    expect(page.locator(".basis")).to_have_text("In 400 g, from the table")
    page.locator("g.pin").first.tap()
    page.locator(".option", has_text="brown rice").first.tap()
    tap(page, "Remove chicken curry")
    expect_total(page, "400 g brown rice")
    tap(page, "+ A food is missing")
    pick(page, "brocoli", "broccoli")
    expect_total(page, "200 g brown rice", "200 g broccoli")

    tap(page, "Each food")
    page.get_by_label("Amount of brown rice").fill("1 cup")
    expect(page.locator("#total")).to_contain_text("No total yet: an amount is missing")
    page.get_by_label("Amount of broccoli").fill("80")
    expect_total(page, "1 cup brown rice", "80 g broccoli")


def test_a_tap_straight_after_typing_is_not_lost(visit, photograph):
    page = visit("meal")
    photograph(page, BANANA)
    page.get_by_label("Amount").press_sequentially("150")
    page.get_by_role("button", name="apple", exact=True).hover()
    page.mouse.down()
    expect(page.locator(".basis")).to_contain_text("In 150 g")  # the answer comes while the finger is down
    page.mouse.up()
    expect(page.locator(".food .name")).to_have_text("apple")
    expect_total(page, "150 g apple")
    tap(page, "+ A food is missing")
    pick(page, "20 g honey", "honey")  # its own amount, and no share of the 150 g
    expect_total(page, "150 g apple", "20 g honey")


def test_a_weight_with_a_comma_is_read_with_no_enter_key(visit, photograph):
    page = visit("meal", locale="de-DE")
    photograph(page, BANANA)
    field = page.get_by_label("Amount")
    for typed in ("120,5", "120.5"):
        field.clear()
        field.press_sequentially(typed)
        expect(page.locator(".basis")).to_contain_text("In 120.5 g", use_inner_text=True)
    expect(field).to_be_focused()
    for typed, message in {"1,000": "could be 1000 or 1", "0": "more than 0", "-5": "is no amount"}.items():
        field.fill(typed)
        expect(page.locator(".values .notice")).to_contain_text(message)
        expect(page.locator(".nutrient")).to_have_count(0)
        assert not re.search(r"--\w|body\.|nutrispec ", page.locator("main").inner_text())


def test_no_figure_is_in_sight_that_the_field_does_not_match(visit, photograph):
    page = visit("meal")
    photograph(page, BANANA)
    expect(page.locator(".basis")).to_contain_text("No amount yet. Per 100 g")
    held = []
    page.route("**/meal?*", lambda route: held.append(route))
    with page.expect_request("**/meal?*"):
        page.get_by_label("Amount").fill("120")
    assert "kcal" not in page.locator("main").inner_text()
    for part in (page.locator("label", has_text="Amount"), page.get_by_text("without plate, peel")):
        expect(part).to_be_in_viewport()
    page.unroute("**/meal?*")
    page.get_by_label("Amount").fill("130")
    expect_total(page, "130 g banana")


def test_a_question_is_asked_and_never_answered_for_the_person(visit, photograph):
    page = visit("meal")
    photograph(page, RICE, LASAGNA, question=ASKED)
    expect(page.locator(".question")).to_contain_text("Is this lasagna or moussaka?")
    page.get_by_label("Weight of all the food").fill("300")
    tap(page, "Each food")
    expect(page.locator("#summary")).to_have_text("No total yet: a question is open.")
    tap(page, "Weigh it all")
    tap(page, "Remove white rice")
    expect(page.locator("#summary")).to_have_text("No total yet: a question is open.")
    tap(page, "moussaka")
    expect_total(page, "300 g moussaka")
    expect(page.locator(".question")).to_have_count(0)


def test_a_wide_interval_does_not_get_the_badge_of_a_narrow_one(visit, photograph):
    page = visit("meal")
    colours = set()
    for spread, grade in {0.1: "Narrow range", 0.9: "Too wide to act on"}.items():
        photograph(page, BANANA, spread=spread)
        page.get_by_label("Amount").fill("300")
        expect(page.locator(".badge")).to_have_text([grade] * 3)
        colours.add(page.locator("#summary .badge").evaluate("badge => getComputedStyle(badge).color"))
        tap(page, "New meal")
    assert len(colours) == 2


def test_a_meal_of_photos_words_and_a_scan_outlasts_a_reload_and_is_saved(visit, photograph, saved, meat):
    page = visit("meal")
    photograph(page, BANANA)
    tap(page, "1 banana")
    photograph(page, RICE, CURRY)
    page.get_by_label("Weight of all the food").fill("350")
    tap(page, "Add a food")
    page.get_by_role("searchbox").fill("2 slices of toast")
    page.keyboard.press("Enter")
    page.get_by_label("Amount").nth(1).fill("3")
    page.get_by_role("link", name="Scans").tap()
    tap(page, meat.examples.ids[1])
    tap(page, "Add to the meal")
    page.get_by_label("Amount").nth(2).fill("200")

    page.reload()
    expect(page.locator(".picture")).to_have_count(2)
    table = pd.read_csv(io.BytesIO(saved(page)))
    assert table.source.tolist()[:4] == ["photo", "photo", "USDA table", "scan"]
    assert table.grams[2] == nutrispec.meal(food="3 slices of toast").grams[0]
    assert table.fat_g[3] == pytest.approx(2 * meat.model.predict(meat.examples[1:2]).fat_pct[0], abs=0.01)
    expect(page.locator("#summary")).to_contain_text(f"{table.energy_kcal.iloc[-1]:.0f} kcal")

    tap(page, "New meal")
    expect(page.locator(".entry")).to_have_count(0)
    tap(page, "Undo")
    expect(page.locator(".entry")).to_have_count(4)


def test_the_saved_meal_is_the_commands_and_a_second_tab_follows_it(visit, saved):
    page = visit("meal")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.locator("#welcome")).to_be_visible()
    tap(page, "Add a food")
    pick(page, "150g white rice", "white rice")
    assert saved(page).decode() == csv_text(nutrispec.meal(food="white rice", amount="150 g"))
    expect_total(other, "150 g white rice")


def test_a_refused_photo_holds_up_the_total_until_it_is_named(visit, photograph):
    page = visit("meal")
    tap(page, "Add a food")
    pick(page, "100 g apple", "apple")
    photograph(page)
    expect(page.locator(".entry .notice")).to_contain_text("No food was recognised")
    expect(page.locator("#summary")).to_have_text("No total yet: a photo has no foods.")
    expect(page.get_by_role("button", name="Save as CSV")).to_be_disabled()
    tap(page, "Name the food")
    pick(page, "50 g pear", "pear")
    expect_total(page, "100 g apple", "50 g pear")


def test_after_a_lost_connection_the_photo_and_the_total_can_be_tried_again(visit, photograph):
    page = visit("meal")
    page.route("**/photo?*", lambda route: route.abort())
    photograph(page, BANANA)
    expect(page.locator(".entry .notice")).to_contain_text("The server did not answer")
    page.reload()  # even this does not lose the photo
    page.unroute("**/photo?*")
    tap(page, "Try again")
    page.get_by_label("Amount").fill("100")
    expect_total(page, "100 g banana")

    page.context.set_offline(True)
    page.get_by_label("Amount").fill("200")
    expect(page.locator("#total")).to_contain_text("The server did not answer")
    assert "kcal" not in page.locator("main").inner_text()
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").first.tap()
    expect_total(page, "200 g banana")
