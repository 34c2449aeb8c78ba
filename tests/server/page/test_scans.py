import io
import os
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import nutrispec
from nutrispec.server import served

TOKEN = "a-token-for-tests"


def one_scan_files(scans, count):
    """Files of two columns. The last holds the last scan, and the others go round the rest."""
    rows = [*(number % (len(scans) - 1) for number in range(count - 1)), -1]
    tables = (pd.DataFrame({"nm": scans.axis, "signal": scans.values[row]}) for row in rows)
    return {f"cup{number:02}.csv": table.to_csv(index=False) for number, table in enumerate(tables, 1)}


@pytest.mark.parametrize("width", [360, 1280])
def test_a_batch_is_a_table_with_numbers_reasons_and_the_commands_csv(
    visit, choose, saved, cli, meat, tmp_path, width
):
    paths = []
    for name, text in one_scan_files(meat.examples, 30).items():
        paths.append(tmp_path / name)
        paths[-1].write_text(text)
    meat.model.save(tmp_path / "meat.nsm")
    cli("predict", tmp_path / "meat.nsm", *paths, "-o", tmp_path / "out.csv")
    page = visit("scans", width=width)
    expect(page.get_by_text("not a medical device")).to_be_visible()
    choose(page, "Choose files", *paths)
    expect(page.locator(".number")).to_have_text([str(number) for number in range(1, 31)])
    assert saved(page) == (tmp_path / "out.csv").read_bytes()

    page.get_by_role("button", name="cup02").tap()
    expected = pd.read_csv(tmp_path / "out.csv").iloc[1]
    fat = page.locator(".nutrient", has_text="fat")
    value, low, high = (float(word) for word in fat.inner_text().split() if word[0].isdigit())
    assert value == pytest.approx(expected.fat_pct, abs=0.5)
    assert expected.fat_pct_low - 1 < low <= expected.fat_pct_low < expected.fat_pct_high <= high
    level, interval = (fat.locator(part).bounding_box() for part in (".level", ".interval"))
    share = (expected.fat_pct_high - expected.fat_pct_low) / expected.fat_pct
    assert interval["width"] / level["width"] == pytest.approx(share, rel=0.05)
    assert page.locator(".plot .scan").bounding_box()["width"] > 200

    page.get_by_role("button", name="Rejected: 1").tap()
    expect(page.locator(".number")).to_have_text(["30"])
    expect(page.locator(".reason")).to_contain_text("looks like reflectance")
    expect(page.locator(".reason")).to_contain_text("the signal field")
    expect(page.locator("table strong")).to_have_count(0)


def test_wider_and_withheld_rows_look_unlike_ordinary_ones(visit, choose, scans_csv):
    def changed(route):
        answer = route.fetch().json()
        ordinary, wider, withheld, *_ = answer["predictions"]
        ordinary["widened"] = withheld["widened"] = ""
        wider["widened"] = "it has moved"
        withheld |= dict.fromkeys(("fat_pct", "fat_pct_low", "fat_pct_high")) | {
            "reason": "withheld: fat_pct"
        }
        route.fulfill(json=answer)

    page = visit("scans")
    page.route("**/predict/files?*", changed)
    choose(page, "Choose files", ("scans.csv", scans_csv))
    ordinary, wider, withheld = (page.locator("tbody").nth(number) for number in range(3))
    expect(ordinary.locator(".badge.good")).to_have_text("Accepted")
    expect(wider.locator(".badge.wary")).to_have_text("Wider intervals")
    expect(wider.locator(".reason")).to_have_text("Wider, as it has moved")
    expect(withheld.locator(".badge.wary")).to_have_text("Partly withheld")
    expect(withheld.locator("[data-title=fat]")).to_have_text("withheld")
    expect(withheld.locator("[data-title=protein] strong")).to_be_visible()


def test_a_label_is_shown_with_its_confidence_and_its_scan_joins_a_meal(visit, choose, serve, mixtures):
    table = mixtures().assign(kind=lambda table: (table.fat > 16).map({True: "rich", False: "lean"}))
    model = nutrispec.train(table, method="pls", label="kind", targets=["fat"], signal="absorbance")
    scans = mixtures(5, 1)
    expected = model.predict(scans).query("accepted")
    page = visit("scans", serve([served.Served("kinds", model)]))
    choose(page, "Choose files", ("scans.csv", scans.to_csv(index=False).encode()))
    expect(page.locator("[data-title=label] strong")).to_have_text(expected.label.tolist())
    label, fat = (
        page.locator(f".good [data-title={name}]").first.bounding_box() for name in ("label", "fat")
    )
    assert label["y"] + label["height"] <= fat["y"] + 1  # so a long name cannot cover the value
    page.locator(".row").nth(int(expected.index[0])).tap()
    expect(page.locator(".label")).to_contain_text(f"{min(expected.confidence.iloc[0], 0.99):.0%} confidence")
    page.get_by_role("button", name="Add to the meal").tap()
    page.get_by_label("Amount").fill("100")
    expect(page.locator(".basis")).to_have_text("In 100 g, from the scan")


def test_a_model_of_one_class_says_that_a_scan_conforms(visit, choose, serve, mixtures):
    table = mixtures().drop(columns=["fat", "protein", "carbs"]).assign(kind="blend")
    model = nutrispec.train(table, method="pls", label="kind", signal="absorbance")
    page = visit("scans", serve([served.Served("genuine", model)]))
    choose(page, "Choose files", ("scans.csv", mixtures(5, 1).to_csv(index=False).encode()))
    expect(page.locator("tbody.good [data-title=label]").first).to_have_text("blend conforms")


def test_a_late_row_has_its_plot_or_says_why_not(visit, choose, mixtures, monkeypatch):
    monkeypatch.setattr(served, "MAX_PLOTTED_VALUES", 110 * 40)
    page = visit("scans")
    page.get_by_label("Model").first.select_option("blends")
    choose(page, "Choose files", ("many.csv", mixtures(120, 1).to_csv(index=False).encode()))
    page.get_by_role("button", name="Show more rows (20 left)").tap()
    page.locator(".row").nth(109).tap()
    expect(page.locator(".plot")).to_have_count(1)
    page.locator(".row").nth(110).tap()
    expect(page.locator(".opened").last).to_contain_text("Only the first 110 scans")


def test_the_other_model_is_offered_and_a_reload_keeps_it(visit, choose, mixtures):
    page = visit("scans")
    choose(page, "Choose files", ("blends.csv", mixtures(10, 1).to_csv(index=False).encode()))
    page.get_by_role("button", name="Use blends").tap()
    expect(page.locator("#output")).to_contain_text("Model: blends")
    expect(page.locator("#output .notice")).to_have_count(0)
    page.reload()
    expect(page.locator("#model")).to_have_value("blends")


def test_a_signal_is_for_these_files_alone_and_an_edited_file_is_named(visit, choose, scans_csv, tmp_path):
    header, *_, faulty = scans_csv.splitlines()
    (path := tmp_path / "scan.csv").write_bytes(header + b"\n" + faulty)
    page = visit("scans")
    choose(page, "Choose files", path)
    expect(page.locator(".badge")).to_have_text("Rejected")
    page.get_by_text("Signal, x unit and wavelengths").tap()
    page.get_by_label("Signal").select_option("reflectance")
    expect(page.locator("#output")).to_contain_text("converted from reflectance")

    choose(page, "Choose files", path)
    expect(page.locator(".badge")).to_have_text("Rejected")
    expect(page.get_by_label("Signal")).to_have_value("")

    path.write_bytes(scans_csv)
    os.utime(path, (1, 1))
    page.get_by_text("Signal, x unit and wavelengths").tap()
    page.get_by_label("Signal").select_option("absorbance")
    expect(page.locator("#output")).to_have_text(
        "scan.csv has changed since you chose it, or cannot be read. Choose it again."
    )


def test_names_stay_text_and_an_error_replaces_the_last_result(visit, choose, scans_csv):
    page = visit("meal")
    markup = "<img src=x onerror=alert(1)>" + "long" * 20
    header, _, row, *_ = scans_csv.decode().splitlines()
    expect(page.locator("#welcome")).to_be_visible()
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }",
        f"{header}\n{markup},{row.partition(',')[2]}\n",
    )
    page.dispatch_event("#welcome", "drop", {"dataTransfer": dropped})
    expect(page.locator("#output h2")).to_have_text(markup)
    expect(page.locator("#output img")).to_have_count(0)

    choose(page, "Choose files", (f"{markup}.csv", b""))
    expect(page.locator("#output .notice")).to_contain_text(f"{markup}.csv is empty")
    expect(page.locator("#output img, .nutrient")).to_have_count(0)


def test_a_stalled_upload_ends_and_can_be_sent_again(visit, choose, scans_csv):
    page = visit("scans")
    page.clock.install()
    page.route("**/predict/files?*", lambda route: None, times=1)
    with page.expect_request("**/predict/files?*"):
        choose(page, "Choose files", ("scans.csv", scans_csv))
    page.clock.fast_forward(21_000)
    expect(page.locator("#output")).to_contain_text("The connection stalled")
    page.get_by_role("button", name="Try again").tap()
    expect(page.locator("table")).to_be_visible()


def test_the_token_is_asked_for_checked_kept_and_asked_for_again(visit, serve, meat):
    def sign_in(token):
        page.get_by_label("Token").fill(token)
        page.get_by_role("button", name="Continue").tap()

    page = visit("scans", serve([meat], token=TOKEN))
    expect(page.get_by_label("Token")).to_be_visible()
    assert "Loading" not in page.locator("body").inner_text()
    sign_in(TOKEN.replace("-", "\N{EN DASH}"))
    expect(page.get_by_role("alert")).to_contain_text("long dash")
    sign_in("wrong")
    expect(page.get_by_role("alert")).to_contain_text("not this server's token")
    sign_in(TOKEN)
    page.reload()
    expect(page.get_by_role("button", name="faulty")).to_be_visible()

    page.route("**/predict?*", lambda route: route.fulfill(status=401, json={}), times=1)  # a changed token
    page.get_by_role("button", name="faulty").tap()
    expect(page.get_by_role("alert")).to_contain_text("may have changed")
    sign_in(TOKEN)
    expect(page.locator(".badge")).to_have_text("Rejected")


def test_a_model_that_needs_a_weight_asks_for_each_photos(visit, serve, choose, saved, monkeypatch):
    folder = Path(__file__).parents[2] / "saved" / "2-frozen-encoder"
    monkeypatch.setenv("NUTRISPEC_ENCODERS", str(folder))
    model = nutrispec.load(folder / "regions.nsm")
    bread, coffee, _ = sorted(folder.glob("rgb/*.png"))
    page = visit("scans", serve([served.Served("weighed", model)]))
    choose(page, "Choose files", bread, coffee)
    page.get_by_label(f"grams of {bread.name}").fill("196,5")
    page.get_by_label(f"grams of {coffee.name}").fill("59")
    page.get_by_role("button", name="Estimate").tap()
    expected = model.predict([bread, coffee], known=[196.5, 59]).energy_kcal
    assert pd.read_csv(io.BytesIO(saved(page))).energy_kcal.tolist() == pytest.approx(expected.tolist())

    page.get_by_label(f"grams of {coffee.name}").fill("1,200")
    expect(page.locator("table")).to_be_hidden()
    page.get_by_role("button", name="Estimate").tap()
    expect(page.locator("#output")).to_contain_text("plain number")
    choose(page, "Choose files", coffee)
    expect(page.get_by_label("grams")).to_have_value("")
    expect(page.locator("#output")).to_contain_text("needs grams")
