import csv
import json
import re

import pytest

from nutrispec.datasets.tecator import TECATOR_CSV

TABLE = "id;Fat (%);brand;9000;8000;7000\n007;1,5;A;50;40;30\n007;n.d.;B;51;;31\n"
SIGNALS = ("absorbance", "reflectance", "transmittance", "kubelka-munk", "counts")


@pytest.fixture
def table(tmp_path):
    (path := tmp_path / "scans.csv").write_text(TABLE)
    return path


def test_json_is_in_the_unit_and_order_of_the_file(cli, table):
    (summary,) = json.loads(cli("inspect", table, "--format", "json", "--signal", "reflectance%").stdout)
    expected = {
        "n_spectra": 2,
        "n_points": 3,
        "first_x": 9000,
        "last_x": 7000,
        "x_unit": "cm-1",
        "first_y": 50,
        "last_y": 30,
        "signal": "reflectance",
        "percent": True,
        "ids": ["007"],
        "reference_columns": ["Fat (%)"],
        "missing_references": {"Fat (%)": 1},
        "problems": [f"{table}, row 3: column '8000' is empty"],
    }
    assert {key: summary[key] for key in expected} == expected


def test_a_folder_is_shown_for_people(cli, table):
    (table.parent / "lab.csv").write_text("id,fat\n007,1\n")
    result = cli("inspect", table.parent)
    assert "3 points, 9000 to 7000 cm-1" in result.stdout
    assert "Fat (%) (1 missing)" in result.stdout
    assert "lab.csv holds no spectra" in result.stderr


def test_a_model_is_shown_with_its_targets(cli, tmp_path):
    cli("train", TECATOR_CSV, "--method", "pls", "--target", "fat_pct", "-o", model := tmp_path / "fat.model")
    assert re.search(r"targets\n +name +fat_pct\n", cli("inspect", model).stdout)
    assert json.loads(cli("inspect", model, "--format", "json").stdout)[0]["n_points"] == 100


def test_the_scio_export_trains_in_its_21_products(cli, shared_data, tmp_path):
    export = shared_data / "formats/scio/SCIO_scans_from_tech_support.csv"
    assert (
        "145 rows in 21 groups" in cli("train", export, "--method", "pls", "-o", tmp_path / "a.model").stderr
    )


def test_a_missing_file_is_one_message(cli, tmp_path):
    result = cli("inspect", tmp_path / "absent.csv")
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert "absent.csv" in result.stderr


def test_files_from_real_instruments(cli, shared_data):
    folder = shared_data / "formats"
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        result = cli("inspect", folder / row["file"], "--format", "json")
        if row["x_unit"] == "min":
            assert (result.exit_code, "not a spectrum" in result.stderr) == (2, True)
            continue
        (summary,) = json.loads(result.stdout)
        keys = ["n_spectra", "n_points", "first_y", "last_y"]
        keys += [] if row["file"].endswith(".tif") else ["first_x", "last_x"]  # its tags were removed
        assert [summary[key] for key in keys] == pytest.approx([float(row[key]) for key in keys]), row["file"]
        said = "" if "README" in row["y_kind"] else row["y_kind"].split()[0].lower()
        assert (summary["x_unit"], summary["signal"]) == (
            row["x_unit"],
            said if said in SIGNALS else "unknown",
        )
