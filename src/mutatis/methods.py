"""The methods by name: each is a ranking of examples and a policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from mutatis.memory import Memory
from mutatis.retrieval.overlap import by_unigram_overlap
from mutatis.search.fixed import fixed_prompt
from mutatis.search.policy import Bench, Outcome, Policy, Task
from mutatis.search.pool import pool_search
from mutatis.search.prefix import prefix_search
from mutatis.settings import RetrieverName, Settings
from mutatis.types import Match, ModelInfo

FIXED_EXAMPLES = 4
SEQ2SEQ_EXAMPLES = 3
SEARCH_EXAMPLES = 16
EVIDENCE = 32  # matches from which the feature estimator learns a segment's words


@dataclass(frozen=True)
class Method:
    policy: Policy
    retriever: RetrieverName | None = None
    matches: int | None = EVIDENCE  # None: as many as it takes to cover the segment's words


def choose_method(settings: Settings, model: ModelInfo, memory: Memory) -> Method:
    name, retriever = settings.method, settings.retriever
    count = example_count(settings, model)
    matches = max(count, EVIDENCE)
    if name == "auto" and not settings.is_pseudo:
        return Method(lambda bench: pool_search(bench, model, count), retriever or "auto", None)
    if name == "auto":  # a near match's target is no pseudo-translation
        return Method(lambda bench: fixed_prompt(bench, ()), retriever or "auto")
    if name == "zero-shot":
        return same_examples(())
    if name in ("random", "task-level"):
        # Seeded by the text, so that a draw does not depend on the order of work.
        return Method(lambda b: fixed_prompt(b, draw(memory, count, f"{settings.seed} {b.source}")))
    if name in ("bm25", "r-bm25", "tfidf"):
        # R-BM25 pays for each match that it picks.
        wanted = max(count, 1) if (retriever or name) == "r-bm25" else matches
        return Method(lambda b: fixed_prompt(b, b.matches[:count]), retriever or name, wanted)

    def search(bench: Bench) -> Task[Outcome]:
        ranked = bench.matches[:count]
        if name == "qe-overlap":
            ranked = by_unigram_overlap(bench.source, ranked)
        # A perfect score makes the steps after it needless, and a server charges for those.
        look_ahead = not model.remote and name != "oracle"
        return prefix_search(bench, ranked, settings.patience, look_ahead)

    return Method(search, retriever or "bm25", matches)


def example_count(settings: Settings, model: ModelInfo) -> int:
    if settings.examples is not None:
        return settings.examples
    if settings.method in ("qe-bm25", "qe-overlap", "oracle"):
        return SEARCH_EXAMPLES
    if model.tuned_examples is not None:
        return model.tuned_examples
    is_short = settings.method == "auto" and model.architecture == "seq2seq"
    return SEQ2SEQ_EXAMPLES if is_short else FIXED_EXAMPLES


def same_examples(examples: Sequence[Match]) -> Method:
    return Method(lambda bench: fixed_prompt(bench, examples))


def draw(memory: Memory, count: int, seed: str) -> list[Match]:
    places = Random(seed).sample(range(len(memory)), min(count, len(memory)))
    pairs = [memory[place] for place in places]
    return [Match(pair.source, pair.target, 0.0, pair.context) for pair in pairs]
