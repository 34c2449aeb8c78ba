import openpyxl
import pytest

from nutrispec.errors import InputError
from nutrispec.readers.tables.plain import read_table

CLEAN = "id,food,Fat (%)\n007,Crème,12.5\n008,oat,<0.1\n009,,3\n"
EXPECTED = {"id": ["007", "008", "009"], "food": ["Crème", "oat", ""], "Fat (%)": ["12.5", "<0.1", "3"]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN.encode(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "Windows, decimal commas": GERMAN.encode("cp1252"),
    "separator line": f"sep=;\n{GERMAN}".encode(),
    "quoted decimal commas": CLEAN.replace("12.5", '"12,5"').encode(),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "accents apart": CLEAN.replace("è", "e\u0300").encode(),
    "padded": CLEAN.replace(",", " ,\xa0").encode(),
    "titles": f"Fat, by Soxhlet\nExported,2024-01-05\nName:,Lab 3,\n,,\n{CLEAN}".encode(),
    "empty rows and columns": (CLEAN.replace("\n", ",,\n\n") + ",,,,\n").encode(),
    "a row of units": CLEAN.replace(" (%)", "\n,,%").encode(),
    "the header again": CLEAN.replace("009", "ID, Food, Fat (%),\n009").encode(),
    "a comment as the header": f"# by Soxhlet\n# {CLEAN}".encode(),
    "totals": f"{CLEAN}Mean,,7.75\nSD,,1\n".encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "lab.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path)

    return read


@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it(read, way):
    assert read(SAVED[way]).to_dict("list") == EXPECTED


def test_the_index_holds_the_row_numbers_of_the_file(read):
    table = read('Title\n\nid,note\na,"two\nlines"\n\nb,5" pie\n')
    assert table["note"].to_dict() == {4: "two\nlines", 6: '5" pie'}


def test_cells_that_spell_a_heading_are_no_second_header(read):
    assert len(read("name,group,split,x,y\na,split,sample_id,1,2\nb,name,c,1,2\n")) == 2


def test_one_column_of_names_with_spaces(read):
    assert read("rgb\nmy photo 1.jpg\nmy photo 2.jpg\n")["rgb"].tolist() == [
        "my photo 1.jpg",
        "my photo 2.jpg",
    ]


def test_semicolons_within_cells_do_not_separate(read):
    assert read("id,tags\na,x;y\nb,x;z\n")["tags"].tolist() == ["x;y", "x;z"]


def test_a_copied_column_is_left_out_and_repeated_remarks_stay_apart(read):
    table = read(",fat,SD,Fat,ash,SD\na,1,0.1,1.0,2,0.2\n")
    assert list(table) == ["column 1", "fat", "SD", "ash", "SD (2)"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,kJ\na,"1,234"\nb,987.5\n', "1234"),
        ("id;kJ\na;1.234,5\nb;987\n", "1234.5"),
        ("id;kJ\na;1,234\n", "1.234"),
    ],
)
def test_thousands(read, text, expected):
    assert read(text)["kJ"].iloc[0] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;kJ\na;1.234\nb;987,5\n", "'1.234', the mark could"),
        ("id;fat;Energy (kJ)\na;1,5;1.234\nb;2,5;987\n", "'1.234', the mark could"),
        ("id\tkJ\na\t1,234\nb\t987\n", "'1,234', the mark could"),
        ("id,fat\na,1\nb,2,5\nc,3\nd,4\n", "row 3 has 3 cells"),
        ("id,fat\na,1,5\nb,2,5\nc,3,5\n", "row 2 has 3 cells"),
        ("\n\n", "is empty"),
        ("id,fat,Fat\na,1,2\n", r"two columns 'fat' \(columns 2 and 3\)"),
        ("id,fat,fat.1\na,1,2\n", "'1' under 'fat' and '2' under 'fat.1'"),
        ("rgb,label,label\na.png,rice,oat\n", "two columns 'label'"),
        ("id,fat,ash\na,1,2\n\nid,ash,fat\nb,2,1\n", "row 4 is a second header"),
        ("id,fat\na,1\nID,protein\nb,2\n", "row 3 is a second header"),
        ("%PDF-1.7\n", "a PDF document"),
    ],
)
def test_what_is_in_doubt_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot read .*absent.csv"):
        read_table(tmp_path / "absent.csv")


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes"
    sheet = book.create_sheet("Lab")
    for row in [[], [None, "id", "Fat", "n"], [None, "007", 0.225, 3], [None, None, 0.07, 4.5]]:
        sheet.append(row)
    sheet.merge_cells("B3:B4")
    sheet["C3"].number_format, sheet["C4"].number_format, sheet["D3"].number_format = "0.0%", "0%", '0"%"'
    book.save(tmp_path / "lab.xlsx")
    table = read_table(tmp_path / "lab.xlsx")
    assert table.to_dict("list") == {"id": ["007", "007"], "Fat": ["22.5%", "7%"], "n": ["3", "4.5"]}
    assert list(table.index) == [3, 4]


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_laid_out(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "id", 1
    book.save(tmp_path / "lab.xlsx")
    with pytest.raises(InputError, match="1,048,576 rows and 16,384 columns"):
        read_table(tmp_path / "lab.xlsx")


def test_lists_inside_cells_do_not_decide_the_separator(tmp_path):
    rows = [f"{row},{'; '.join(['rice'] * (4 + row))}" for row in range(6)]
    (path := tmp_path / "plates.csv").write_text("\n".join(["id,ingredients", *rows]))
    assert read_table(path).id.tolist() == list("012345")
