import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nutrispec
from nutrispec.report.charts import Axis, Band, Bars, Chart, Diagonal, Line, Points, Rule

VALUES = st.lists(st.floats(-1e30, 1e30) | st.sampled_from([np.nan, np.inf]), max_size=6)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(VALUES, st.sampled_from(["linear", "log", "signed log"]), st.sampled_from([None, 0]), st.booleans())
def test_any_values_give_a_chart_of_finite_places(values, scale, low, whole):
    axis = Axis("x", low if scale == "linear" else None, scale=scale, whole=whole)
    marks = [Points(values, values), Line(values, values), Band(values, 0, values), Bars(values, 0, values)]
    figure = Chart("Title", axis, axis, [*marks, Rule(y=np.nan), Diagonal()]).element()
    places = [
        text for part in figure.iter() for name, text in part.items() if name in ("d", "cx", "cy", "x", "y")
    ]
    assert not any("nan" in text or "inf" in text for text in places)
    assert len(figure.findall(".//text")) <= 20


@pytest.mark.parametrize(
    ("axis", "values", "ticks"),
    [
        (Axis(""), [0.1, 0.33], "0.1 0.15 0.2 0.25 0.3"),
        (Axis(""), [-0.3, 0.7], "-0.2 0 0.2 0.4 0.6"),
        (Axis("", whole=True), [1, 3], "1 2 3"),
        (Axis("", scale="log"), [0.001, 10], "0.001 0.01 0.1 1 10"),
        (Axis("", scale="signed log"), [-100, 100], "-100 -10 0 10 100"),
    ],
)
def test_ticks_are_round_and_lie_at_their_values(axis, values, ticks):
    scale = axis.fit(np.array(values, dtype=float))
    assert list(scale.ticks().values()) == ticks.split()
    assert list(scale.ticks()) == pytest.approx(scale.place(list(map(float, ticks.split()))), abs=0.01)


def test_a_long_line_keeps_its_spike():
    y = np.zeros(100_000)
    y[777] = 1
    path = (
        Chart("", Axis(""), Axis("", 0, 1), [Line(np.arange(len(y)), y)]).element().find(".//path").get("d")
    )
    assert " 0.00L" in path and len(path) < 40_000


def test_on_a_phone_text_is_legible_and_a_tap_names_a_point(two_foods, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    table = two_foods(40)
    name = "<img src=x> & co"
    table.loc[table.fat_pct.idxmax(), ["id", "fat_pct"]] = name, table.fat_pct.max() + 1
    nutrispec.write_training_report(nutrispec.train(table, method="pls"), tmp_path / "report.html")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=path, args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True)
        problems = []
        page.on("console", problems.append)
        page.on("pageerror", problems.append)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        heights = page.locator("svg text").evaluate_all(
            "all => all.map(t => t.getBoundingClientRect().height)"
        )
        assert min(heights) >= 12
        point = page.locator("circle[data-tip^='<img']").first
        point.scroll_into_view_if_needed()
        box = point.bounding_box()
        page.touchscreen.tap(box["x"] + 10, box["y"] - 4)  # beside it, as a finger lands
        tip = page.locator("#tip")
        playwright.expect(tip).to_contain_text(name)
        assert tip.is_visible() and tip.bounding_box()["x"] + tip.bounding_box()["width"] <= 390
        page.locator("h1").tap()
        playwright.expect(tip).to_be_hidden()
        assert not problems
