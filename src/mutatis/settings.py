"""Every option of a translator, declared once for Python, the command line and `mutatis.toml`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from mutatis.errors import InputError

Method = Literal[
    "auto", "zero-shot", "random", "task-level", "bm25", "r-bm25", "tfidf",
    "qe-bm25", "qe-overlap", "oracle",
]  # fmt: skip
Precision = Literal["auto", "fp32", "bf16", "fp16", "int8"]
RetrieverName = Literal["auto", "bm25", "r-bm25", "tfidf", "tfidf-paper"]

DEFAULT_MODEL = "Qwen/Qwen3-4B-Instruct-2507"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to translate.

    Parameters
    ----------
    memory
        A TMX, PO, XLIFF, CSV, TSV or xlsx file, a folder of them, or a Moses prefix. Repeatable.
    source
        Source language, such as de or pt-BR. Default: what the file states.
    target
        Target language. Default: what the file states.
    model
        A model hub name, a folder, a server's model name, or pseudo.
    api_base
        URL of an OpenAI-compatible server. Without it, the model runs in this process.
    concurrency
        Calls in flight to a server.
    precision
        Number format of a local model; auto chooses by the hardware.
    method
        How examples and the answer are chosen.
    retriever
        Ranking of examples, in place of the method's own.
    examples
        Examples in a prompt, or the most that a search may use. Default: the method's own.
    patience
        Steps without a better score after which qe-bm25, qe-overlap and oracle stop.
    estimator
        A folder from adapt or qe train, or a one-output cross-encoder from the model hub.
    template
        paper-qe, paper-chat, labelled, instruction, chat, or a file. Default: by the model.
    references
        Reference translations, a line for each segment. Only for the oracle method.
    dev
        Development pairs, in any memory format, on which random and task-level choose examples.
    trials
        Sets of examples tried on the development pairs. Default: 3 (random), 100 (task-level).
    seed
        Seed of every random draw.
    glossary
        A TBX, CSV, TSV or xlsx glossary. Repeatable.
    style
        Instructions for the model in your own words, such as "Address the reader formally."
    accept_above
        Do not mark translations for review that reach this score and pass every check.
    reuse
        Take exact matches from the memory without calling the model.
    cache
        Keep the model's answers on disk, so that a rerun pays only for what is missing.
    max_tokens
        Stop before the run has used more tokens than this. The same command resumes it.
    """

    memory: Sequence[Path] = ()
    source: str | None = None
    target: str | None = None
    model: str = DEFAULT_MODEL
    api_base: str | None = None
    concurrency: int = 16
    precision: Precision = "auto"
    method: Method = "auto"
    retriever: RetrieverName | None = None
    examples: int | None = None
    patience: int = 8
    estimator: str | None = None
    template: str | None = None
    references: Path | None = None
    dev: Path | None = None
    trials: int | None = None
    seed: int = 0
    glossary: Sequence[Path] = ()
    style: str = ""
    accept_above: float | None = None
    reuse: bool = True
    cache: bool = True
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        for name in ("memory", "glossary"):  # Python callers may give one path, and strings
            given = getattr(self, name) or ()
            paths = [given] if isinstance(given, str | os.PathLike) else given
            object.__setattr__(self, name, tuple(map(Path, paths)))
        object.__setattr__(self, "model", os.fspath(self.model))
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{_option(name)} must be one of {', '.join(choices)}")
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"{_option(name)} must be at least {least}, not {value}")
        if (self.method == "oracle") != (self.references is not None):
            raise InputError("--method oracle needs --references, and no other method may see them")
        if self.method == "task-level" and self.dev is None:
            raise InputError("--method task-level needs development pairs: give --dev")

    @property
    def is_pseudo(self) -> bool:
        return self.model == "pseudo" and not self.api_base

    @property
    def is_local(self) -> bool:
        """Whether a language model runs in this process."""
        return not (self.api_base or self.is_pseudo)


_CHOICES = {
    "method": get_args(Method),
    "precision": get_args(Precision),
    "retriever": get_args(RetrieverName),
}
_LEAST = {"concurrency": 1, "examples": 0, "patience": 1, "trials": 1, "max_tokens": 0}


def _option(name: str) -> str:
    return "--" + name.replace("_", "-")


def cache_folder() -> Path:
    """Where indexes, converted models and answers are kept. Only its owner can read it."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("MUTATIS_CACHE") or user_cache_path("mutatis"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
