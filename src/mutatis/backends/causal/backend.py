"""Turns requests into answers for an engine, and answers into completions."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import lru_cache
from typing import Any

import torch

from mutatis.backends import hardware, pretrained
from mutatis.backends.causal.answer import Answer
from mutatis.backends.causal.choosers import Forced, Guided, likeliest
from mutatis.backends.causal.codec import Codec, gap_after, prompt_tokens
from mutatis.backends.causal.network import load_network
from mutatis.backends.causal.packed import PackedEngine
from mutatis.backends.causal.plain import PlainEngine
from mutatis.backends.causal.store import Store
from mutatis.backends.causal.team import Team
from mutatis.backends.limits import answer_limit, context_error
from mutatis.errors import ModelError, RequestError
from mutatis.guidance.evidence import Evidence, gather_evidence
from mutatis.guidance.network import load_guide
from mutatis.settings import Precision
from mutatis.types import Completion, Match, ModelInfo, Request

MOST_STORED_TOKENS = 2**18
PASS_TOKENS = {"cpu": 512, "cuda": 2048}
TAUGHT_TOGETHER = 16  # each keeps a whole distribution for every token


class CausalBackend:
    def __init__(self, model: str, precision: Precision = "auto") -> None:
        tokenizer = pretrained.load_tokenizer(model)
        network = load_network(model, tokenizer, precision)
        config, device = network.model.config.get_text_config(), hardware.device()
        capacity = min(MOST_STORED_TOKENS, hardware.free_memory() // 2 // network.token_bytes)
        # A large model's products are long enough to keep all cores busy.
        workers = hardware.workers_and_threads()[0] if network.packs and not network.large else 1
        capacity //= workers
        self._context = min(getattr(config, "max_position_embeddings", capacity), capacity)
        self._codec = Codec(tokenizer, network.ends)
        stores = (Store(capacity, network.dtype) for _ in range(workers))
        self._engine: Team | PlainEngine | None = (
            Team([PackedEngine(network.model, store, PASS_TOKENS[device]) for store in stores])
            if network.packs
            else PlainEngine(network.model, capacity // 4, self._context)
        )
        if device == "cpu":
            hardware.keep_freed_memory()
        self._gathered = lru_cache(maxsize=256)(self._gather_evidence)
        self._can_encode = pretrained.encodable(tokenizer)
        tuning = pretrained.tuning(model)
        self.info = ModelInfo(
            name=model,
            identity=f"{pretrained.identity(model)} {device} {network.dtype} int8={network.int8}",
            template=tuning.template if tuning else _template(config, tokenizer),
            # A submit's answers come together, so a slow model gets few enough to show progress.
            slots=64 if network.large and device == "cpu" else 256,
            architecture="causal",
            weights=pretrained.fingerprint(model),
            tuned_examples=tuning.examples if tuning else None,
        )

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        futures: list[Future[Completion]] = [Future() for _ in requests]
        answers = {}
        for request, future in zip(requests, futures, strict=True):
            try:
                answers[future] = self._answer(request)
            except RequestError as error:
                future.set_exception(error)
        self._run(list(answers.values()))
        for future, answer in answers.items():
            if failure := self._failure(answer):
                future.set_exception(failure)
            else:
                counts = len(answer.prompt), len(answer.tokens)
                future.set_result(Completion((answer.output(),), *counts))
        return futures

    def teach(
        self, requests: Sequence[Request], answers: Sequence[str]
    ) -> Iterator[tuple[Evidence, list[int], torch.Tensor]]:
        """For training the guide: evidence, the right tokens, and the model's opinion at each."""
        lessons = []
        for request, text in zip(requests, answers, strict=True):
            try:
                answer = self._answer(replace(request, guide=None, session=0))
            except RequestError:
                continue
            words = self._codec.encode(gap_after(request.prompt) + text)
            right = Forced([*words, self._codec.end(request.prompt, request.stop)])
            if len(right.tokens) <= answer.limit:
                answer = replace(answer, limit=len(right.tokens), drafts=[right.tokens], stop=())
                lessons.append((request, replace(answer, chooser=right), right))
        while chunk := lessons[:TAUGHT_TOGETHER]:
            del lessons[:TAUGHT_TOGETHER]
            self._run([answer for _, answer, _ in chunk])
            for request, answer, right in chunk:
                opinions = torch.stack(right.opinions[: len(answer.tokens)])
                yield self._evidence(request), answer.tokens, opinions
        self.release(0)

    def _run(self, answers: Sequence[Answer]) -> None:
        if self._engine is None:
            raise ModelError(f"{self.info.name} has been closed")
        try:
            self._engine.run(answers)
        except torch.OutOfMemoryError as error:
            raise ModelError(f"{self.info.name}: the device ran out of memory") from error

    def can_encode(self, character: str) -> bool:
        return self._can_encode(character)

    def release(self, session: int) -> None:
        if self._engine is not None:
            self._engine.release(session)

    def close(self) -> None:
        self._engine = None

    def _answer(self, request: Request) -> Answer:
        codec = self._codec
        prompt = prompt_tokens(codec.tokenizer, request.prompt, request.source)
        if not prompt:
            raise RequestError("the prompt is empty")
        source_tokens = len(codec.encode(request.source))
        if (needed := len(prompt) + max(source_tokens, 1)) > self._context:
            raise context_error(needed, self._context)
        limit = min(answer_limit(source_tokens), self._context - len(prompt))
        drafts = [codec.as_answer(text, request.prompt, request.stop) for text in request.drafts]
        guide = request.guide
        chooser = Guided(load_guide(guide), self._evidence(request)) if guide else likeliest
        return Answer(codec, prompt, limit, request.stop, request.session, drafts, chooser)

    def _evidence(self, request: Request) -> Evidence:
        end = self._codec.end(request.prompt, request.stop)
        return self._gathered(request.source, request.evidence, gap_after(request.prompt), end)

    def _gather_evidence(
        self, source: str, matches: tuple[Match, ...], gap: str, end: int
    ) -> Evidence:
        def encode(texts: list[str]) -> list[list[int]]:
            # A match that spells a control token must not make the guide favour that token.
            options = {"add_special_tokens": False, "split_special_tokens": True}
            return list(self._codec.tokenizer([gap + t for t in texts], **options)["input_ids"])

        return gather_evidence(source, matches, encode, end)

    def _failure(self, answer: Answer) -> RequestError | None:
        if not all(map(math.isfinite, answer.logprobs)):
            return RequestError("the model's numbers overflowed: try --precision fp32")
        if not answer.ended and len(answer.prompt) + answer.limit == self._context:
            return context_error(self._context + 1, self._context)
        return None


def _template(config: Any, tokenizer: Any) -> str:
    if tokenizer.chat_template:
        return "chat"
    return "paper-qe" if config.model_type == "xglm" else "labelled"
