"""What a job would cost: the real search, run against a model that only echoes and counts."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress

import regex
from rapidfuzz.distance import Indel

from mutatis.backends.limits import estimate_tokens, prompt_tokens
from mutatis.errors import ModelError
from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import words
from mutatis.settings import Settings
from mutatis.types import Architecture, Completion, ModelInfo, Output, Request, Translation

BANDS = {"100": 100, "95-99": 95, "85-94": 85, "75-84": 75, "50-74": 50, "no match": 0}
REPEATED = "repeated"
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}]+")


class EchoBackend:
    """Stands in for the model that the settings name, without loading or calling it."""

    def __init__(self, settings: Settings) -> None:
        architecture: Architecture | None = None
        if settings.is_local:
            from mutatis.backends.pretrained import is_encoder_decoder

            architecture = "causal"
            with suppress(ModelError, ImportError):  # an estimate needs no model
                if is_encoder_decoder(settings.model):
                    architecture = "seq2seq"
        template = "instruction" if architecture == "seq2seq" else "chat"
        remote = bool(settings.api_base)
        self.info = ModelInfo(settings.model, "", template, 256, remote, architecture)

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        futures: list[Future[Completion]] = [Future() for _ in requests]
        for request, future in zip(requests, futures, strict=True):
            written = request.beams * estimate_tokens(request.source)
            echo = Output(request.source)
            future.set_result(Completion((echo,), prompt_tokens(request), written))
        return futures

    def can_encode(self, character: str) -> bool:
        return True

    def release(self, session: int) -> None:
        """It keeps nothing."""

    def close(self) -> None:
        """It holds nothing."""


class Analysis:
    """Segments and words by the similarity of their closest match."""

    def __init__(self) -> None:
        self.segments: Counter[str] = Counter()
        self.words: Counter[str] = Counter()
        self._seen: set[str] = set()

    def add(self, translation: Translation) -> None:
        source = translation.source
        if not source.strip():
            return
        values = [_match_value(source, match.source) for match in translation.matches]
        band = next(name for name, least in BANDS.items() if max(values, default=0) >= least)
        if source in self._seen and band != "100":
            band = REPEATED
        self._seen.add(source)
        self.segments[band] += 1
        self.words[band] += len(_WORD.findall(source))


def _match_value(source: str, found: str) -> float:
    """Unrelated sentences often share half their letters, so a low match needs half its words."""
    value = 100 * similarity(source, found)
    is_chance = value < BANDS["75-84"] and (
        Indel.normalized_similarity(words(source), words(found)) < 1 / 2
    )
    return 0.0 if is_chance else value
