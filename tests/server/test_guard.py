"""Every request here goes to the test's own server on 127.0.0.1, whatever its headers say."""

import http.client
import json
import socket
import threading

import pytest

from nutrispec.errors import InputError
from nutrispec.limits import MAX_UPLOAD_BYTES
from nutrispec.server import stalls
from nutrispec.server.guard import Access
from nutrispec.server.responses import MAX_JSON_BYTES

TOKEN = "a-token-for-tests"


def test_only_loopback_names_are_answered_by_default(client):
    def status(host):
        return client.get("/models", headers={"Host": host}).status_code

    assert {status(host) for host in ("localhost:8000", "LOCALHOST", "127.0.0.1", "[::1]:8000")} == {200}
    others = ("other.example", "localhost.other.example", "127.0.0.1.example", "a@localhost", "192.0.2.1", "")
    assert {status(host) for host in others} == {400}


def test_only_the_servers_own_page_and_named_sites_may_call(serve, meat, scan):
    client = serve([meat], origins=("https://app.example",))

    def call(origin):
        return client.post("/predict", json=scan, headers={"Origin": origin})

    assert call(str(client.base_url).rstrip("/")).status_code == 200
    assert call("https://app.example").headers["access-control-allow-origin"] == "https://app.example"
    for origin in ("https://other.example", "null", "http://127.0.0.1:1", "https://app.example.example"):
        assert call(origin).status_code == 403
        assert "access-control-allow-origin" not in call(origin).headers


def test_a_token_guards_all_but_the_page_and_the_health_check(serve, meat, scan):
    client = serve([meat], host="0.0.0.0", token=TOKEN, names=("lab.example",))
    for given in (b"", b"Bearer wrong", b"Basic " + TOKEN.encode(), "Bearer é".encode()):
        for method, path in [
            ("GET", "/models"),
            ("GET", "/models/meat"),
            ("POST", "/predict"),
            ("POST", "/photo"),
            ("POST", "/meal"),
            ("GET", "/foods"),
        ]:
            assert client.request(method, path, headers={"Authorization": given}).status_code == 401
    assert {client.get(path).status_code for path in ("/", "/page/meal/view.js", "/health")} == {200}
    assert "HTTPBearer" in client.get("/openapi.json").json()["components"]["securitySchemes"]
    for host, status in {"192.0.2.1:8000": 200, "lab.example": 200, "other.example": 400}.items():
        headers = {"Authorization": f"Bearer {TOKEN}", "Host": host}
        assert client.post("/predict", json=scan, headers=headers).status_code == status


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"host": "0.0.0.0"}, "needs a token"),
        ({"host": ""}, "needs a token"),
        ({"host": "::"}, "needs a token"),
        ({"names": ("lab.example",)}, "needs a token"),
        ({"host": "0.0.0.0", "token": ""}, "8 or more"),
        ({"origins": ("*",)}, "one site"),
        ({"token": TOKEN, "names": ("https://lab.example",)}, "bare name"),
    ],
)
def test_unsafe_settings_are_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        Access(**choices)


@pytest.mark.parametrize(
    ("path", "kind", "limit"),
    [
        ("/predict", "application/json", MAX_JSON_BYTES),
        ("/meal", "application/json", MAX_JSON_BYTES),
        ("/predict/files", "multipart/form-data; boundary=b", MAX_UPLOAD_BYTES),
        ("/photo", "multipart/form-data; boundary=b", MAX_UPLOAD_BYTES),
    ],
)
def test_a_large_upload_gets_413_before_a_byte_of_it_is_sent(client, path, kind, limit):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port, timeout=60)
    connection.request("POST", path, headers={"Content-Length": str(limit + 1), "Content-Type": kind})
    response = connection.getresponse()
    assert response.status == 413
    assert f"{limit // 1024**2} MB" in json.load(response)["detail"]
    connection.close()


def test_an_upload_of_unstated_size_is_cut_off_at_the_limit(client, tmp_path):
    def pieces():
        yield b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.csv"\r\n\r\n'
        yield from [b"0" * 1024**2] * (MAX_UPLOAD_BYTES // 1024**2 + 1)

    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert client.post("/predict/files", content=pieces(), headers=headers).status_code == 413
    assert not list((tmp_path / "server").iterdir())


_HEAD = (
    b"POST /photo HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n"
    b"Content-Type: multipart/form-data; boundary=b\r\n\r\n"
    b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.jpg"\r\n\r\n'
)


@pytest.mark.parametrize(
    ("sent", "status"),
    [(b"", b""), (_HEAD[:30], b""), (_HEAD + b"0" * 2_000_000, b"408")],
    ids=["before the request", "in the headers", "in the file"],
)
def test_a_stalled_connection_is_closed(client, monkeypatch, sent, status):
    monkeypatch.setattr(stalls, "PATIENCE", 0.3)
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30) as connection:
        connection.sendall(sent)
        assert connection.makefile("rb").read()[9:12] == status


def test_slow_work_is_no_stall(client, jpeg, sees_banana, monkeypatch):
    monkeypatch.setattr(stalls, "PATIENCE", 0.5)
    sees_banana.clear()
    threading.Timer(1.2, sees_banana.set).start()
    assert client.post("/photo", files={"files": ("a.jpg", jpeg)}).status_code == 200


def test_only_the_pages_own_files_are_served_and_it_may_load_no_others(client):
    assert client.get("/").headers["content-security-policy"].startswith("default-src 'self';")
    for path in ("/page/..%2Fapp.py", "/page/%2E%2E/app.py", "/page/app.py", "/models/..%2Fmeat"):
        assert client.get(path).status_code == 404
