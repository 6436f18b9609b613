"""Running a model with CTranslate2, after a one-time conversion."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
from filelock import FileLock

from mutatis.backends import pretrained
from mutatis.backends.seq2seq.runner import Decoded, Row, batches
from mutatis.settings import cache_folder

ARCHITECTURES = {"t5", "mt5", "bart", "mbart", "marian", "m2m_100"}
COMPUTE_TYPES = {"int8": "int8", "fp32": "float32"}


class CTranslateRunner:
    def __init__(self, model: str, precision: str, tokenizer: Any, start: list[int]) -> None:
        self._tokenizer = tokenizer
        self._start = self._spell(start)
        cores = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
        # Small products divide badly among threads, so whole batches run side by side.
        threads = max(1, min(4, cores // 2))
        self._workers = min(8, cores // threads)
        self._translator = _load(
            model, COMPUTE_TYPES[precision], inter_threads=self._workers, intra_threads=threads
        )

    def _spell(self, tokens: list[int]) -> list[str]:
        return list(self._tokenizer.convert_ids_to_tokens(tokens))

    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        running = {}
        for batch in batches(rows, self._workers):
            beams = rows[batch[0]].beams
            results = self._translator.translate_batch(
                [self._spell(rows[i].prompt) for i in batch],
                target_prefix=[self._start] * len(batch) if self._start else None,
                beam_size=beams,
                num_hypotheses=beams,
                max_input_length=0,
                max_decoding_length=max(rows[i].limit for i in batch) + len(self._start),
                return_scores=True,
                asynchronous=True,
            )
            running.update(zip(batch, results, strict=True))
        return [self._read(running[i].result()) for i in range(len(rows))]

    def _read(self, result: Any) -> list[Decoded]:
        decoded = []
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            tokens = self._tokenizer.convert_tokens_to_ids(pieces[len(self._start) :])
            # The score is a mean over the language token too, which adds nothing to its sum.
            decoded.append(Decoded(tokens, score * (len(pieces) + 1) / (len(tokens) + 1)))
        return decoded

    def score(self, prompts: Sequence[list[int]], answers: Sequence[list[int]]) -> list[float]:
        results = self._translator.score_batch(
            [self._spell(prompt) for prompt in prompts],
            [self._start + self._spell(answer) for answer in answers],
            max_batch_size=16,
            max_input_length=0,
        )
        scored = [result.log_probs[len(self._start) :] for result in results]
        return [sum(logprobs) / len(logprobs) for logprobs in scored]


def _load(model: str, compute_type: str, **threads: int) -> Any:
    name = f"{pretrained.identity(model)}-{compute_type}-{ctranslate2.__version__}"
    folder = cache_folder() / "models" / name
    folder.parent.mkdir(exist_ok=True)
    with FileLock(f"{folder}.lock"), pretrained.loading(model):
        try:
            return ctranslate2.Translator(str(folder), compute_type=compute_type, **threads)
        except (RuntimeError, ValueError, MemoryError):  # not converted yet, or damaged
            _convert(model, folder, compute_type)
            return ctranslate2.Translator(str(folder), compute_type=compute_type, **threads)


def _convert(model: str, folder: Path, quantization: str) -> None:
    partial = Path(f"{folder}.partial")
    converter = ctranslate2.converters.TransformersConverter(str(pretrained.local_folder(model)))
    converter.convert(str(partial), quantization=quantization, force=True)
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)
