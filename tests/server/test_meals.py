import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nutrispec
from nutrispec.outputs import csv_text, records
from nutrispec.server import meal_schemas
from nutrispec.workflows.foods import foods

VALUES = [name + end for name in ("energy_kcal", "fat_g", "protein_g") for end in ("", "_low", "_high")]


def add_up(client, *items):
    answer = client.post("/meal", json={"items": items}).json()
    meal_schemas.Meal.model_validate(answer)
    return answer


def values(row):
    return [row[name] for name in VALUES]


def test_foods_gives_the_rows_of_the_command(client):
    answer = client.get("/foods", params={"q": "2 bananna", "limit": 3}).json()
    meal_schemas.Foods.model_validate(answer)
    assert answer["foods"] == records(foods("2 bananna", limit=3))
    assert answer["foods"][0]["food"] == "banana"
    assert client.get("/foods", params={"q": ""}).json() == {"foods": []}
    assert "the limit field" in client.get("/foods?q=rice&limit=0").json()["detail"]
    assert "at most 200 letters" in client.get("/foods", params={"q": "a" * 201}).json()["detail"]


def test_a_meal_gives_the_rows_and_the_csv_of_the_command(client):
    items = [
        {"food": "white rice", "amount": "1 cup"},
        {"food": "banana", "amount": "120,5 g", "item": "=1+1"},
    ]
    expected = nutrispec.meal(pd.DataFrame(items))
    answer = add_up(client, *items)
    assert [*answer["items"], answer["total"]] == records(expected)
    assert answer["items"][1]["grams"] == 120.5
    assert "table ranges" in answer["notes"][0]
    assert client.post("/meal?format=csv", json={"items": items}).text == csv_text(expected)


def test_an_unclear_item_asks_by_the_name_of_its_field_and_leaves_no_total(client):
    answer = add_up(
        client, {"food": "banana", "grams": 100}, {"food": "white rice"}, {"food": "qqq", "grams": 1}
    )
    assert [row["accepted"] for row in answer["items"]] == [True, False, False]
    assert "the amount field" in answer["items"][1]["reason"]
    assert answer["total"]["energy_kcal"] is None
    assert "--" not in json.dumps(answer)


def test_a_photos_plate_keeps_its_own_values_until_it_is_changed(client, jpeg, sees_banana):
    def photo(**data):
        return client.post("/photo", files={"files": ("a.jpg", jpeg)}, data=data).json()["predictions"][0]

    seen = photo()
    cells = {name: seen[name] for name in VALUES}
    untouched, changed, banana, apple = add_up(
        client,
        {"plate": seen["items"], "per_100_g": cells, "grams": 200},
        {"plate": [{"food": "banana", "share": 3}, {"food": "apple", "share": 1}], "grams": 200},
        {"food": "banana", "grams": 150},
        {"food": "apple", "grams": 50},
    )["items"]
    assert values(untouched) == pytest.approx(values(photo(grams=200)), abs=0.02)
    assert changed["energy_kcal"] == pytest.approx(banana["energy_kcal"] + apple["energy_kcal"], abs=0.02)


def test_a_scan_and_its_earlier_result_give_the_same_portion(client, scan):
    rows = client.post("/predict", json=scan).json()["predictions"]
    fresh, earlier = add_up(client, {"scan": scan, "grams": 200}, {"predictions": rows, "grams": 200})[
        "items"
    ]
    assert values(fresh) == values(earlier)
    assert earlier["fat_g"] == pytest.approx(2 * rows[0]["fat_pct"], abs=0.01)
    assert (earlier["source"], earlier["carbohydrate_g"]) == ("scan", 0)


def test_a_rejected_scan_gives_no_values_even_if_they_were_shown(client, meat, scan):
    faulty = scan | {"values": meat.examples.values[-1].tolist()}
    rows = client.post("/predict?show_rejected=true", json=faulty).json()["predictions"]
    assert add_up(client, {"predictions": rows, "grams": 200})["total"]["fat_g"] is None


@pytest.mark.parametrize(
    ("item", "status", "cause"),
    [
        ({"photo": "lunch.jpg"}, 422, "items.0.photo: Extra inputs"),
        ({"scan": "scans.csv"}, 422, "items.0.scan"),
        ({"food": "rice", "plate": [{"food": "apple", "share": 1}]}, 422, "food or plate"),
        ({"per_100_g": {"fat_g": 5.0}}, 422, "a low and a high end"),
        ({"predictions": [{"id": "a", "accepted": True, "reason": ""}]}, 422, "not this model's"),
        (
            {"model": "meat.nsm", "predictions": [{"id": "a", "accepted": True, "reason": ""}]},
            404,
            "no model",
        ),
    ],
)
def test_an_item_that_cannot_be_used_gets_the_cause(client, item, status, cause):
    response = client.post("/meal", json={"items": [item | {"grams": 100}]})
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_own_foods_are_found_and_added_up(serve, meat):
    label = {"food": "oat bar", "energy_kcal": 400, "carbohydrate_g": 60, "protein_g": 10, "fat_g": 13}
    client = serve([meat], my_foods=pd.DataFrame([label | {"per": "100 g"}]))
    assert client.get("/foods?q=oat bar").json()["foods"][0]["energy_kcal"] == 400
    assert add_up(client, {"food": "oat bar", "grams": 50})["total"]["carbohydrate_g"] == 30


_CELL = (
    st.none() | st.floats() | st.integers() | st.text(max_size=8) | st.sampled_from(["rice", "1 cup", [1]])
)
_ITEM = st.dictionaries(st.sampled_from(list(meal_schemas.MealItem.model_fields)), _CELL, max_size=3)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(item=_ITEM, cell=_CELL)
def test_no_meal_causes_a_server_error(client, scan, item, cell):
    row = client.post("/predict", json=scan).json()["predictions"][0]
    odd_scan = {"predictions": [row | {"fat_pct": cell}], "grams": 100}
    odd_plate = {"plate": [{"food": "rice", "share": cell}], "grams": cell}
    for one in (item, odd_scan, odd_plate):
        body = json.dumps({"items": [one]})
        response = client.post("/meal", content=body, headers={"Content-Type": "application/json"})
        assert response.status_code in (200, 422)
