import io

import pandas as pd
import pytest

from nutrispec.errors import InputError
from nutrispec.workflows.foods import foods
from nutrispec.workflows.meal.total import meal

LABELS = "food,per,energy_kcal,carbohydrate_g,protein_g,fat_g,fibre_g,sugars_g,fibre_included\n"
RECIPES = "food,ingredient,amount,makes\n"


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str)


def eaten(text, food, amount):
    return meal(food=food, amount=amount, my_foods=table(text)).iloc[0]


def test_a_label_per_serving_scales_to_any_amount():
    text = LABELS + "Oat bar,2 bars (42 g),190,29,3,7,2,11,yes\n"
    assert eaten(text, "oat bars", "1 bar")[["grams", "carbohydrate_g", "source"]].tolist() == [
        21,
        14.5,
        "your foods",
    ]
    assert eaten(text, "oat bar", "1 serving").energy_kcal == 190
    assert eaten(text, "oat bar", "84 g").sugars_g == 22
    assert eaten(text, "3 oat bars", None).grams == 63


def test_a_drink_is_given_by_volume():
    text = LABELS + "my shake,100 ml,60,8,3,1.5,,,\n"
    shake = eaten(text, "my shake", "1 metric cup")
    assert shake.carbohydrate_g == 20
    assert pd.isna(shake.fibre_g)


def test_a_european_label_as_it_is_printed(tmp_path):
    (path := tmp_path / "mine.csv").write_text(
        "My foods\n\nName;Per;Energy (kJ);Fat;of which saturates;Carbohydrate;of which sugars;Fibre;Protein;Salt\n"
        "Knäckebröd;100 g;1464;1,5 g;0,3;62;<0,5;16;9;1,2\n",
        encoding="utf-8",
    )
    found = foods("knackebrod", my_foods=path).iloc[0]
    assert [found.energy_kcal, found.fat_g, found.sugars_g] == pytest.approx([349.9, 1.5, 0.25], abs=0.01)


def test_fibre_is_counted_as_carbohydrate_once():
    rows = [
        eaten(LABELS + f"bran,100 g,330,50,14,4,27,18,{answer}\n", "bran", "100 g")
        for answer in ("yes", "no", "")
    ]
    assert [row.carbohydrate_g for row in rows] == [50, 77, 50]
    assert rows[0].carbohydrate_g_high < 77 < rows[2].carbohydrate_g_high


def test_an_own_food_comes_before_the_tables_and_others_stay():
    mine = table(LABELS + "milk,100 g,40,5,3,1,0,5,\nGran's apple slice,100 g,300,45,3,12,2,25,yes\n")
    assert foods("milk", my_foods=mine).kind[0] == "own label"
    assert foods("grans aple", my_foods=mine).food[0] == "Gran's apple slice"
    assert foods("apple", my_foods=mine).food[0] == "apple"
    assert foods("pear", my_foods=mine).food[0] == "pear"


def test_a_recipe_is_the_sum_of_its_ingredients():
    text = RECIPES + "pilau,dry rice,200 g,4 servings and 800 g\n,2 onions,,\npilau,ghee,2 tbsp,\n"
    whole = meal(food=["200 g dry rice", "2 onions", "2 tbsp ghee"]).iloc[-1]
    for amount in ("1 serving", "200 g", "1/4 recipe"):
        assert eaten(text, "pilau", amount).energy_kcal == pytest.approx(whole.energy_kcal / 4, abs=0.01)
    assert eaten(text, "pilau", "200 g").energy_kcal_high == pytest.approx(
        whole.energy_kcal_high / 4, abs=0.01
    )


def test_a_recipe_is_not_weighed_against_its_raw_ingredients():
    text = RECIPES + "pilau,dry rice,200 g,4\n"
    assert eaten(text, "pilau", "1 serving").carbohydrate_g == pytest.approx(40, abs=0.1)
    with pytest.raises(InputError, match="Cooking changes the weight"):
        eaten(text, "pilau", "200 g")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LABELS + "bar,100 g,1700,60,6,15,,,\n", "row 1: The energy is 1700 kcal"),
        (LABELS + "bar,30 g,400,60,6,15,,,\n", "weigh 81 g in 30 g"),
        (LABELS + "bar,,400,60,6,15,,,\n", "column 'per'"),
        (LABELS + "bar,1 bar,400,60,6,15,,,\n", "needs a weight or a volume"),
        (LABELS + "bar,100 g,400,,6,15,,,\n", "needs its carbohydrate"),
        (LABELS + "bar,100 g,400,-60,6,15,,,\n", "must be a number"),
        (LABELS + "bar,100 g,400 kJ,60,6,15,,,\n", "number of kcal"),
        (LABELS + "bar,100 g,400,60,6,15,,80,\n", "Sugars are part"),
        (
            LABELS + "bar,100 g,400,60,6,15,,,\nBars,100 g,400,60,6,15,,,\n",
            "row 2: 'Bars' is in the table twice",
        ),
        ("food,per,carbs,carbohydrate_g\nbar,100 g,1,2\n", "both hold carbohydrate"),
        ("dish,per\nbar,100 g\n", "column 'food'"),
        (RECIPES + "stew,bananna,1,\n", "row 1: No food is named"),
        (RECIPES + "stew,broth,1 cup,\nbroth,water,1 l,\n", "above the recipe that uses it"),
        (RECIPES + "stew,sugar,500 g,100 g\n", "less than the ingredients"),
        (RECIPES + "stew,beef,500 g,800\n", "800 g or 800 servings"),
    ],
)
def test_a_wrong_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        foods("bar", my_foods=table(text))
