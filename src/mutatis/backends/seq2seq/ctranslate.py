"""Running a model with CTranslate2, after a one-time conversion."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ctranslate2
from filelock import FileLock

from mutatis.backends import hardware, pretrained
from mutatis.backends.seq2seq.runner import Decoded, Row, batches
from mutatis.settings import Precision, cache_folder

ARCHITECTURES = {"t5", "mt5", "bart", "mbart", "marian", "m2m_100"}
BATCH_ROWS = 64
BATCH_TOKENS = 4096


def compute_type(architecture: str, precision: Precision, device: str) -> str | None:
    """CTranslate2's name for the precision, if it is the library to use."""
    if architecture not in ARCHITECTURES or (device != "cpu" and precision != "int8"):
        return None
    return {"auto": "int8", "int8": "int8", "fp32": "float32"}.get(precision)


class CTranslateRunner:
    def __init__(self, model: str, numbers: str, tokenizer: Any, start: list[int]) -> None:
        self._tokenizer = tokenizer
        self._start = self._spell(start)
        self._workers, threads = hardware.workers_and_threads()
        with hardware.threads_restored():  # it shares OpenMP's count of threads with torch
            self._translator = _load(
                model, numbers, inter_threads=self._workers, intra_threads=threads
            )
        hardware.keep_freed_memory()

    def _spell(self, tokens: list[int]) -> list[str]:
        return list(self._tokenizer.convert_ids_to_tokens(tokens))

    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        running: dict[int, Any] = {}
        for beams, batch in self._batches(rows):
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

    def _batches(self, rows: Sequence[Row]) -> Iterator[tuple[int, list[int]]]:
        for beams in {row.beams for row in rows}:
            sizes = {i: len(row.prompt) for i, row in enumerate(rows) if row.beams == beams}
            most = min(BATCH_ROWS // beams, -(-len(sizes) // self._workers))
            for batch in batches(sizes, most, BATCH_TOKENS):
                yield beams, batch

    def _read(self, result: Any) -> list[Decoded]:
        decoded = []
        for pieces, score in zip(result.hypotheses, result.scores, strict=True):
            tokens = self._tokenizer.convert_tokens_to_ids(pieces[len(self._start) :])
            # The score is a mean over the language token too, which adds nothing to its sum.
            decoded.append(Decoded(tokens, score * (len(pieces) + 1) / (len(tokens) + 1)))
        return decoded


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

    class Converter(ctranslate2.converters.TransformersConverter):  # type: ignore[misc]
        """Supplies two defaults that CTranslate2 reads and transformers no longer has."""

        def load_model(self, *arguments: Any, **options: Any) -> Any:
            loaded = super().load_model(*arguments, **options)
            if not hasattr(loaded.config, "normalize_before"):
                loaded.config.normalize_before = loaded.config.model_type in ("mbart", "m2m_100")
            return loaded

        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            tokenizer = super().load_tokenizer(*arguments, **options)
            if tokenizer.bos_token is None and "<s>" in tokenizer.get_vocab():
                tokenizer.bos_token = "<s>"
            return tokenizer

    converter = Converter(str(pretrained.local_folder(model)))
    converter.convert(str(partial), quantization=quantization, force=True)
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)
