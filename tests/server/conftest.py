import os
import re
import socket
import subprocess
import threading
from concurrent.futures import Future
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest

from mutatis import Translator
from mutatis.backends.pseudo import PseudoBackend
from mutatis.errors import RequestError
from mutatis.memory import Memory
from mutatis.memory.corrections import CorrectionStore
from mutatis.server.app import create_app
from mutatis.server.run import create_server
from mutatis.server.service import Service
from mutatis.settings import Settings
from mutatis.types import Pair

PAIRS = [
    Pair("Der Ordner ist leer.", "The folder is empty."),
    Pair("Die Datei %s wurde gespeichert.", "The file %s was saved."),
]


class Model(PseudoBackend):
    """The pseudo model, which a test can watch, hold up and break."""

    def __init__(self, name):
        self.info = replace(self.info, name=name)
        self.batches, self.error, self.refused = [], None, None
        self.called, self.free = threading.Event(), threading.Event()
        self.free.set()

    def submit(self, requests):
        self.batches.append(list(requests))
        self.called.set()
        assert self.free.wait(30)
        if self.error:
            raise self.error
        futures = super().submit(requests)
        for number, request in enumerate(requests):
            if request.source == self.refused:
                futures[number] = Future()
                futures[number].set_exception(RequestError("refused"))
        return futures

    @property
    def sources(self):
        return [{request.source for request in batch} for batch in self.batches]


@pytest.fixture
def serve(tmp_path):
    """Starts a real server in a thread, on a free port of the loopback address."""
    with ExitStack() as stack:

        def start(source="de", target="en", key=None, queue=256, name="pseudo"):
            """Under any other name, the model is shown examples and asked for several answers."""
            model = Model(name)
            settings = Settings(source=source, target=target, model=name, cache=False)
            memory = Memory.from_pairs(PAIRS, source, target)
            translator = Translator.from_settings(settings, backend=model, memory=memory)
            stack.enter_context(translator)
            store = stack.enter_context(closing(CorrectionStore(tmp_path / "c.db", source, target)))
            service = stack.enter_context(closing(Service(translator, store, queue)))
            listener = socket.create_server(("127.0.0.1", 0))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            server = create_server(create_app(service, key))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            stack.callback(model.free.set)
            http = stack.enter_context(client(url))
            return SimpleNamespace(url=url, http=http, model=model, service=service, store=store)

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def spawn(command, tmp_path):
    """Starts `mutatis serve` as a process of its own."""
    with ExitStack() as stack:

        def start(*options, **environment):
            arguments = ["serve", "--model", "pseudo", "--from", "de", "--to", "en", "--port", "0"]
            process = subprocess.Popen(
                [*command, *arguments, *options],
                cwd=tmp_path,
                env=os.environ | environment,
                stderr=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            url = next(
                found[0] for line in process.stderr if (found := re.search(r"http\S+", line))
            )
            log = []
            reader = threading.Thread(target=lambda: log.extend(process.stderr))
            reader.start()

            def read_log():
                reader.join()
                return "".join(log)

            http = stack.enter_context(client(url))
            return SimpleNamespace(process=process, http=http, read_log=read_log)

        yield start


def client(url):
    return httpx.Client(base_url=url, timeout=30, trust_env=False, verify=False)
