import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nutrispec.outputs import records
from nutrispec.server import schemas
from nutrispec.server.served import load_served
from nutrispec.wording import speaking


def post(client, body, **query):
    """Python's own JSON, which may hold NaN."""
    headers = {"Content-Type": "application/json"}
    return client.post("/predict", content=json.dumps(body), params=query, headers=headers)


@pytest.mark.parametrize("show_rejected", [False, True])
def test_json_gives_the_rows_of_predict(client, meat, show_rejected):
    scans = meat.examples
    body = {"axis": scans.axis.tolist(), "values": scans.values.tolist(), "ids": scans.ids.tolist()}
    answer = post(client, body, show_rejected=show_rejected).json()
    with speaking("service"):
        expected = meat.model.predict(replace(scans, signal="unknown"), show_rejected=show_rejected)
    assert answer["predictions"] == [pytest.approx(row) for row in records(expected)]
    assert not answer["predictions"][-1]["accepted"]
    assert (answer["predictions"][-1]["fat_pct"] is None) != show_rejected
    assert answer["identity"] == meat.model.identity
    schemas.Predictions.model_validate(answer)


def test_other_units_give_the_same_answer_and_a_note_that_is_not_logged(client, scan, caplog):
    caplog.set_level(logging.INFO)
    wavenumbers, percent = 1e7 / np.array(scan["axis"]), 100 * 10 ** -np.array(scan["values"])
    body = {"axis": wavenumbers.tolist(), "values": percent.tolist(), "signal": "reflectance%"}
    answer = post(client, body | {"x_unit": "cm-1"}, spectra=True).json()
    assert answer["predictions"][0] == pytest.approx(post(client, scan).json()["predictions"][0])
    assert answer["spectra"][0] == pytest.approx(scan["values"])
    assert answer["notes"][0] == "The request: converted from reflectance to absorbance."
    assert "converted" not in caplog.text


@pytest.mark.parametrize("hole", [None, float("nan"), float("inf")])
def test_a_scan_with_a_hole_is_rejected_and_its_neighbour_is_not(client, scan, hole):
    answer = post(
        client, scan | {"values": [[hole, *scan["values"][1:]], scan["values"]]}, spectra=True
    ).json()
    assert [(row["accepted"], row["fat_pct"] is None) for row in answer["predictions"]] == [
        (False, True),
        (True, False),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"values": [1.0] * 99}, "99 values, but the axis has 100"),
        ({"values": ["2.5"] * 100}, "values.0.0: Input should be a valid number"),
        ({"values": []}, "at least 1 item"),
        ({"axis": None}, "axis"),
        ({"axis": [900.0] * 100}, "more than once"),
        ({"axis": list(range(1200, 1300))}, "850-1048 nm is needed"),
        ({"axis": [float("nan")] * 100}, "axis runs from nan"),
        ({"ids": ["a", "b"]}, "2 ids for 1 spectra"),
        ({"ids": ["\ud800"]}, "the ids field, at ids.0"),
        ({"signal": "loudness"}, "Unknown signal kind"),
        ({"signal": "\ud800"}, "signal"),
        ({"path": "scans.csv"}, "the path field: Extra inputs"),
    ],
)
def test_bad_json_gets_422_and_the_cause(client, scan, change, cause):
    response = post(client, scan | change)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert "body." not in response.text and "--" not in response.text


def test_a_body_that_is_not_json_is_told_so(client, scan):
    broken = client.post("/predict", content="{", headers={"Content-Type": "application/json"})
    assert (broken.status_code, "JSON" in broken.json()["detail"]) == (422, True)
    untyped = client.post("/predict", content=json.dumps(scan), headers={"Content-Type": "text/plain"})
    assert (untyped.status_code, "application/json" in untyped.json()["detail"]) == (415, True)


_ANY = st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists, max_leaves=6)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(change=st.dictionaries(st.sampled_from(list(schemas.ScanRequest.model_fields)), _ANY, max_size=2))
def test_no_json_causes_a_server_error(client, scan, change):
    assert post(client, scan | change, spectra=True).status_code in (200, 422)


def test_models_are_described_and_chosen_by_name(serve, meat, scan):
    client = serve([meat, replace(meat, name="second")], photo=False)
    catalogue = client.get("/models").json()
    assert ([model["name"] for model in catalogue["models"]], catalogue["photo"]) == (
        ["meat", "second"],
        False,
    )
    details = client.get("/models/second").json()
    assert (details["axis"], np.shape(details["envelope"])) == (scan["axis"], (3, 100))
    assert post(client, details["examples"][1], model="second").json()["model"] == "second"
    assert "meat, second" in post(client, scan).json()["detail"]
    assert post(client, scan, model="third").status_code == client.get("/models/third").status_code == 404
    assert client.post("/photo", files={"files": b"x"}).status_code == 404


def test_openapi_describes_every_route_and_no_viewer_uses_a_cdn(client):
    paths = client.get("/openapi.json").json()["paths"]
    assert set(paths) == {
        "/predict",
        "/predict/files",
        "/photo",
        "/models",
        "/models/{name}",
        "/health",
        "/meal",
        "/foods",
    }
    assert client.get("/docs").status_code == client.get("/redoc").status_code == 404


def test_concurrent_clients_each_get_their_own_answer_and_notes(client, scan):
    def ask(number):
        noted = {"signal": "reflectance"} if number % 2 else {}
        count = 1 + number % 3  # one scan is answered at once, and more in a thread
        answer = post(
            client, scan | noted | {"values": [scan["values"]] * count, "ids": [str(number)] * count}
        ).json()
        return answer["predictions"][0]["id"], bool(answer["notes"])

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, range(64))) == [(str(number), number % 2) for number in range(64)]


def test_files_of_one_name_are_told_apart_by_their_folders(meat, tmp_path):
    paths = [tmp_path / name for name in ("pork/model.nsm", "beef/model.nsm", "milk.nsm")]
    for path in paths:
        meat.model.save(path)
    assert [one.name for one in load_served(paths)] == ["pork-model", "beef-model", "milk"]


def test_the_command_serves_the_demo_model_on_loopback(cli):
    command = [sys.executable, "-m", "nutrispec", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            url = next(word for word in line.split() if word.startswith("http://127.0.0.1:"))
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/health").json()["status"] == "ok"
                examples = client.get("/models/demo").json()["examples"]
                assert any(post(client, example).json()["predictions"][0]["accepted"] for example in examples)
            taken = cli("serve", "--port", url.rpartition(":")[2])
            assert (taken.exit_code, "Cannot listen" in taken.stderr) == (2, True)
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()
