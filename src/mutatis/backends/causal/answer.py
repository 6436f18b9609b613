"""One answer as it grows, and the rules by which it ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from mutatis.backends.causal.choosers import Chooser, likeliest
from mutatis.backends.causal.codec import Codec
from mutatis.backends.stops import before_stop
from mutatis.types import Output


@dataclass(eq=False)
class Answer:
    codec: Codec
    prompt: list[int]
    limit: int
    stop: tuple[str, ...] = ()
    session: int = 0
    drafts: Sequence[Sequence[int]] = ()
    chooser: Chooser = likeliest
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    ended: bool = False

    @property
    def done(self) -> bool:
        return self.ended or len(self.tokens) >= self.limit

    def extend(self, tokens: Sequence[int], logprobs: Sequence[float]) -> None:
        """Takes these tokens, up to the first that ends the answer."""
        known = len(self.tokens)
        self.tokens += tokens
        self.logprobs += logprobs
        if not self.codec.ends.isdisjoint(tokens) or self._has_stop(len(self.tokens)):
            length = next(n for n in range(known + 1, len(self.tokens) + 1) if self._ends_at(n))
            del self.tokens[length:], self.logprobs[length:]
            self.ended = True

    def _ends_at(self, length: int) -> bool:
        return self.tokens[length - 1] in self.codec.ends or self._has_stop(length)

    def _has_stop(self, length: int) -> bool:
        text = self.codec.decode(self.tokens[:length]) if self.stop else ""
        return any(stop in text for stop in self.stop)

    def output(self) -> Output:
        shown = self.tokens[:-1] if self.tokens[-1] in self.codec.ends else self.tokens
        text = before_stop(self.codec.decode(shown), self.stop)
        return Output(text, fmean(self.logprobs), not self.ended, len(self.tokens))
