"""Pseudo-localization: accented letters in place of a translation, with no model."""

import re
from collections.abc import Sequence
from concurrent.futures import Future

from mutatis.checks.codes import find_codes
from mutatis.types import Completion, ModelInfo, Output, Request

_ACCENTS = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "áƀçďéƒĝĥíĵķĺɱñóþǫŕšţúṽŵẋýžÁƁÇĎÉƑĜĤÍĴĶĹṀÑÓÞǪŔŠŢÚṼŴẊÝŽ",
)
# A request has no format flags, so anything that may be a placeholder stays.
_MAYBE_CODE = re.compile(r"(%[a-zA-Z]|\\[a-z])")


def pseudolocalize(text: str) -> str:
    pieces, position = [], 0
    for code in find_codes(text):
        pieces += [_accent(text[position : code.start]), code.text]
        position = code.end
    return "".join(pieces) + _accent(text[position:])


def _accent(text: str) -> str:
    pieces = _MAYBE_CODE.split(text)
    return "".join(piece if n % 2 else piece.translate(_ACCENTS) for n, piece in enumerate(pieces))


class PseudoBackend:
    """Shows which strings of a program are translatable, and that they survive translation."""

    info = ModelInfo("pseudo", "pseudo-1", "labelled", slots=1024, weights="pseudo")

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        futures: list[Future[Completion]] = [Future() for _ in requests]
        for future, request in zip(futures, requests, strict=True):
            future.set_result(Completion((Output(pseudolocalize(request.source)),)))
        return futures

    def can_encode(self, character: str) -> bool:
        return True

    def release(self, session: int) -> None:
        """Nothing is kept between requests."""

    def close(self) -> None:
        """Nothing is open."""
