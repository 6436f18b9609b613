"""Which entries of a document to translate, and how their translations go back in."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mutatis.calls import Usage
from mutatis.formats.pairs import reviewed_pairs
from mutatis.memory import Memory
from mutatis.protocols import Backend, Document
from mutatis.quality.estimator import Estimator
from mutatis.settings import Settings
from mutatis.translator import Progress, Translator
from mutatis.types import Fill, Pair, Rendered, Translation


def fill_for(translation: Translation, model_name: str) -> Fill:
    if translation.stop == "exact":
        provenance = "exact match"
    elif translation.score is None:
        provenance = "nothing to translate"
    else:
        provenance = f"{model_name}, score {translation.score:.0f}"
    return Fill(translation.text, translation.needs_review, provenance)


def open_indexes(document: Document, replace_drafts: bool) -> list[int]:
    """Of the entries that are to be filled."""
    wanted = {"empty", "draft"} if replace_drafts else {"empty"}
    return [i for i, entry in enumerate(document.entries) if entry.state in wanted]


def _is_known(pair: Pair, memory: Memory) -> bool:
    known = {match.target for match in memory.exact(pair.source) if match.context == pair.context}
    return known == {pair.target}


class DocumentJob:
    """The empty entries of a document. Its reviewed ones join the memory, for this job alone."""

    def __init__(self, document: Document, translator: Translator, replace_drafts: bool = False):
        self._document = document
        self._translator = translator
        self.indexes = open_indexes(document, replace_drafts)
        self.segments = [document.entries[i].segment for i in self.indexes]
        reviewed = reviewed_pairs(document) if self.indexes else []
        # Pairs that came from the memory would only change the prompts, and void stored answers.
        self.own = [pair for pair in reviewed if not _is_known(pair, translator.memory)]
        self.memory = translator.memory.with_pairs(self.own) if self.own else translator.memory

    def stream(self, progress: Progress | None = None) -> Iterator[Translation]:
        return self._translator.stream(self.segments, progress, self.memory)

    def render(self, translations: Iterable[Translation]) -> Rendered:
        """The document with a translation for each of `segments`; failed ones are left out."""
        fills = {
            index: fill_for(translation, self._translator.info.name)
            for index, translation in zip(self.indexes, translations, strict=True)
            if translation.error is None
        }
        return self._document.render(fills)


class Translators:
    """A translator for each language pair of a run. They share one model and one cap on tokens."""

    def __init__(self, backend: Backend | None = None, estimator: Estimator | None = None) -> None:
        self._backend = backend
        self._estimator = estimator
        self._made: list[Translator] = []
        self._current: Settings | None = None

    def get(self, settings: Settings) -> Translator:
        if settings != self._current:
            self._current = settings
            if settings.max_tokens is not None:
                left = max(0, settings.max_tokens - self.usage.tokens)
                settings = replace(settings, max_tokens=left)
            made = Translator.from_settings(settings, self._backend, estimator=self._estimator)
            self._made.append(made)
            if not made.info.one_language_pair:
                self._backend = made.backend
        return self._made[-1]

    @property
    def usage(self) -> Usage:
        total = Usage()
        for made in self._made:
            total.add(made.usage)
        return total

    def close(self) -> None:
        for translator in reversed(self._made):
            translator.close()
