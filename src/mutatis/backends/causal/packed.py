"""The engine: each forward pass is one row that holds the pending tokens of many answers."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import numpy as np
import torch

from mutatis.backends.causal.answer import Answer
from mutatis.backends.causal.attention import PackedAttention, install
from mutatis.backends.causal.drafts import Drafter, Guess
from mutatis.backends.causal.store import Prefix, Store
from mutatis.backends.causal.tiles import Span

SIBLINGS = 16  # answers of a session that are kept as drafts
# What a pass, and each sequence in it, costs besides its tokens. Measured, in tokens.
PASS_COST = 50
SEQUENCE_COST = 1.0


@dataclass(eq=False)
class _Session:
    prefix: Prefix | None = None  # its latest prompt, which it holds
    answers: deque[list[int]] = field(default_factory=lambda: deque(maxlen=SIBLINGS))


@dataclass(eq=False)
class _Sequence:
    """An answer in the store. The trie has its prompt but the last token; the rest is its own."""

    answer: Answer
    prefix: Prefix
    slots: list[int] = field(default_factory=list)
    guess: Guess = field(default_factory=Guess)

    @property
    def shareable(self) -> int:
        return len(self.answer.prompt) - 1

    @property
    def slots_to_come(self) -> int:
        return self.shareable + self.answer.limit - len(self.slots)


@dataclass
class _Pass:
    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    read_rows: list[int] = field(default_factory=list)  # only these get logits
    readers: list[_Sequence] = field(default_factory=list)


class PackedEngine:
    def __init__(self, model: Any, store: Store, pass_tokens: int) -> None:
        install(model)
        self._model = model
        self._store = store
        self._pass_tokens = pass_tokens
        self._drafter = Drafter()
        self._sessions: dict[int, _Session] = defaultdict(_Session)

    def release(self, session: int) -> None:
        if session in self._sessions:
            self._hold(self._sessions.pop(session), None)

    @torch.inference_mode()
    def run(self, answers: Sequence[Answer], abandoned: Event) -> None:
        waiting = deque(self._in_order(answers))
        running: list[_Sequence] = []
        try:
            while waiting or running:
                if abandoned.is_set():
                    raise CancelledError
                work = self._fill(running, waiting)
                self._accept(work, self._forward(work))
                for sequence in running:
                    if sequence.answer.done:
                        self._store.free(sequence.slots[sequence.shareable :])
                        self._store.drop(sequence.prefix)
                running = [sequence for sequence in running if not sequence.answer.done]
        except BaseException:  # the trie may name slots that were never written
            self._sessions.clear()
            self._store = Store(self._store.capacity, self._store.dtype)
            raise

    def _in_order(self, answers: Sequence[Answer]) -> list[Answer]:
        """Every session's first answer, then every second one, so that each drafts for the next.

        Long answers lead, since they would otherwise end alone. Sessions whose prompts do not fit
        the store together take turns, in waves.
        """
        sizes: dict[int, int] = {}
        for answer in answers:
            sizes[answer.session] = max(sizes.get(answer.session, 0), len(answer.prompt))
        totals = np.cumsum(list(sizes.values())) * 2 // self._store.capacity
        waves = dict(zip(sizes, totals, strict=True))
        turns: Counter[int] = Counter()
        keys = {}
        for answer in answers:
            turns[answer.session] += 1
            keys[answer] = waves[answer.session], turns[answer.session], -answer.limit
        return sorted(answers, key=keys.__getitem__)

    def _fill(self, running: list[_Sequence], waiting: deque[Answer]) -> _Pass:
        """A pass for the running sequences, and for as many new ones as there is room for."""
        work = _Pass()
        # A guessed token that proves right saves its sequence's share of a later pass. While
        # answers wait, passes are full anyway.
        saving = SEQUENCE_COST + (0 if waiting else PASS_COST / len(running))
        threshold = 1 / (1 + saving)
        for sequence in running:
            self._add(work, sequence, threshold)
        while waiting and len(work.tokens) < self._pass_tokens and self._fits(running, waiting):
            running.append(_Sequence(waiting.popleft(), self._store.root))
            self._store.root.holders += 1
            self._add(work, running[-1], threshold)
        return work

    def _fits(self, running: Sequence[_Sequence], waiting: deque[Answer]) -> bool:
        """Whether the next answer is sure of its slots, after idle prompts have made room."""
        needed = len(waiting[0].prompt) + waiting[0].limit + sum(s.slots_to_come for s in running)
        if needed > self._store.room:
            busy = {answer.session for answer in waiting} if running else set()
            for number in sorted(self._sessions.keys() - busy):
                if needed > self._store.room:
                    self._hold(self._sessions[number], None)
        return needed <= self._store.room

    def _add(self, work: _Pass, sequence: _Sequence, threshold: float) -> None:
        answer = sequence.answer
        room = self._pass_tokens - len(work.tokens)
        tokens = self._read_prompt(sequence, max(room, 1))
        if len(sequence.slots) >= sequence.shareable:
            sequence.guess = self._guess(answer, threshold, max(room - len(tokens), 0))
            own = [(answer.tokens or answer.prompt)[-1], *sequence.guess.tokens]
            sequence.slots += [self._store.take() for _ in own]
            start = len(work.tokens) + len(tokens)
            work.read_rows += range(start, start + len(own))
            work.readers.append(sequence)
            tokens += own
        rows = range(len(work.tokens), len(work.tokens) + len(tokens))
        work.spans.append(Span(np.array(sequence.slots), rows))
        work.positions += range(len(sequence.slots) - len(tokens), len(sequence.slots))
        work.tokens += tokens

    def _read_prompt(self, sequence: _Sequence, most: int) -> list[int]:
        """Follows the prompt through the trie. Returns the tokens that were not there yet."""
        if len(sequence.slots) >= sequence.shareable:
            return []
        prefix, new = sequence.prefix, list[int]()
        for token in sequence.answer.prompt[len(sequence.slots) : -1]:
            if token in prefix.children:
                prefix = prefix.children[token]
            elif len(new) < most:
                prefix = self._store.grow(prefix, token)
                new.append(token)
            else:
                break
            sequence.slots.append(prefix.slot)
        prefix.holders += 1
        self._store.drop(sequence.prefix)
        sequence.prefix = prefix
        self._hold(self._sessions[sequence.answer.session], prefix)
        return new

    def _hold(self, session: _Session, prefix: Prefix | None) -> None:
        if prefix is not None:
            prefix.holders += 1
        if session.prefix is not None:
            self._store.drop(session.prefix)
        session.prefix = prefix

    def _guess(self, answer: Answer, threshold: float, most: int) -> Guess:
        siblings = self._sessions[answer.session].answers
        if not answer.tokens:
            siblings.appendleft(answer.tokens)  # others can copy from it while it grows
        others = [tokens for tokens in siblings if tokens is not answer.tokens]
        return self._drafter.guess(answer, others, threshold, most)

    def _forward(self, work: _Pass) -> torch.Tensor:
        device = self._model.device
        logits: torch.Tensor = self._model(
            input_ids=torch.tensor([work.tokens], device=device),
            position_ids=torch.tensor([work.positions], device=device),
            attention_mask=torch.empty(1, 1, 0, 0, device=device),  # four axes: it builds no mask
            logits_to_keep=torch.tensor(work.read_rows or [0], device=device),
            use_cache=False,
            packed=PackedAttention(self._store, work.spans, device),
        ).logits[0]
        return logits

    def _accept(self, work: _Pass, logits: torch.Tensor) -> None:
        """Keeps each guess as far as the model agrees, and the model's own next token."""
        sizes = [len(sequence.guess.tokens) + 1 for sequence in work.readers]
        tables = logits[: sum(sizes)].split_with_sizes(sizes)
        for sequence, rows in zip(work.readers, tables, strict=True):
            answer, guess = sequence.answer, sequence.guess
            tokens, logprobs = [], []
            for guessed, row in zip([*guess.tokens, None], rows, strict=True):
                token, logprob = answer.chooser(row.log_softmax(-1, dtype=torch.float32))
                tokens.append(token)
                logprobs.append(logprob)
                if token != guessed:
                    break
            self._drafter.record(guess, len(tokens) - 1)
            answer.extend(tokens, logprobs)
            kept = sequence.shareable + len(answer.tokens)
            self._store.free(sequence.slots[kept:])
            del sequence.slots[kept:]
