"""The page in real Chromium, at the width of a phone and of a desktop."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=60_000)
WIDTHS = pytest.mark.parametrize("width", [360, 1280])


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens the page. It must raise no error, ask no other site, and never scroll sideways."""
    page, errors, urls = browser.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))

    def open_page(client, width=360):
        page.set_viewport_size({"width": width, "height": 740})
        page.goto(str(client.base_url))
        return page

    yield open_page
    assert not errors
    assert all(url.startswith(page.url) for url in urls)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()


def choose(page, button, name, content, kind="text/csv"):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files({"name": name, "mimeType": kind, "buffer": content})


@WIDTHS
def test_a_scan_shows_intervals_and_its_spectrum_and_a_faulty_one_its_reason(
    visit, client, meat, scans_csv, width
):
    page, expected = visit(client, width), meat.model.predict(meat.examples).iloc[1]
    expect(page.get_by_text("not a medical device")).to_be_visible()
    choose(page, "Choose files", "scans.csv", scans_csv)
    page.select_option("#rows", index=1)
    expect(page.locator(".verdict")).to_have_text("Accepted")
    fat = page.locator(".nutrient", has_text="fat")
    value, low, high = (
        float(word) for word in fat.inner_text().replace("g", " ").split() if word[0].isdigit()
    )
    assert value == pytest.approx(expected.fat_pct, abs=0.5)
    assert expected.fat_pct_low - 1 < low <= expected.fat_pct_low < expected.fat_pct_high <= high
    level, interval = (fat.locator(part).bounding_box() for part in (".level", ".interval"))
    share = (expected.fat_pct_high - expected.fat_pct_low) / expected.fat_pct
    assert interval["width"] / level["width"] == pytest.approx(share, rel=0.05)
    for part in (".plot .range", ".plot .scan"):
        assert page.locator(part).bounding_box()["width"] > 200

    page.select_option("#rows", index=len(meat.examples) - 1)
    expect(page.locator(".verdict")).to_have_text("Rejected")
    expect(page.locator(".reason")).to_contain_text("looks like reflectance")
    expect(page.locator(".nutrient")).to_have_count(0)


@WIDTHS
def test_a_photo_can_be_weighed_and_corrected_and_the_next_starts_afresh(
    visit, client, jpeg, sees_banana, width
):
    page = visit(client, width)
    choose(page, "Take a photo", "image.jpg", jpeg, "image/jpeg")
    expect(page.locator("h2")).to_have_text("banana")
    expect(page.locator(".nutrient")).to_have_count(4)
    expect(page.locator("#output")).to_contain_text("not calibrated intervals")
    for field, text in (("#grams", "250"), ("#food", "apple")):
        page.fill(field, text)
        page.locator(field).blur()
    expect(page.locator("h2")).to_have_text("apple")
    expect(page.locator("#output")).to_contain_text("in 250 g")

    choose(page, "Take a photo", "image.jpg", jpeg, "image/jpeg")
    expect(page.locator("h2")).to_have_text("banana")
    expect(page.locator("#output")).to_contain_text("per 100 g")


def test_names_stay_text_and_an_error_replaces_the_last_result(visit, client, scans_csv):
    page, markup = visit(client), "<img src=x onerror=alert(1)>" + "long" * 20
    header, _, row, *_ = scans_csv.decode().splitlines()
    expect(page.locator("#drop")).to_be_visible()
    dropped = page.evaluate_handle(
        "text => { const data = new DataTransfer(); data.items.add(new File([text], 'a.csv')); return data }",
        f"{header}\n{markup},{row.partition(',')[2]}\n",
    )
    page.dispatch_event("#drop", "drop", {"dataTransfer": dropped})
    expect(page.locator("h2")).to_have_text(markup)
    expect(page.locator("#output img")).to_have_count(0)

    choose(page, "Choose files", f"{markup}.csv", b"")
    expect(page.locator(".error")).to_contain_text(f"{markup}.csv is empty")
    expect(page.locator("#output img, .nutrient")).to_have_count(0)


def test_the_page_asks_for_the_token(visit, serve, meat):
    page = visit(serve([meat], token="a-token-for-tests"))
    page.fill("#token", "wrong")
    page.keyboard.press("Enter")
    expect(page.locator(".error")).to_contain_text("not this server's token")
    page.fill("#token", "a-token-for-tests")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="faulty").click()
    expect(page.locator(".verdict")).to_have_text("Rejected")
