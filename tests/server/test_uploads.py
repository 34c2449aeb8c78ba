import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.errors import InputError, require
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.outputs import records
from nutrispec.readers.images.files import Picture
from nutrispec.server import meal_schemas, served
from nutrispec.server.uploads import _plain_name
from nutrispec.wording import speaking


def upload(client, *files, path="/predict/files", **data):
    return client.post(path, files=[("files", file) for file in files], data=data)


def two_columns(scan):
    return "\n".join(["nm,absorbance", *map("{},{}".format, scan["axis"], scan["values"])]).encode()


def envi_header(scan, more=""):
    wavelengths = ", ".join(map(str, scan["axis"]))
    shape = "samples = 1\nlines = 1\nbands = 100\ndata type = 5\ninterleave = bip\nbyte order = 0"
    return f"ENVI\n{shape}\nwavelength = {{{wavelengths}}}\n{more}\n".encode()


def test_a_table_gives_the_rows_of_predict(client, meat, scans_csv, tmp_path):
    (path := tmp_path / "scans.csv").write_bytes(scans_csv)
    answer = upload(client, ("scans.csv", scans_csv)).json()
    with speaking("service"):
        assert answer["predictions"] == records(meat.model.predict(path))
    assert "in the signal field" in answer["predictions"][-1]["reason"]


def test_the_csv_is_the_file_that_the_command_writes(client, cli, meat, scans_csv, tmp_path):
    (path := tmp_path / "scans.csv").write_bytes(scans_csv.replace(b"faulty", b"=faulty"))
    meat.model.save(tmp_path / "meat.nsm")
    cli("predict", tmp_path / "meat.nsm", path, "-o", tmp_path / "out.csv")
    file = ("scans.csv", path.read_bytes())
    plain = upload(client, file, path="/predict/files?format=csv")
    assert plain.headers["content-type"].startswith("text/csv")
    assert plain.content == (tmp_path / "out.csv").read_bytes()
    assert upload(client, file, path="/predict/files?format=both").json()["csv"] == plain.text


def test_wavelengths_are_typed_and_never_name_a_file(client, scan, tmp_path):
    file = ("bare.csv", "\n".join([",".join(map(str, scan["values"]))] * 2).encode())
    assert "the wavelengths field" in upload(client, file).json()["detail"]
    assert upload(client, file, wavelengths="850:1048").json()["predictions"][0]["accepted"]
    np.savetxt(path := tmp_path / "axis.txt", scan["axis"])
    assert "as in 850:1048" in upload(client, file, wavelengths=str(path)).json()["detail"]


def test_a_known_quantity_comes_in_a_field(serve, meat, scans_csv, tmp_path):
    client = serve([meat])
    assert "trained without the known field" in upload(client, ("a.csv", scans_csv), known=200).text
    rig = simulate_rig(objects=3, views=1, size=32)
    rig = replace(rig, table=rig.table.assign(grams=np.arange(100, 100 + len(rig)).astype(str)))
    options = {"encoder": str(Path(__file__).parents[1] / "saved" / "frozen-encoder" / "tiny")}
    model = nutrispec.train(rig, known="grams", targets="energy_kcal", bands=(), options=options)
    Image.fromarray(np.uint8(255 * rig.pixels(32)[0, :3].transpose(1, 2, 0))).save(path := tmp_path / "a.png")
    client = serve([served.Served("weighed", model)])
    photo = ("a.png", path.read_bytes())
    assert client.get("/models/weighed").json()["known"] == "grams"
    refused = upload(client, photo)
    assert refused.status_code == 422
    assert "needs grams for each photo. Give one number a photo in the known field." in refused.text
    answer = upload(client, photo, photo, known=[100, 9000])
    assert answer.status_code == 200, answer.text
    rows = answer.json()["predictions"]
    expected = records(model.predict([path, path], known=[100, 9000]))
    assert [row["uncertainty"] for row in rows] == pytest.approx(
        [row["uncertainty"] for row in expected], rel=0.01
    )
    assert "does not fit the photo" in rows[1]["reason"]


def test_each_photo_gets_its_own_weight_and_food(client, jpeg, sees_banana):
    def ask(**data):
        return upload(client, ("a.jpg", jpeg), ("b.jpg", b"broken"), ("c.jpg", jpeg), path="/photo", **data)

    first, _, last = ask(grams=["100", "1", "250,5"], food=["", "", "apple"]).json()["predictions"]
    assert [(row["food"], row["grams"]) for row in (first, last)] == [("banana", 100), ("apple", 250.5)]
    assert [row["grams"] for row in ask(grams=["", "", "50"]).json()["predictions"]] == [None, None, 50]
    assert [row["grams"] for row in ask(grams="80").json()["predictions"]] == [80] * 3
    assert "2 values in the grams field for 3 files" in ask(grams=["1", "2"]).json()["detail"]
    assert "2 values in the food field for 3 files" in ask(food=["apple", "pear"]).json()["detail"]


@pytest.mark.parametrize(
    ("query", "data", "field"),
    [
        ("", {"signal": ["reflectance", "absorbance"]}, "signal"),
        ("", {"x_unit": ["um", "nm"]}, "x unit"),
        ("", {"wavelengths": ["1:2", "850:1048"]}, "wavelengths"),
        ("?model=other&model=meat", {}, "model"),
        ("?show_rejected=false&show_rejected=true", {}, "show rejected"),
    ],
)
def test_no_repeated_field_is_settled_by_its_last_value(client, scans_csv, query, data, field):
    files = [("a.csv", scans_csv), ("b.csv", scans_csv)]
    response = upload(client, *files, path=f"/predict/files{query}", **data)
    assert response.status_code == 422
    assert f"several values in the {field} field" in response.json()["detail"]


def test_a_field_may_repeat_one_value(client, scans_csv):
    assert upload(client, ("a.csv", scans_csv), signal=["absorbance"] * 2).status_code == 200


def test_another_model_is_suggested_only_if_it_fits(serve, meat, blends, mixtures, scans_csv):
    client = serve([meat, blends])

    def ask(model, content):
        return upload(client, ("scans.csv", content), path=f"/predict/files?model={model}").json()

    assert ask("meat", mixtures(10, 1).to_csv(index=False).encode())["suggested_model"] == "blends"
    assert "suggested_model" not in ask("meat", scans_csv)
    assert "suggested_model" not in ask("meat", b"id,1500,1502\na,1,2\n")


def test_a_model_that_rejects_the_scans_suggests_one_that_accepts_them(serve, blends, mixtures):
    table = mixtures()
    table.iloc[:, 4:] = table.iloc[:, :3:-1].to_numpy()
    mirrored = served.Served("mirrored", nutrispec.train(table, method="pls", signal="absorbance"))
    file = ("scans.csv", mixtures(10, 1).to_csv(index=False).encode())
    answer = upload(serve([mirrored, blends]), file, path="/predict/files?model=mirrored").json()
    assert (answer["model"], answer["suggested_model"]) == ("mirrored", "blends")


def test_every_answer_is_logged_or_is_not_given(serve, meat, scan, tmp_path):
    client = serve([meat], log=(log := tmp_path / "log.csv"))
    first = client.post("/predict", json=scan).json()["predictions"][0]
    upload(client, ("good.csv", two_columns(scan)), ("empty.csv", b""), path="/predict/files?format=both")
    rows = pd.read_csv(log, dtype={"model": str})
    assert (rows.id.tolist(), set(rows.model)) == (["1", "good", "empty"], {meat.model.identity})
    assert rows.fat_pct[0] == pytest.approx(first["fat_pct"])
    assert rows.reason[2].startswith("empty.csv is empty")

    log.write_text("something,else\n")
    response = client.post("/predict", json=scan)
    assert (response.status_code, str(tmp_path) in response.text) == (503, False)
    with pytest.raises(InputError, match="not a log"):
        serve([meat], log=log)


def test_files_keep_their_order_and_a_bad_one_spoils_only_its_row(client, scan):
    good, elsewhere = two_columns(scan), two_columns(scan | {"axis": range(1500, 1600)})
    files = [("b.csv", good), ("empty.csv", b""), ("b.csv", good), ("far.csv", elsewhere)]
    answer = client.post("/predict/files?spectra=true", files=[("files", file) for file in files]).json()
    rows = answer["predictions"]
    assert [row["id"] for row in rows] == ["b", "empty", "b (2)", "far"]
    assert [row["accepted"] for row in rows] == [bool(seen) for seen in answer["spectra"]] == [1, 0, 1, 0]
    assert rows[1]["reason"].startswith("empty.csv is empty")


def test_an_envi_header_is_read_with_its_uploaded_data(client, scan):
    answer = upload(client, ("cube.raw", np.array(scan["values"]).tobytes()), ("cube.hdr", envi_header(scan)))
    assert [row["accepted"] for row in answer.json()["predictions"]] == [True]


@pytest.mark.parametrize("name", ["scan.csv", "scan.spc", "scan.xlsx", "scan.mat", "scan.jpg", "scan.hdr"])
def test_a_damaged_file_gets_422_with_its_name_and_no_path(client, name, tmp_path):
    response = upload(client, (name, bytes(range(200))))
    assert response.status_code == 422
    assert name in response.json()["detail"]
    assert str(tmp_path) not in response.text


def test_too_many_spectra_are_refused(client, scans_csv, monkeypatch):
    monkeypatch.setattr(served, "MAX_ROWS", 3)
    assert "over 3 spectra" in upload(client, ("scans.csv", scans_csv)).json()["detail"]


def test_no_request_makes_the_server_read_or_write_a_path(client, scan, jpeg, sees_banana, tmp_path):
    (photo := tmp_path / "private.jpg").write_bytes(jpeg)
    (data := tmp_path / "private.raw").write_bytes(np.array(scan["values"]).tobytes())
    (table := tmp_path / "private.csv").write_bytes(two_columns(scan))
    before = {path: path.read_bytes() for path in (photo, data, table)}
    header, manifest = envi_header(scan, f"data file = {data}"), f"id,rgb\n1,{photo}\n".encode()
    files = [(str(table), b""), ("../../private.csv", b""), ("manifest.csv", manifest)]
    files += [(name, header) for name in (str(data.with_suffix(".hdr")), "../../private.hdr")]
    for path in ("/predict/files", "/photo"):
        assert {upload(client, file, path=path).status_code for file in files} == {422}
        assert client.post(path, data={"files": str(table)}).status_code == 422
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert not sees_banana.entered.is_set()


@given(st.text(max_size=300) | st.text("./\\: \0a", max_size=9))
def test_any_name_becomes_one_plain_file_name(name):
    plain = _plain_name(name)
    assert plain.strip(".") and plain.isprintable() and len(plain.encode()) < 240
    assert not {"/", "\\"} & set(plain)


def test_a_photo_is_named_weighed_and_corrected(client, jpeg, sees_banana):
    def row(**data):
        answer = upload(client, ("blob", jpeg), path="/photo", **data).json()
        meal_schemas.Plates.model_validate(answer)
        assert "intervals" in answer["notes"][0]
        return answer["predictions"][0]

    assert (row()["food"], row()["accepted"]) == ("banana", True)
    assert row(grams=250)["energy_kcal"] == pytest.approx(2.5 * row()["energy_kcal"], abs=0.05)
    assert row(food="apple")["food"] == "apple"
    for wrong in ({"grams": "-1"}, {"grams": "nan"}, {"grams": "1e9"}, {"food": "qqqq"}):
        assert upload(client, ("a.jpg", jpeg), path="/photo", **wrong).status_code == 422


def test_nothing_uploaded_is_kept(client, jpeg, scans_csv, sees_banana, tmp_path):
    gc.collect()
    decoded = Picture._kept
    assert upload(client, ("lunch.jpg", jpeg), path="/photo").status_code == 200
    assert upload(client, ("scans.csv", scans_csv)).status_code == 200
    assert upload(client, ("scans.csv", scans_csv[:30])).status_code == 422
    assert Picture._kept == decoded
    assert not list((tmp_path / "server").iterdir())


def test_a_request_adds_to_no_cache(client, scan, scans_csv):
    caches = [item for item in gc.get_objects() if type(item) is type(cache(len))]
    own = [item for item in caches if item.__module__.startswith("nutrispec")]

    def sizes_after(word):
        one_scan = two_columns(scan).replace(b"absorbance", f"{word} absorbance".encode())
        table = scans_csv.replace(b"id,", f"{word},".encode(), 1)
        assert upload(client, (f"{word}.csv", one_scan), ("table.csv", table)).status_code == 200
        assert client.get("/foods", params={"q": f"{word} pie"}).status_code == 200
        assert (
            client.post("/meal", json={"items": [{"food": word, "amount": f"2 {word}"}]}).status_code == 200
        )
        return {item.__qualname__: item.cache_info().currsize for item in own}

    assert own
    assert sizes_after("first") == sizes_after("second")


def test_scans_are_answered_while_photos_queue(client, scan, scans_csv, jpeg, sees_banana):
    sees_banana.clear()
    with ThreadPoolExecutor(6) as pool:
        photos = [pool.submit(upload, client, ("a.jpg", jpeg), path="/photo") for _ in range(6)]
        assert sees_banana.entered.wait(60)
        assert client.post("/predict", json=scan).status_code == 200
        assert upload(client, ("scans.csv", scans_csv)).status_code == 200
        assert not any(photo.done() for photo in photos)
        sees_banana.set()
    assert {photo.result().status_code for photo in photos} == {200}


def test_without_an_encoder_photos_say_why_and_scans_go_on(client, scan, jpeg, monkeypatch):
    monkeypatch.setattr(Encoder, "_converted", lambda self, path: require("an_absent_module", "deep"))
    response = upload(client, ("a.jpg", jpeg), path="/photo")
    assert (response.status_code, "pip install" in response.json()["detail"]) == (503, True)
    assert upload(client, ("a.jpg", jpeg), path="/photo", food="apple").status_code == 200
    assert client.post("/predict", json=scan).status_code == 200


def test_an_image_model_takes_a_photo_with_its_band_files(serve, scan, tmp_path):
    pytest.importorskip("torch")
    manifest = write_rig(replace(simulate_rig(objects=2, views=1, size=32), bands=(910.0,)), tmp_path / "rig")
    options = {"epochs": 1, "size": 32, "members": 2, "depths": (4,), "hidden": 8}
    model = nutrispec.train(manifest, method="cnn", options=options)
    client = serve([served.Served("rig", model)])
    expected = records(model.predict(manifest, show_rejected=True))[0]
    rgb, band = (
        (manifest.parent / kind / f"{expected['id']}.png").read_bytes() for kind in ("rgb", "band_910")
    )

    files = [("files", ("band_910.png", band)), ("files", ("=plate, 1.png", rgb))]
    (row,) = client.post("/predict/files?show_rejected=true", files=files).json()["predictions"]
    assert row["id"] == "=plate, 1.png"
    for name in (*model.panel.names, "confidence"):
        assert row[name] == pytest.approx(expected[name], rel=1e-4)
    assert "no band at 910 nm" in upload(client, ("plate.png", rgb)).json()["detail"]
    assert "one RGB photo" in upload(client, ("band_910.png", band)).json()["detail"]
    assert upload(client, ("manifest.csv", manifest.read_bytes())).status_code == 422
    assert "takes images" in client.post("/predict", json=scan).json()["detail"]
