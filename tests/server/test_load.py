"""Many clients, clients that leave, a failing model, and a stopped or killed process."""

import itertools
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
import pytest

from mutatis.errors import ModelError
from mutatis.memory.corrections import read_corrections
from mutatis.types import Pair


def ask(server, text):
    body = {"q": text, "source": "de", "target": "en"}
    return server.http.post("/translate", json=body)


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def hold_up(server, pool):
    """Keep the worker inside the model, so that later requests queue."""
    server.model.free.clear()
    first = pool.submit(ask, server, "Erster")
    assert server.model.called.wait(30)
    return first


def test_concurrent_requests_share_a_batch_and_get_their_own_answers(server):
    texts = [f"Satz {number}" for number in range(8)]
    with ThreadPoolExecutor(9) as pool:
        hold_up(server, pool)
        answers = [pool.submit(ask, server, text) for text in texts]
        wait_until(lambda: server.http.get("/health").json()["queued"] == 9)
        server.model.free.set()
    assert [each.result().json()["translatedText"][-1] for each in answers] == list("01234567")
    assert any(batch >= set(texts) for batch in server.model.sources)


def test_overload_gives_only_answers_and_503s(serve):
    server = serve(queue=5)
    with ThreadPoolExecutor(31) as pool:
        first = hold_up(server, pool)
        pending = [first, *(pool.submit(ask, server, f"Satz {number}") for number in range(30))]
        wait_until(lambda: sum(each.done() for each in pending) == 26)
        upload = server.http.post("/api/files/translate", files={"file": ("a.txt", "Hilfe")})
        server.model.free.set()
    answers = [upload, *(each.result() for each in pending)]
    assert sorted(answer.status_code for answer in answers) == [200] * 5 + [503] * 27
    assert all(int(each.headers["Retry-After"]) > 0 for each in answers if each.is_error)
    assert ask(server, "Danach").status_code == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/translate", {"json": {"texts": ["Verlassen"]}}),
        ("/api/files/translate", {"files": {"file": ("a.txt", "Verlassen")}}),
    ],
)
def test_the_work_of_a_client_that_leaves_is_dropped(server, path, body):
    request = server.http.build_request("POST", path, **body)
    with ThreadPoolExecutor(1) as pool:
        hold_up(server, pool)
        with closing(HTTPConnection(request.url.host, request.url.port)) as leaving:
            leaving.request("POST", path, request.read(), request.headers)
            wait_until(lambda: server.service.queued > 1)
        wait_until(lambda: server.service.queued == 1)
        server.model.free.set()
    ask(server, "Danach")
    assert set().union(*server.model.sources) == {"Erster", "Danach"}


@pytest.mark.parametrize(("kind", "status"), [(ModelError, 502), (RuntimeError, 500)])
def test_the_server_survives_a_failing_model_and_logs_no_text(serve, capfd, kind, status):
    server = serve()
    server.model.error = kind("cannot read Geheimnis")
    assert ask(server, "Geheimnis").status_code == status
    assert server.http.get("/health").json() == {"status": "degraded", "queued": 0}
    upload = server.http.post("/api/files/translate", files={"file": ("a.txt", "Geheimnis")})
    assert upload.text.splitlines()[-1].startswith('{"error":')
    server.model.error = None
    assert ask(server, "Geheimnis").status_code == 200
    assert server.http.get("/health").json()["status"] == "ok"
    log = capfd.readouterr().err
    assert kind.__name__ in log and "Geheimnis" not in log


def test_a_failed_text_does_not_stop_the_rest_of_a_list(server):
    server.model.refused = "Kaputt"
    answer = ask(server, ["Kaputt", "Der Ordner ist leer."]).json()
    assert answer == {"translatedText": ["", "The folder is empty."], "errors": ["refused", None]}
    assert ask(server, "Kaputt").status_code == 422


def test_sigterm_stops_cleanly_and_the_log_holds_no_text_or_key(spawn):
    server = spawn(MUTATIS_SERVER_KEY="Schluessel")
    query = {"q": "Geheimnis", "langpair": "de|en", "key": "Schluessel"}
    assert server.http.get("/apertium/translate", params=query).status_code == 200
    assert server.http.get("/Geheimnis", params=query).status_code == 404
    assert ask(server, "Geheimnis").status_code == 403
    server.process.send_signal(signal.SIGTERM)
    assert server.process.wait(30) == 0
    log = server.read_log()
    assert "GET /apertium/translate 200" in log
    assert not any(word in log for word in ("Geheimnis", "Schluessel", "Traceback"))


def test_kill_9_under_write_load_loses_no_acknowledged_correction(spawn, tmp_path):
    server, acknowledged = spawn(), []

    def write(writer):
        with suppress(httpx.TransportError):
            for number in itertools.count():
                pair = {"source": f"Satz {writer} {number}", "target": f"Line {writer} {number}"}
                server.http.post("/api/corrections", json=pair).raise_for_status()
                acknowledged.append(Pair(**pair))

    with ThreadPoolExecutor(8) as pool:
        writers = pool.map(write, range(8))
        try:
            wait_until(lambda: len(acknowledged) >= 200)
        finally:
            server.process.kill()
        list(writers)
    assert set(acknowledged) <= set(read_corrections(tmp_path / "corrections.db", "de", "en"))
    last = acknowledged[-1]
    assert ask(spawn(), last.source).json() == {"translatedText": last.target}
