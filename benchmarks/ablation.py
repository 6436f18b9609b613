"""What each part of `auto` adds, for an encoder-decoder model. A row has the parts above it.

python benchmarks/ablation.py DATA/it [--from de --to en] [--segments N]
"""

import math
from contextlib import nullcontext
from dataclasses import replace
from unittest.mock import patch

from quality import load_task, task_parser

from mutatis import Translator
from mutatis.build import load_backend
from mutatis.evaluation.metrics import corpus_scores
from mutatis.methods import Method
from mutatis.quality.trees import TreeEstimator
from mutatis.search.fixed import fitted
from mutatis.search.near_copy import NearCopies
from mutatis.search.policy import Ask, Outcome


def first_answer(beams, guided):
    """The closest example, and the model's own favourite among the intact answers."""

    def policy(bench):
        found = yield from fitted(bench, Ask("closest", tuple(bench.matches[:1]), beams, guided))
        return Outcome(next((c for c in found if not c.broken), None), tuple(found), "fixed")

    return policy


class Limited:
    """The shipped estimator, shown only the candidates from some prompts."""

    def __init__(self, *origins):
        self._origins, self._trees = origins, TreeEstimator.general()

    def score(self, cases):
        return [self._score(case) for case in cases]

    def _score(self, case):
        shown = [c for c in case.candidates if c.origin.startswith(self._origins)]
        shown = shown or case.candidates
        (scores,) = self._trees.score([replace(case, candidates=shown)])
        return [100 + scores[shown.index(c)] if c in shown else 0 for c in case.candidates]


ROWS = {
    "One BM25 example, greedy": Method(first_answer(1, False), "bm25"),
    "Reranking by edit similarity": Method(first_answer(1, False), "auto"),
    "A beam of four": Method(first_answer(4, False), "auto"),
    "The guide": Method(first_answer(4, True), "auto"),
    "Matches that cover the other words": Method(first_answer(4, True), "auto", None),
    "The estimator picks from the beam": Limited("closest"),
    "A prompt without examples": Limited("closest", "zero-shot"),
    "A prompt with complementary examples": Limited("closest", "zero-shot", "complementary"),
    "The closest match's own target": Limited(""),
    "The check for near copies": TreeEstimator.general(),
    "No further prompts after a sure answer": None,
}


def main():
    settings, pairs = load_task(task_parser(__doc__).parse_args())
    backend = load_backend(settings)
    for name, part in ROWS.items():
        estimator = None if isinstance(part, Method) else part
        unchecked = patch.object(NearCopies, "flag", lambda _, same: same)
        with (
            unchecked if isinstance(part, Method | Limited) else nullcontext(),
            patch("mutatis.search.pool.SURE", math.inf) if part else nullcontext(),
            Translator.from_settings(settings, backend, estimator=estimator) as translator,
        ):
            if isinstance(part, Method):
                translator.pipeline = replace(translator.pipeline, method=part)
            texts = [each.text for each in translator.translate([pair.source for pair in pairs])]
        scores = corpus_scores(texts, [pair.target for pair in pairs], settings.target)
        print(f"| {name} | {scores.bleu:.1f} | {scores.chrf:.1f} |", flush=True)


if __name__ == "__main__":
    main()
