"""Where an answer's text ends."""

from collections.abc import Iterable


def before_stop(text: str, stops: Iterable[str]) -> str:
    return text[: min((text.find(stop) for stop in stops if stop in text), default=None)]
