"""A back end whose answers a test chooses."""

from concurrent.futures import Future

from mutatis import Settings, Translator
from mutatis.memory import Memory
from mutatis.types import Completion, ModelInfo, Output, Pair

PAIRS = [
    Pair("Die Datei ist leer.", "The file is empty."),
    Pair("Die Datei ist zu groß.", "The file is too large."),
    Pair("Der Ordner ist leer.", "The folder is empty."),
    Pair("Die Datei wird geöffnet.", "Opening the file."),
    Pair("Der Drucker ist aus.", "The printer is off."),
]


class FunctionBackend:
    """`answer(request)` returns a text, an Output, or an exception for that request."""

    def __init__(self, answer, **info):
        self.answer = answer
        self.requests = []
        self.batches = []
        self.released = []
        self.info = ModelInfo(
            **{"name": "fake", "identity": "fake", "template": "labelled", "slots": 8} | info
        )

    def submit(self, requests):
        self.requests += requests
        self.batches.append(len(requests))
        futures = [Future() for _ in requests]
        for request, future in zip(requests, futures, strict=True):
            answer = self.answer(request)
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                output = answer if isinstance(answer, Output) else Output(answer)
                future.set_result(Completion((output,), 20, 5))
        return futures

    def can_encode(self, character):
        return True

    def release(self, session):
        self.released.append(session)

    def close(self):
        pass


def translator_for(answer, pairs=PAIRS, estimator=None, info=None, **settings):
    return Translator.from_settings(
        Settings(source="de", target="en", **settings),
        FunctionBackend(answer, **(info or {})),
        Memory.from_pairs(pairs, "de", "en"),
        estimator,
    )
