"""Requests to tokens and back, for encoder-decoder models."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from mutatis.backends import hardware, pretrained
from mutatis.backends.limits import answer_limit, context_error
from mutatis.backends.seq2seq import ctranslate
from mutatis.backends.seq2seq.language_tokens import set_languages
from mutatis.backends.seq2seq.runner import Decoded, Row, Runner
from mutatis.backends.seq2seq.torch_runner import TorchRunner, runs_in_int8
from mutatis.backends.stops import before_stop
from mutatis.errors import ContextError, InputError
from mutatis.guidance.evidence import Evidence, gather_evidence
from mutatis.settings import Precision
from mutatis.types import Completion, Match, ModelInfo, Output, Request

if TYPE_CHECKING:
    from torch import Tensor

TRANSLATION_ONLY = {"mbart", "marian", "m2m_100", "nllb-moe", "fsmt"}
LONGEST_CONTEXT = 4096  # for a model that states none


class Seq2SeqBackend:
    """On a CPU, CTranslate2 runs every request but a guided one. Each runner loads on first use."""

    def __init__(
        self, model: str, precision: Precision, source: str | None = None, target: str | None = None
    ) -> None:
        config = pretrained.load_config(model)
        self._model, self._precision = model, precision
        self._tokenizer = tokenizer = pretrained.load_tokenizer(model)
        stated = getattr(config, "max_position_embeddings", None)
        self._context: int = stated or min(tokenizer.model_max_length, LONGEST_CONTEXT)
        self._end: int = config.eos_token_id
        self._start = set_languages(tokenizer, source, target) if source and target else []
        # The unknown token stays in an answer, so that a check finds the loss.
        self._silent = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        self._evidence = lru_cache(maxsize=64)(self._gather_evidence)
        self.can_encode = pretrained.encodable(tokenizer)
        self._compute_type = ctranslate.compute_type(
            config.model_type, precision, hardware.device()
        )
        if precision == "int8" and not self._compute_type:
            raise InputError(f"{model}: int8 is not available for {config.model_type} models")
        tuning = pretrained.tuning(model)
        untuned = "plain" if config.model_type in TRANSLATION_ONLY else "instruction"
        formats = f"{self._compute_type} {hardware.device()} {hardware.float_dtype(precision)}"
        formats += " int8" * runs_in_int8(precision)
        languages = f"{source}-{target}" if self._start else ""
        self.info = ModelInfo(
            name=model,
            identity=f"{pretrained.identity(model)} {formats} {languages}",
            template=tuning.template if tuning else untuned,
            slots=384,
            architecture="seq2seq",
            one_language_pair=bool(self._start),
            weights=pretrained.fingerprint(model),
            tuned_examples=tuning.examples if tuning else None,
        )

    @cached_property
    def _torch(self) -> TorchRunner:
        return TorchRunner(self._model, self._precision, self._start)

    @cached_property
    def _fastest(self) -> Runner:
        if not self._compute_type:
            return self._torch
        return ctranslate.CTranslateRunner(
            self._model, self._compute_type, self._tokenizer, self._start
        )

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        futures: list[Future[Completion]] = [Future() for _ in requests]
        rows = {}
        for index, request in enumerate(requests):
            try:
                rows[index] = self._row(request)
            except ContextError as error:
                futures[index].set_exception(error)
        for guided in {bool(row.guide) for row in rows.values()}:
            chosen = {index: row for index, row in rows.items() if bool(row.guide) == guided}
            answers = (self._torch if guided else self._fastest).generate(list(chosen.values()))
            for (index, row), decoded in zip(chosen.items(), answers, strict=True):
                outputs = tuple(self._output(requests[index], row, answer) for answer in decoded)
                written = sum(output.tokens for output in outputs)
                futures[index].set_result(Completion(outputs, len(row.prompt), written))
        return futures

    def teach(
        self, requests: Sequence[Request], answers: Sequence[str]
    ) -> Iterator[tuple[Evidence, list[int], "Tensor"]]:
        """For training the guide: evidence, the right tokens, and the model's opinion at each."""
        lessons = []
        for request, tokens in zip(requests, self._encode_targets(list(answers)), strict=True):
            try:
                row = self._row(request)
            except ContextError:
                continue
            if row.evidence and len(tokens) < row.limit:
                lessons.append((row.prompt, row.evidence, tokens))
        prompts, right = [lesson[0] for lesson in lessons], [lesson[2] for lesson in lessons]
        for index, logprobs in self._torch.teach(prompts, right):
            yield lessons[index][1], [*right[index], self._end], logprobs

    def _encode_targets(self, texts: list[str]) -> list[list[int]]:
        encoded = self._tokenizer(
            text_target=texts, add_special_tokens=False, return_attention_mask=False
        )
        return list(encoded["input_ids"])

    def _gather_evidence(self, source: str, matches: tuple[Match, ...]) -> Evidence:
        return gather_evidence(source, matches, self._encode_targets, self._end)

    def _row(self, request: Request) -> Row:
        prompt = request.prompt
        text = prompt if isinstance(prompt, str) else "\n\n".join(turn.content for turn in prompt)
        tokens = self._tokenizer(text)["input_ids"]
        if len(tokens) > self._context:
            raise context_error(len(tokens), self._context)
        source = self._tokenizer(request.source, add_special_tokens=False)["input_ids"]
        limit = min(answer_limit(len(source)), self._context - 2)
        if not request.guide:
            return Row(tokens, limit, request.beams)
        evidence = self._evidence(request.source, request.evidence)
        return Row(tokens, limit, request.beams, request.guide, evidence)

    def _output(self, request: Request, row: Row, decoded: Decoded) -> Output:
        # A batch may run to its longest limit; an answer must not depend on its neighbours.
        tokens = decoded.tokens[: row.limit]
        shown = [token for token in tokens if token not in self._silent]
        whole = self._tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        text = before_stop(whole, request.stop)
        truncated = len(tokens) == row.limit and text == whole
        return Output(text, decoded.logprob, truncated, len(tokens) + 1)

    def release(self, session: int) -> None:
        """Nothing is kept: an encoder reads its whole prompt anew."""

    def close(self) -> None:
        """The weights go with the object."""
