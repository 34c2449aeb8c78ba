"""Workbooks of every kind, and how their sheets belong together."""

import struct
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt

from nutrispec.errors import InputError
from nutrispec.readers.spectra import read_spectra
from nutrispec.readers.tables.plain import read_table

SHOWN = {"id": ["a", "a", "b"], "Fat": ["22.5%", "22.5%", "7%"], "n": ["0.5", "0.25", "0.07"]}


def test_an_xls_is_read_as_it_is_shown(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Lab")
    for column, name in enumerate(SHOWN):
        sheet.write(1, column, name)
    sheet.write_merge(2, 3, 0, 0, "a")
    sheet.write_merge(2, 3, 1, 1, 0.225, xlwt.easyxf(num_format_str="0.0%"))
    sheet.write(4, 0, "b")
    sheet.write(4, 1, 0.07, xlwt.easyxf(num_format_str="0%"))
    for row, value in enumerate(SHOWN["n"], 2):
        sheet.write(row, 2, float(value), xlwt.easyxf(num_format_str='0.00"%"'))
    book.save(tmp_path / "lab.xls")
    assert read_table(tmp_path / "lab.xls").to_dict("list") == SHOWN


def save_ods(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="Lab">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return path


def ods_row(*cells, repeated=1):
    return f'<table:table-row table:number-rows-repeated="{repeated}">{"".join(cells)}</table:table-row>'


def ods_cell(value, kind="float", rows=1):
    typed = 'value-type="string"' if isinstance(value, str) else f'value-type="{kind}" office:value="{value}"'
    spanned = f'table:number-rows-spanned="{rows}"'
    return f"<table:table-cell office:{typed} {spanned}><text:p>{value}</text:p></table:table-cell>"


def test_an_ods_is_read_as_it_is_shown(tmp_path):
    blank = '<table:table-cell table:number-columns-repeated="2"/>'
    covered = '<table:covered-table-cell table:number-columns-repeated="2"/>'
    rows = [
        ods_row(blank, repeated=3),
        ods_row(blank, *map(ods_cell, SHOWN)),
        ods_row(blank, ods_cell("a", rows=2), ods_cell(0.225, "percentage", rows=2), ods_cell(0.5)),
        ods_row(blank, covered, ods_cell(0.25)),
        ods_row(blank, ods_cell("b"), ods_cell(0.07, "percentage"), ods_cell(0.07)),
        ods_row(blank, repeated=1_000_000),
    ]
    assert read_table(save_ods(tmp_path / "lab.ods", "".join(rows))).to_dict("list") == SHOWN


def test_an_ods_that_would_not_fit_in_memory_is_refused(tmp_path):
    with pytest.raises(InputError, match="the limit is"):
        read_table(save_ods(tmp_path / "lab.ods", ods_row(ods_cell(1), repeated=10**9)))


def test_an_xlsb_with_percent_cells_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "lab.xlsb", "w") as archive:
        archive.writestr("xl/workbook.bin", b"")
        archive.writestr("xl/styles.bin", b"\xe9\x04\x00\x2f\x04" + struct.pack("<HH", 0, 10))
    with pytest.raises(InputError, match=r"percent.* Save it as .xlsx"):
        read_table(path)


@pytest.fixture
def book(tmp_path):
    def book(**sheets):
        with pd.ExcelWriter(path := tmp_path / "book.xlsx") as writer:
            for name, table in sheets.items():
                table.to_excel(writer, sheet_name=name, index=bool(table.index.name))
        return path

    return book


def snv(scans):
    return scans.sub(scans.mean(axis=1), axis=0).div(scans.std(axis=1), axis=0)


def counted(scans, name="No"):
    return scans.set_axis(pd.RangeIndex(1, 7, name=name))


COPIES = {
    "counted": lambda scans: {"A": counted(scans, "No.").assign(variety="Kent"), "B": snv(counted(scans))},
    "unnamed": lambda scans: {"A": scans.rename_axis(None), "B": 10 ** -scans.rename_axis(None)},
    "some, reordered": lambda scans: {"A": scans, "B": 10 ** -scans[:1:-1]},
    "by name": lambda scans: {"A": scans, "MSC": scans * 1.01},
    "third sheet": lambda scans: {"A": scans[:3], "B": scans[3:], "C": scans[3:] * 100},
}


@pytest.mark.parametrize("copy", COPIES)
def test_a_treated_copy_is_refused_until_a_sheet_is_picked(book, scans, copy):
    path = book(**(sheets := COPIES[copy](scans)))
    with pytest.raises(InputError, match="Choose one"):
        read_spectra(path)
    np.testing.assert_allclose(read_spectra(f"{path}:a").values, sheets["A"][scans.columns])


def test_rescans_and_other_foods_are_stacked(book, scans):
    assert len(read_spectra(book(First=scans, Second=scans * 1.02))) == 12
    apples = counted(scans).assign(brix=range(6))
    assert len(read_spectra(book(Apples=apples, Pears=counted(scans * 2).assign(brix=range(3, 9))))) == 12


def test_references_pick_a_sheet(book, scans, notes):
    fat = pd.DataFrame({"fat": range(6)}, index=scans.index)
    path = book(Scans=scans, Fresh=fat, Dry=fat * 3)
    assert "fat" not in read_spectra(path).table
    assert "No sheet of lab values is joined" in notes.text
    for source in (path, scans):
        assert read_spectra(source, references=f"{path}:dry").table["fat"].tolist()[:3] == ["0", "3", "6"]
    with pytest.raises(InputError, match="lab values on the sheets Fresh, Dry"):
        read_spectra(scans, references=path)
    with pytest.raises(InputError, match=r"no sheet named 'Fesh'\. Did you mean 'Fresh'"):
        read_spectra(scans, references=f"{path}:Fesh")


def test_a_joined_cell_keeps_its_place(tmp_path, book, scans):
    lab = pd.DataFrame({"fat": ["12.5 g?", 2, 3, 4, 5, 6]}, index=scans.index[::-1])
    lab.to_csv(tmp_path / "lab.csv")
    assert (
        read_spectra(scans, references=tmp_path / "lab.csv")[3:].place_of(2, "fat").endswith("lab.csv, row 2")
    )
    spectra = read_spectra(book(May=scans[:3], June=scans[3:].iloc[:, 1:], Lab=lab))
    assert spectra.place_of(5, "fat").endswith("sheet 'Lab', row 2")
    assert spectra.place_of(5, "sample_id").endswith("sheet 'June', row 4")
