"""Loads a causal model, and turns requests into answers for its engine."""

import math
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from mutatis.backends import hardware, pretrained
from mutatis.backends.causal import linear
from mutatis.backends.causal.answer import Answer
from mutatis.backends.causal.attention import can_pack
from mutatis.backends.causal.codec import Codec, prompt_tokens
from mutatis.backends.causal.packed import PackedEngine
from mutatis.backends.causal.plain import PlainEngine
from mutatis.backends.causal.store import Store
from mutatis.backends.limits import answer_limit, too_long
from mutatis.errors import InputError, ModelError, RequestError
from mutatis.settings import Precision
from mutatis.types import Completion, ModelInfo, Request

MOST_STORED_TOKENS = 2**18
PASS_TOKENS = {"cpu": 512, "cuda": 2048}


class CausalBackend:
    def __init__(self, model: str, precision: Precision = "auto") -> None:
        config = pretrained.load_config(model)
        tokenizer = pretrained.load_tokenizer(model)
        packs = can_pack(config)
        int8 = _uses_int8(precision, packs)
        dtype = hardware.float_dtype(precision)
        network = _load(model, dtype)
        self._codec = Codec(tokenizer, _end_tokens(network, tokenizer))
        network.generation_config = GenerationConfig()  # its sampling and penalties are for chat
        large = network.num_parameters() > 10**9 and hardware.device() == "cpu"
        if int8:
            linear.quantize(network, prompt_tokens(tokenizer, linear.CALIBRATION))
        elif packs and hardware.has_bf16_cpu() and dtype == torch.bfloat16:
            linear.pack_bf16(network)

        text_config = config.get_text_config()
        capacity = min(
            MOST_STORED_TOKENS, hardware.free_memory() // 2 // _token_bytes(text_config, dtype)
        )
        self._context = min(getattr(text_config, "max_position_embeddings", capacity), capacity)
        self._engine: PackedEngine | PlainEngine | None = (
            PackedEngine(network, Store(capacity, dtype), PASS_TOKENS[hardware.device()])
            if packs
            else PlainEngine(network, capacity // 4, self._context)
        )
        self.can_encode = pretrained.encodable(tokenizer)
        tuning = pretrained.tuning(model)
        self.info = ModelInfo(
            name=model,
            identity=f"{pretrained.identity(model)} {hardware.device()} {dtype} int8={int8}",
            template=tuning.template if tuning else _template(config, tokenizer),
            # A submit's answers come together, so a slow model gets few enough to show progress.
            slots=64 if large else 256,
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
            raise too_long(needed, self._context)
        limit = min(answer_limit(source_tokens), self._context - len(prompt))
        drafts = [codec.as_answer(text, request.prompt, request.stop) for text in request.drafts]
        return Answer(codec, prompt, limit, request.stop, request.session, drafts)

    def _failure(self, answer: Answer) -> RequestError | None:
        if not all(map(math.isfinite, answer.logprobs)):
            return RequestError("the model's numbers overflowed: try --precision fp32")
        if not answer.ended and len(answer.prompt) + answer.limit == self._context:
            return too_long(self._context + 1, self._context)
        return None


def _uses_int8(precision: Precision, packs: bool) -> bool:
    possible = packs and hardware.has_int8()
    if precision == "int8" and not possible:
        cause = "it needs an x86 CPU with VNNI" if packs else "this architecture has none"
        raise InputError(f"--precision int8 cannot be used: {cause}. Try auto.")
    return possible and precision in ("int8", "auto")


def _load(model: str, dtype: torch.dtype) -> Any:
    folder = pretrained.local_folder(model)
    with pretrained.loading(model):
        network, report = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=dtype,
            device_map=hardware.device(),
            trust_remote_code=False,
            output_loading_info=True,
        )
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
        raise ModelError(f"{model}: not a whole causal language model: it lacks {missing[0]}")
    return network


def _end_tokens(network: Any, tokenizer: Any) -> set[int]:
    stated = network.generation_config.eos_token_id
    ends = {*(stated if isinstance(stated, list) else [stated]), tokenizer.eos_token_id}
    return ends - {None}


def _token_bytes(config: Any, dtype: torch.dtype) -> int:
    """The size of one token's keys and values."""
    heads = getattr(config, "num_attention_heads", 1)
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    return int(2 * config.num_hidden_layers * key_heads * width * dtype.itemsize)


def _template(config: Any, tokenizer: Any) -> str:
    if tokenizer.chat_template:
        return "chat"
    return "paper-qe" if config.model_type == "xglm" else "labelled"
