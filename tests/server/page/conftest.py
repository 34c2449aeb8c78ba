"""The page in real Chromium. One browser and one server serve all the tests of a file."""

import shutil

import pytest

playwright = pytest.importorskip("playwright.sync_api")
playwright.expect.set_options(timeout=30_000)
PHONE = 390


@pytest.fixture(scope="package")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture(scope="package")
def shared(running, meat, blends):
    with running([meat, blends]) as client:
        yield client


@pytest.fixture
def visit(browser, shared):
    """Opens the page afresh. It must raise no error, ask no other site, and never scroll sideways."""
    pages = []
    errors = []
    urls = []

    def open_page(view, client=shared, width=PHONE, locale="en-GB"):
        size = {"width": width, "height": 740}
        page = browser.new_context(viewport=size, locale=locale, has_touch=True).new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.on("request", lambda request: urls.append(request.url.removeprefix("blob:")))
        page.goto(f"{client.base_url}#{view}")
        pages.append(page)
        return page

    yield open_page
    fits = [page.evaluate("document.documentElement.scrollWidth <= innerWidth") for page in pages]
    for page in pages:
        page.context.close()
    assert all(fits)
    assert not errors
    assert all(url.startswith(("http://127.0.0.1:", "data:")) for url in urls)


@pytest.fixture
def choose():
    """`choose(page, button, *files)`, each file a path or a name with its bytes."""

    def choose_files(page, button, *files):
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name=button).click()
        chooser.value.set_files(
            [{"name": f[0], "mimeType": "", "buffer": f[1]} if isinstance(f, tuple) else f for f in files]
        )

    return choose_files


@pytest.fixture
def saved():
    """`saved(page)` gives the bytes that "Save as CSV" downloads."""

    def save(page):
        with page.expect_download() as download:
            page.get_by_role("button", name="Save as CSV").click()
        return download.value.path().read_bytes()

    return save
