"""Requests to tokens and back, for encoder-decoder models."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import NamedTuple

from mutatis.backends import pretrained
from mutatis.backends.limits import answer_limit, too_long
from mutatis.backends.seq2seq.language_tokens import set_languages
from mutatis.backends.seq2seq.runner import Decoded, Row, Runner
from mutatis.errors import ContextError, InputError
from mutatis.settings import Precision
from mutatis.types import Completion, ModelInfo, Output, Request

TRANSLATION_ONLY = {"mbart", "marian", "m2m_100", "nllb-moe", "fsmt"}


class _Job(NamedTuple):
    request: Request
    row: Row
    future: Future[Completion]


class Seq2SeqBackend:
    def __init__(
        self, model: str, precision: Precision, source: str | None = None, target: str | None = None
    ) -> None:
        config = pretrained.load_config(model)
        self._tokenizer = pretrained.load_tokenizer(model)
        self._context: int = getattr(config, "max_position_embeddings", None) or min(
            self._tokenizer.model_max_length, 4096
        )
        self._start = set_languages(self._tokenizer, source, target) if source and target else []
        self._runner, engine = self._load_runner(model, config.model_type, precision)
        # The unknown token stays in an answer, where a check finds it; dropped, it would hide a loss.
        self._silent = set(self._tokenizer.all_special_ids) - {self._tokenizer.unk_token_id}
        self.can_encode = pretrained.encodable(self._tokenizer)
        tuning = pretrained.tuning(model)
        untuned = "plain" if config.model_type in TRANSLATION_ONLY else "instruction"
        languages = f"{source}-{target}" if self._start else ""
        self.info = ModelInfo(
            name=model,
            identity=f"{pretrained.identity(model)} {engine} {languages}",
            template=tuning.template if tuning else untuned,
            slots=192,
            beams=True,
            forces=True,
            one_language_pair=bool(self._start),
            weights=pretrained.fingerprint(model),
            tuned_examples=tuning.examples if tuning else None,
        )

    def _load_runner(self, model: str, kind: str, precision: Precision) -> tuple[Runner, str]:
        from mutatis.backends import hardware
        from mutatis.backends.seq2seq import ctranslate

        on_cpu = "int8" if precision == "auto" else precision
        convertible = kind in ctranslate.ARCHITECTURES and on_cpu in ctranslate.COMPUTE_TYPES
        if convertible and (precision == "int8" or hardware.device() == "cpu"):
            runner = ctranslate.CTranslateRunner(model, on_cpu, self._tokenizer, self._start)
            return runner, f"ctranslate2 {on_cpu}"
        if precision == "int8":
            raise InputError(f"{model}: int8 is not available for models of type {kind}")
        from mutatis.backends.seq2seq.torch_runner import TorchRunner

        dtype = hardware.float_dtype(precision)
        return TorchRunner(model, precision, self._start), f"{hardware.device()} {dtype}"

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        futures: list[Future[Completion]] = [Future() for _ in requests]
        jobs = []
        for request, future in zip(requests, futures, strict=True):
            try:
                jobs.append(_Job(request, self._row(request), future))
            except ContextError as error:
                future.set_exception(error)
        self._generate([job for job in jobs if not job.request.force])
        self._score([job for job in jobs if job.request.force])
        return futures

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _answer_tokens(self, text: str) -> list[int]:
        return list(self._tokenizer(text_target=text, add_special_tokens=False)["input_ids"])

    def _row(self, request: Request) -> Row:
        prompt = request.prompt
        text = prompt if isinstance(prompt, str) else "\n\n".join(turn.content for turn in prompt)
        tokens = self._tokenizer(text)["input_ids"]
        forced = [len(self._answer_tokens(answer)) + 2 for answer in request.force]
        if (needed := max([len(tokens), *forced])) > self._context:
            raise too_long(needed, self._context)
        limit = min(answer_limit(len(self._encode(request.source))), self._context - 2)
        return Row(tokens, limit, request.beams)

    def _generate(self, jobs: list[_Job]) -> None:
        answers = self._runner.generate([job.row for job in jobs])
        for job, decoded in zip(jobs, answers, strict=True):
            outputs = tuple(self._output(job, answer) for answer in decoded)
            written = sum(output.tokens for output in outputs)
            job.future.set_result(Completion(outputs, len(job.row.prompt), written))

    def _output(self, job: _Job, decoded: Decoded) -> Output:
        # A batch runs to its longest limit; an answer must not depend on its neighbours.
        tokens = decoded.tokens[: job.row.limit]
        shown = [token for token in tokens if token not in self._silent]
        text = whole = self._tokenizer.decode(shown, clean_up_tokenization_spaces=False)
        for stop in job.request.stop:
            text = text.partition(stop)[0]
        truncated = len(tokens) == job.row.limit and text == whole
        return Output(text, decoded.logprob, truncated, len(tokens) + 1)

    def _score(self, jobs: list[_Job]) -> None:
        prompts = [job.row.prompt for job in jobs for _ in job.request.force]
        answers = [self._answer_tokens(text) for job in jobs for text in job.request.force]
        scored = zip(self._runner.score(prompts, answers), answers, strict=True)
        for job in jobs:
            outputs = tuple(
                Output(text, logprob, tokens=len(answer) + 1)
                for text, (logprob, answer) in zip(job.request.force, scored, strict=False)
            )
            read = len(job.row.prompt) + sum(output.tokens for output in outputs)
            job.future.set_result(Completion(outputs, read))

    def release(self, session: int) -> None:
        """Nothing is kept: an encoder reads its whole prompt anew."""

    def close(self) -> None:
        """The weights go with the object."""
