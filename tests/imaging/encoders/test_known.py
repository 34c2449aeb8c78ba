"""A known weight from the manifest to the prediction, on simulated plates with an untrained encoder."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import nutrispec
from nutrispec.cli import app
from nutrispec.errors import InputError
from nutrispec.trust.verdict import Verdict

KCAL_PER_GRAM = {"tomato": 0.5, "cheese": 3.0}
COLOURS = {"tomato": (200, 40, 30), "cheese": (230, 200, 60)}


def write_plates(folder, count, seed):
    """Squares of food, whose depth no photo shows."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(count):
        food = list(COLOURS)[number % 2]
        side = random.integers(14, 28)
        pixels = np.full((32, 32, 3), 120.0)
        pixels[2 : 2 + side, 2 : 2 + side] = COLOURS[food]
        Image.fromarray((pixels + random.normal(0, 3, pixels.shape)).astype(np.uint8)).save(
            folder / f"{number}.png"
        )
        grams = round(side**2 / 2 * random.uniform(0.7, 1.3), 1)
        kcal = grams * KCAL_PER_GRAM[food] * random.normal(1, 0.02)
        rows.append((f"{number}.png", f"plate{number}", grams, kcal, f"{food}: {grams}"))
    table = pd.DataFrame(rows, columns=["rgb", "group", "mass_g", "energy_kcal", "ingredients"])
    table.to_csv(folder / "manifest.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def plates(tmp_path_factory):
    return write_plates(tmp_path_factory.mktemp("plates"), 60, 0)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return write_plates(tmp_path_factory.mktemp("new"), 20, 1)


@pytest.fixture(scope="module")
def model_file(plates, siglip, encoder_cache):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NUTRISPEC_CACHE", str(encoder_cache))
        options = {"encoder": str(siglip[0]), "regions": True}
        nutrispec.train(plates, known="Mass_G", options=options).save(path := plates.parent / "weighed.nsm")
    return path


@pytest.fixture
def model(model_file):
    return nutrispec.load(model_file)


def manifest(folder):
    return pd.read_csv(folder / "manifest.csv")


def changed(folder, name, **columns):
    manifest(folder).assign(**columns).to_csv(folder / name, index=False)
    return folder / name


def test_the_weight_tells_what_no_photo_can(model, new):
    assert model.panel.names == ["energy_kcal"]
    assert model.summary()["known"] == "mass_g"
    table = model.predict(new)
    assert table.accepted.mean() >= 0.8
    assert (table.energy_kcal / manifest(new).energy_kcal - 1).abs().mean() < 0.06
    assert nutrispec.validate(model, new).scores.target.tolist() == ["energy_kcal"]


def test_loose_photos_take_one_value_each(model, model_file, new):
    photos = [new / "0.png", new / "1.png"]
    grams = manifest(new).mass_g[:2]
    expected = model.predict(new, show_rejected=True).energy_kcal[:2].tolist()
    assert model.predict(photos, known=grams, show_rejected=True).energy_kcal.tolist() == pytest.approx(
        expected
    )
    renamed = changed(new, "renamed.csv", scale=manifest(new).mass_g, mass_g=1)
    assert model.predict(renamed, known="scale", show_rejected=True).energy_kcal[0] == pytest.approx(
        expected[0]
    )
    arguments = [
        "predict",
        model_file,
        photos[1],
        "--known",
        grams[1],
        "--show-rejected",
        "-o",
        new / "out.csv",
    ]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    assert pd.read_csv(new / "out.csv").energy_kcal[0] == pytest.approx(expected[1], rel=1e-3)
    for known, message in (
        (None, "needs mass_g"),
        (200, "one value for each"),
        (["2 kg", 1], "plain number"),
    ):
        with pytest.raises(InputError, match=message):
            model.predict(photos, known=known)


def test_missing_and_absurd_values_are_refused_by_the_model_and_its_export(model, new, tmp_path):
    grams = manifest(new).mass_g[1]
    values = np.float32([grams, np.nan, 0, -5, grams / 1000, grams * 10])
    table = model.predict([new / "1.png"] * 6, known=values)
    assert table.energy_kcal.notna().tolist() == [True] + [False] * 5
    assert "has no mass_g" in table.reason[1]
    assert "not a number above 0" in table.reason[2]
    assert table.reason[4:].str.contains("does not fit the photo").all()

    nutrispec.export(model, tmp_path / "m.onnx")
    feed = {"pixels": nutrispec.read(new / "1.png").pixels(32).repeat(6, axis=0), "known": values}
    value, verdict = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(["value", "verdict"], feed)
    assert value[0, 0] == pytest.approx(table.energy_kcal[0], rel=0.01)
    assert verdict.tolist() == [Verdict.ACCEPTED, *[Verdict.UNREADABLE] * 3, *[Verdict.KNOWN] * 2]


def test_evaluation_leaves_out_rows_without_a_weight(plates, tiny):
    gaps = changed(plates, "gaps.csv", mass_g=manifest(plates).mass_g.mask(np.arange(60) < 2))
    result = nutrispec.evaluate(
        gaps, method="encoder", known="mass_g", folds=2, options={"encoder": str(tiny)}
    )
    assert len(result.predictions) == 58
    assert result.scores.mae[0] < 0.1 * manifest(plates).energy_kcal.mean()


@pytest.mark.parametrize(
    ("columns", "choices", "message"),
    [
        ({}, {"method": "cnn"}, "Method 'cnn' cannot use"),
        ({}, {"targets": ["mass_g"]}, "cannot also be a target"),
        ({}, {"known": "weight"}, "has no column 'weight'"),
        ({"mass_g": 100}, {}, "numbers above 0 that vary"),
        ({"mass_g": np.arange(60)}, {}, "row 2: its mass_g is '0'"),
        ({"food": ["a", "b"] * 30}, {"label": "food"}, "quantities, and there are none"),
    ],
)
def test_training_refuses_what_cannot_work(plates, columns, choices, message):
    with pytest.raises(InputError, match=message):
        nutrispec.train(changed(plates, "wrong.csv", **columns), **{"known": "mass_g"} | choices)


def test_spectra_and_plain_models_take_no_known_value(plates, tiny):
    scans = pd.DataFrame(np.random.default_rng(0).random((20, 30)), columns=range(900, 930))
    with pytest.raises(InputError, match="is for photos"):
        nutrispec.train(scans.assign(fat=range(20), mass_g=range(1, 21)), known="mass_g")
    with pytest.raises(InputError, match="trained without"):
        nutrispec.train(plates, options={"encoder": str(tiny)}).predict(plates / "0.png", known=100)
