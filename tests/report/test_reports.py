"""Each report says what its result says, keeps users' text as text, and needs no other file."""

from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.outputs import cell_text, kind_of
from nutrispec.report.page import Section, write_page
from nutrispec.report.selection import write_selection
from nutrispec.report.validation import write_validation

NAME = '<img src="x"> $a^$ & b'
TAGS = {"html", "head", "meta", "title", "style", "body", "footer"}
TAGS |= {"h1", "h2", "p", "code", "div", "table", "tr", "th", "td", "header", "section", "nav", "a", "script"}
TAGS |= {"ul", "li", "strong", "span", "i", "details", "summary", "figure", "figcaption"}
TAGS |= {"svg", "g", "line", "path", "circle", "text"}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = []
        self.texts = []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)


def training(table, folder):
    model = nutrispec.train(table, targets=[NAME], method="pls")
    nutrispec.write_training_report(model, folder / "report.html")
    return "training report", model.record.outcome.scores().rmse[0]


def evaluation(table, folder):
    result = nutrispec.evaluate(table, targets=[NAME], methods=["pls"], folds=2)
    nutrispec.write_evaluation(result, folder)
    return "evaluation report", result.scores.rmse[0]


def validation(table, folder):
    result = nutrispec.validate(nutrispec.train(table[:25], targets=[NAME], method="pls"), table[25:])
    write_validation(result, folder)
    return "validation report", result.scores.sep[0]


def selection(table, folder):
    result = nutrispec.select(table, targets=[NAME], count=1, folds=2, method="pls")
    write_selection(result, folder)
    return "band selection", result.table.error_ratio[1]


@pytest.fixture(scope="module", params=[training, evaluation, validation, selection])
def report(request, mixtures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    kind, figure = request.param(mixtures(40).rename(columns={"fat": NAME}), folder)
    assert kind_of(folder / "report.html") == kind
    return Page(folder / "report.html"), figure


def test_it_shows_the_main_figure_of_its_result(report):
    page, figure = report
    assert cell_text(float(figure)) in page.texts


def test_a_column_name_stays_text(report):
    page, _ = report
    assert any(NAME in text for text in page.texts)
    assert {tag for tag, _ in page.tags} <= TAGS


def test_it_is_self_contained(report):
    page, _ = report
    links = [
        value for _, attributes in page.tags for name, value in attributes.items() if name in ("href", "src")
    ]
    assert all(link.startswith("#") for link in links)
    assert "default-src 'none'" in page.source and "<circle" in page.source
    assert not any(text in page.source for text in ("url(", "@import", "://"))


@given(st.text(st.sampled_from("<>&\"'`/b {}%"), min_size=1))
def test_any_text_stays_text_in_every_part_of_a_page(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("page") / "page.html"
    write_page(path, "Report", [Section(text, [text, pd.DataFrame({text: [text]})])])
    assert Page(path).texts.count(text) >= 4


def test_a_long_table_says_how_much_is_left_out(tmp_path):
    write_page(tmp_path / "page.html", "Report", [Section("Rows", [pd.DataFrame({"n": range(350)})])])
    assert "And 50 more rows." in Page(tmp_path / "page.html").texts
