"""Valid UTF-8 is always read as UTF-8."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from nutrispec.readers.tables import delimited
from nutrispec.readers.tables.plain import read_table

WESTERN = bytes(range(32, 256)).decode("cp1252", "ignore")


@settings(derandomize=True, max_examples=400)
@given(st.text(min_size=1).filter(lambda text: text[0] != "\ufeff"), st.sampled_from(["utf-8", "utf-8-sig"]))
@example("id,fat\nÅ10,60.5\nÅ11,46.0\n", "utf-8")
@example("id\npâté0\n", "utf-8")
@example('<?xml version="1.0" encoding="koi8-r"?>é', "utf-8")
@example("+AGE- \x1b$B ~{é", "utf-8")
def test_any_text_survives_utf_8(text, encoding):
    assert delimited.decode(text.encode(encoding)) == text


@settings(derandomize=True)
@given(st.text(), st.sampled_from(["utf-16-le", "utf-16-be", "utf-32-le"]))
def test_any_text_survives_with_a_byte_order_mark(text, encoding):
    assert delimited.decode(f"\ufeffid,{text}".encode(encoding)) == f"id,{text}"


@settings(derandomize=True)
@given(st.text(WESTERN))
def test_western_text_survives_its_windows_code_page(text):
    assert delimited.decode(f"pâté,{text}".encode("cp1252")) == f"pâté,{text}"


@pytest.mark.parametrize("encoding", ["cp1250", "cp1251", "cp932", "gbk"])
def test_numbers_survive_other_code_pages(tmp_path, encoding):
    name = "Ťčř" if encoding == "cp1250" else "Сыр"
    (path := tmp_path / "lab.csv").write_bytes(f"id,fat\n{name},1.5\nb,2\n".encode(encoding))
    assert read_table(path)["fat"].tolist() == ["1.5", "2"]


@pytest.mark.parametrize("end", ["\n", "\r"])
@pytest.mark.parametrize("cut", range(20, 26))
def test_a_long_file_is_not_judged_by_half_a_character(tmp_path, monkeypatch, cut, end):
    monkeypatch.setattr(delimited, "_SAMPLE_BYTES", cut)
    (path := tmp_path / "lab.csv").write_bytes(f"id,fat{end}{f'大豆大豆大豆,1{end}' * 3}".encode())
    assert read_table(path)["id"].tolist() == ["大豆大豆大豆"] * 3
