"""The seams of mutatis: each has several implementations and one kind of caller."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from typing import Protocol

from mutatis.types import Completion, Entry, Fill, Match, ModelInfo, Rendered, Request


class Retriever(Protocol):
    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        """Up to `k` matches for each query, best first."""


class Backend(Protocol):
    @property
    def info(self) -> ModelInfo: ...

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        """A future for each request: resolved by a local model, pending for a server.

        A future fails with `ContextError` or `RequestError` where only its request is lost,
        and with `ModelError` where no other can succeed either.
        """

    def can_encode(self, character: str) -> bool:
        """Whether the character survives the model's tokenizer."""

    def release(self, session: int) -> None:
        """Drop whatever was kept for a session's later requests."""

    def close(self) -> None: ...


class Document(Protocol):
    """A parsed file that can be written back with nothing changed but filled targets."""

    @property
    def source_language(self) -> str | None: ...

    @property
    def target_language(self) -> str | None: ...

    @property
    def entries(self) -> Sequence[Entry]: ...

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        """The file with the entries at these indexes filled. The document itself is unchanged."""
