import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nutrispec
from nutrispec.datasets.rig import simulate_rig, write_rig
from nutrispec.errors import require
from nutrispec.imaging.encoder.frozen import Encoder
from nutrispec.outputs import records
from nutrispec.readers.images.files import Picture
from nutrispec.server import schemas, served
from nutrispec.server.uploads import _plain_name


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
    assert answer["predictions"] == records(meat.model.predict(path))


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
        schemas.Foods.model_validate(answer)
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
