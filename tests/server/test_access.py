import socket

import pytest

from mutatis.server.app import MAX_BODY_BYTES

KEY = "the-right-key"
PAIR = {"source": "Hilfe", "target": "Help"}
FORM = {"q": "Hilfe", "s": "Help", "source": "de", "target": "en"}


def test_every_route_of_the_json_api_needs_the_key(serve):
    http = serve(key=KEY).http
    paths = http.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path in paths for method in paths[path] if path != "/health"]
    assert len(routes) == 8
    for method, path in routes:
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert http.request(method, path.format(id=1), headers=headers).status_code == 401
    assert http.get("/api/info", headers={"Authorization": f"Bearer {KEY}"}).status_code == 200
    assert http.get("/health").json() == {"status": "ok", "queued": 0}


@pytest.mark.parametrize("path", ["/translate", "/suggest", "/detect", "/apertium/translate"])
def test_the_other_protocols_need_the_key(serve, path):
    http = serve(key=KEY).http
    for key, status in [("", 403), ("wröng", 403), (KEY, 200)]:
        form = FORM | {"langpair": "de|en", "key": key, "api_key": key}
        assert http.post(path, data=form).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Sec-Fetch-Site": "same-origin"},
        {"Host": "127.0.0.1.rebound.example"},
        {"Host": "odd{name.example"},
    ],
)
def test_another_site_can_neither_read_nor_write(server, headers):
    answers = [
        server.http.get("/api/corrections", headers=headers),
        server.http.get("/apertium/translate?q=Hilfe&langpair=de|en", headers=headers),
        server.http.post("/api/corrections", json=PAIR, headers=headers),
        server.http.post("/suggest", data=FORM, headers=headers),
    ]
    assert [answer.status_code for answer in answers] == [403] * 4
    assert not any("access-control-allow-origin" in answer.headers for answer in answers)
    assert server.store.pairs() == []


def test_links_to_the_page_work_but_frames_do_not(server):
    page = server.http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Host": "[::1]:8000"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_with_a_key_any_host_name_serves(serve):
    headers = {"Host": "mt.example", "Authorization": f"Bearer {KEY}"}
    assert serve(key=KEY).http.get("/api/info", headers=headers).status_code == 200


def test_too_much_is_refused_with_413(serve, capfd):
    http = serve(queue=4).http
    large = b" " * (MAX_BODY_BYTES + 1)
    for content in (large, iter([large])):  # with a stated length, and in chunks
        headers = {"Content-Type": "application/json"}
        assert http.post("/translate", content=content, headers=headers).status_code == 413
    assert http.post("/api/translate", json={"texts": ["a"] * 5}).status_code == 413
    assert http.post("/api/translate", json={"texts": ["a " * 1000]}).status_code == 413
    upload = {"file": ("a.json", b"{}" + large)}
    assert http.post("/api/files/translate", files=upload).status_code == 200
    assert "File " not in capfd.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--host", "0.0.0.0"], "needs an API key"),
        (["--host", "", "--api-key", ""], "needs an API key"),
        (["--api-key", "a&b"], "may hold only"),
    ],
)
def test_an_unsafe_start_is_refused(cli, options, message):
    result = cli("serve", "--model", "pseudo", "--from", "de", "--to", "en", *options)
    assert result.returncode == 2
    assert message in result.stderr


def test_a_taken_port_is_reported_before_the_model_loads(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", "--model", "no/such-model", "--port", taken.getsockname()[1])
    assert result.returncode == 2
    assert "cannot listen on 127.0.0.1" in result.stderr
