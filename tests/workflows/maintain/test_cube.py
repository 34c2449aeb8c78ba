from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from spectral.io import envi

from nutrispec.errors import InputError
from nutrispec.report.cube import write_map
from nutrispec.workflows import cube as cube_module
from nutrispec.workflows.cube import predict_cube

LINES, SAMPLES = 9, 7
FOOD = np.ones((LINES, SAMPLES), bool)
FOOD[0], FOOD[4, 4] = False, False  # the belt, and a glint


@pytest.fixture
def camera(scans, tmp_path):
    """A line scanner with uneven light. Gives the files, and the food's spectra as a table."""
    table = scans(LINES * SAMPLES, 1)
    reflectance = 10 ** -table.iloc[:, 3:].to_numpy().reshape(LINES, SAMPLES, -1)
    reflectance[0] = 0.05
    light = 55_000 * np.outer(np.linspace(0.7, 1, SAMPLES), np.linspace(1, 0.8, 61))
    dark = np.random.default_rng(0).integers(200, 900, light.shape)
    raw = dark + light * reflectance
    raw[4, 4, 30] = 65535

    def write(name, values, dtype=np.uint16, axis=table.columns[3:]):
        values = np.round(values) if dtype == np.uint16 else values
        metadata = {"wavelength": list(axis), "wavelength units": "nm"}
        envi.save_image(str(tmp_path / name), values.astype(dtype), metadata=metadata, interleave="bil")
        return tmp_path / name

    references = {
        "white": write("white.hdr", np.stack([dark + light] * 3)),
        "dark": write("dark.hdr", dark[None]),
    }
    return write("food.hdr", raw), references, table, write


@pytest.mark.parametrize("signal", ["absorbance", "unknown"])
def test_the_map_equals_the_spectra_and_masks_the_rest(model, camera, signal, monkeypatch):
    monkeypatch.setattr(cube_module, "_BLOCK_CELLS", 2 * SAMPLES * 61)
    path, references, table, _ = camera
    result = predict_cube(replace(model, inputs=replace(model.inputs, signal=signal)), path, **references)
    expected = model.predict(table)
    for name, tolerance in (("fat_pct", 0.01), ("protein_pct_high", 0.1)):  # the camera rounds its counts
        wanted = np.where(FOOD, expected[name].to_numpy().reshape(FOOD.shape), np.nan)
        np.testing.assert_allclose(result.layers[name], wanted, atol=tolerance)
    assert "saturated" in result.reasons[result.verdict[4, 4]]


def test_references_of_the_cubes_own_size_work_pixel_by_pixel(model, camera):
    *_, table, write = camera
    light = np.random.default_rng(0).uniform(1e3, 4e3, (LINES, SAMPLES, 61))
    raw = light * 10 ** -table.iloc[:, 3:].to_numpy().reshape(light.shape)
    result = predict_cube(
        model, write("snap.hdr", raw, np.float32), white=write("flat.hdr", light, np.float32)
    )
    np.testing.assert_allclose(result.layers["fat_pct"].ravel(), model.predict(table).fat_pct, atol=0.01)


def test_wrong_references_are_named(model, camera):
    path, references, _, write = camera
    short = write("short.hdr", np.full((1, SAMPLES, 5), 900), axis=range(900, 905))
    for options, message in [
        ({}, "raw counts"),
        ({"dark": references["dark"]}, "needs `white`"),
        ({"white": references["dark"], "dark": references["white"]}, "swapped"),
        ({"white": short}, "has 5 bands"),
    ]:
        with pytest.raises(InputError, match=message):
            predict_cube(model, path, **options)


def test_the_command_writes_each_kind_of_output(cli, model_file, camera, tmp_path):
    path, references, *_ = camera
    arguments = ("predict", model_file, path, "--white", references["white"], "--dark", references["dark"])
    for name in ("map.hdr", "stack.tif", "pixels.csv", "folder"):
        assert cli(*arguments, "-o", tmp_path / name).exit_code == 0
    image, rows = envi.open(str(tmp_path / "map.hdr")), pd.read_csv(tmp_path / "pixels.csv")
    assert image.metadata["band names"][:3] == ["fat_pct", "fat_pct_low", "fat_pct_high"]
    np.testing.assert_array_equal(image.read_band(0), tifffile.imread(tmp_path / "stack.tif")[0])
    by_place = rows.pivot(index="line", columns="sample", values="fat_pct")
    np.testing.assert_allclose(by_place, image.read_band(0), rtol=1e-6)
    assert rows.fat_pct.isna().equals(~rows.accepted)
    assert (tmp_path / "map.png").is_file() and (tmp_path / "folder" / "map.img").is_file()
    assert "median" in cli(*arguments).stdout


def test_the_command_overwrites_no_part_of_a_cube(cli, model_file, camera, tmp_path):
    path, references, *_ = camera
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for output in ("food.hdr", "food.img", "white.hdr", "white.img"):
        arguments = (path.with_suffix(".img"), "--white", references["white"], "-o", tmp_path / output)
        assert cli("predict", model_file, *arguments).exit_code == 2
    assert before == {file: file.read_bytes() for file in tmp_path.iterdir()}


@pytest.mark.parametrize("name", ["map.hdr", "map.tif"])
def test_a_map_replaces_a_map_but_no_picture_of_the_user(cli, model_file, camera, tmp_path, name):
    path, references, *_ = camera
    arguments = ("predict", model_file, path, "--white", references["white"], "-o", tmp_path / name)
    assert [cli(*arguments).exit_code for _ in range(2)] == [0, 0]
    Image.new("RGB", (2, 2)).save(tmp_path / "map.png")
    assert "map.png is already there" in cli(*arguments).stderr


def test_pixels_say_why_they_are_widened(model, camera, tmp_path):
    path, references, table, _ = camera
    widening = model.trust.widening
    narrowed = replace(widening, highest=(widening.lowest + widening.highest) / 2)
    model = replace(model, trust=replace(model.trust, widening=narrowed))
    result = predict_cube(model, path, **references)
    rows = pd.concat(result.rows(), ignore_index=True)
    alone = pd.concat([model.predict(table[row : row + 1]) for row in range(7, 21)], ignore_index=True)
    assert rows.widened[7:21].tolist() == alone.widened.tolist()
    assert 0 < result.summary().widened[0] == (rows.widened != "").sum() < FOOD.sum()
    write_map(result, tmp_path / "map.tif")
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "map.tif")[-1], result.widened)
