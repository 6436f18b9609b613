"""Turns requests into answers for an engine, and answers into completions."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import torch

from mutatis.backends import hardware, pretrained
from mutatis.backends.causal.answer import Answer
from mutatis.backends.causal.codec import Codec, prompt_tokens
from mutatis.backends.causal.network import load_network
from mutatis.backends.causal.packed import PackedEngine
from mutatis.backends.causal.plain import PlainEngine
from mutatis.backends.causal.store import Store
from mutatis.backends.limits import answer_limit, context_error
from mutatis.errors import ModelError, RequestError
from mutatis.settings import Precision
from mutatis.types import Completion, ModelInfo, Request

MOST_STORED_TOKENS = 2**18
PASS_TOKENS = {"cpu": 512, "cuda": 2048}


class CausalBackend:
    def __init__(self, model: str, precision: Precision = "auto") -> None:
        tokenizer = pretrained.load_tokenizer(model)
        network = load_network(model, tokenizer, precision)
        config, device = network.model.config.get_text_config(), hardware.device()
        capacity = min(MOST_STORED_TOKENS, hardware.free_memory() // 2 // network.token_bytes)
        self._context = min(getattr(config, "max_position_embeddings", capacity), capacity)
        self._codec = Codec(tokenizer, network.ends)
        self._engine: PackedEngine | PlainEngine | None = (
            PackedEngine(network.model, Store(capacity, network.dtype), PASS_TOKENS[device])
            if network.packs
            else PlainEngine(network.model, capacity // 4, self._context)
        )
        if device == "cpu":
            hardware.keep_freed_memory()
        self._can_encode = pretrained.encodable(tokenizer)
        tuning = pretrained.tuning(model)
        self.info = ModelInfo(
            name=model,
            identity=f"{pretrained.identity(model)} {device} {network.dtype} int8={network.int8}",
            template=tuning.template if tuning else _template(config, tokenizer),
            # A submit's answers come together, so a slow model gets few enough to show progress.
            slots=64 if network.large and device == "cpu" else 256,
            weights=pretrained.fingerprint(model),
            tuned_examples=tuning.examples if tuning else None,
        )

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        if self._engine is None:
            raise ModelError(f"{self.info.name} has been closed")
        futures: list[Future[Completion]] = [Future() for _ in requests]
        answers = {}
        for request, future in zip(requests, futures, strict=True):
            try:
                answers[future] = self._answer(request)
            except RequestError as error:
                future.set_exception(error)
        try:
            self._engine.run(list(answers.values()))
        except torch.OutOfMemoryError as error:
            raise ModelError(f"{self.info.name}: the device ran out of memory") from error
        for future, answer in answers.items():
            if failure := self._failure(answer):
                future.set_exception(failure)
            else:
                counts = len(answer.prompt), len(answer.tokens)
                future.set_result(Completion((answer.output(),), *counts))
        return futures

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
        return Answer(codec, prompt, limit, request.stop, request.session, drafts)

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
