"""`adapt`: from a memory alone, fit the estimator and the guide to its domain and to one model."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from mutatis import build
from mutatis.errors import InputError
from mutatis.evaluation.metrics import CorpusScores, corpus_scores
from mutatis.evaluation.significance import paired_bootstrap
from mutatis.formats.pairs import read_pairs
from mutatis.guidance.files import FILE as GUIDE_FILE
from mutatis.memory.duplicates import duplicate_key
from mutatis.progress import progress_bar
from mutatis.quality.trees import Purpose, TreeEstimator
from mutatis.settings import Settings
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder
from mutatis.training.labels import correlations, scored
from mutatis.training.lessons import split_pairs
from mutatis.training.pools import Pool, Recorder, collect_pools
from mutatis.training.trees import fit_trees, label
from mutatis.translator import Translator
from mutatis.types import GuideFile, Pair, Translation

FEWEST_PAIRS = 40
APART = 0.2  # of the pairs, for measuring
# Shares of the time. The pairs kept apart are translated twice: before, and after.
BEFORE_TIME, GUIDE_TIME, RESERVE = 0.14, 0.14, 0.04
FIRST_CHUNK, CHUNK = 10, 64


@dataclass(frozen=True)
class Gain:
    """`auto` on pairs that were not trained on, without and with the result."""

    trained_pairs: int
    pairs: int
    base_bleu: float
    base_chrf: float
    bleu: float
    chrf: float
    p: float
    pearson: float | None  # of the score and sentence BLEU
    kept: bool  # False: the choice of candidates stays as it was, and only the score is calibrated


def adapt(settings: Settings, folder: RunFolder, budget: Budget, most_pairs: int) -> Gain:
    general = TreeEstimator.general()
    settings = replace(build.with_languages(settings)[0], method="auto", estimator=None)
    with Translator.from_settings(settings, estimator=general) as base, folder.claim("adapt"):
        pairs = _unseen_pairs(base)[:most_pairs]
        count = max(FIRST_CHUNK, round(APART * len(pairs)))
        before: list[Translation] = []
        start = budget.spent
        for chunk in _chunks("Measuring", pairs[:count], budget, BEFORE_TIME * budget.left):
            before += base.translate_held_out(chunk)
        measuring = budget.spent - start
        apart, training = pairs[: len(before)], pairs[count:]

        draft = replace(settings, estimator=str(folder.scratch))
        if shipped := base.pipeline.tools.guide:
            _adapt_guide(base, shipped, training[::-1], folder.scratch, budget)
        recorder = Recorder(general)
        with _sharing(base, draft, recorder) as adapted:
            pools: list[Pool] = []
            seconds = budget.left - measuring - RESERVE * budget.seconds
            for chunk in _chunks("Translating", training, budget, seconds):
                pools += collect_pools(adapted, recorder, chunk)
            if len(pools) < FIRST_CHUNK // 2:
                raise InputError("too few of the memory's pairs could be translated to learn from")
            samples = label(pools, base.target)
            recorder.estimator = trees = fit_trees(samples, general)
            after = adapted.translate_held_out(apart)

        gain = _measure(len(pools), apart, before, after, base.target)
        if not gain.kept:
            trees = fit_trees(samples, general, rank=False)
        purpose = Purpose(base.info.name, base.info.weights, base.source, base.target)

        def save(staged: Path) -> None:
            replace(trees, made_for=purpose).save(staged, asdict(gain))
            if gain.kept and (guide := folder.scratch / GUIDE_FILE).exists():
                guide.replace(staged / GUIDE_FILE)

        folder.publish(save)
    return gain


def _sharing(base: Translator, settings: Settings, recorder: Recorder) -> Translator:
    if settings.max_tokens is not None:
        settings = replace(settings, max_tokens=max(0, settings.max_tokens - base.usage.tokens))
    return Translator.from_settings(settings, base.backend, base.memory, recorder)


def _unseen_pairs(translator: Translator) -> list[Pair]:
    """Shuffled pairs with distinct sources. For a tuned model, those that `finetune` kept apart."""
    settings = translator.settings
    if settings.dev:
        pairs = list(read_pairs(settings.dev, translator.source, translator.target))
    elif translator.info.tuned_examples is not None:
        pairs = split_pairs(translator.memory, None)[1]
    else:
        pairs = list(translator.memory)
    random.Random(settings.seed).shuffle(pairs)
    distinct = list({duplicate_key(pair.source): pair for pair in pairs[:50_000]}.values())
    if len(distinct) < FEWEST_PAIRS:
        raise InputError(
            f"there are {len(distinct)} pairs to learn from; adapt needs {FEWEST_PAIRS}"
        )
    return distinct


def _chunks(
    label: str, pairs: Sequence[Pair], budget: Budget, seconds: float
) -> Iterator[Sequence[Pair]]:
    """The pairs, some at a time, for as long as the next chunk will end within the seconds."""
    start, done, size = budget.spent, 0, FIRST_CHUNK
    with progress_bar(label, 100) as advance:
        shown = 0.0
        while size > 0 and done < len(pairs):
            yield pairs[done : done + size]
            done += size
            used = budget.spent - start
            share = 100 * min(1.0, max(done / len(pairs), used / max(seconds, 1e-9)))
            advance(share - shown)
            shown = share
            size = int(min(CHUNK, (seconds - used) * done / used))


def _adapt_guide(
    base: Translator, shipped: GuideFile, pairs: Sequence[Pair], folder: Path, budget: Budget
) -> None:
    from mutatis.guidance.network import load_guide, save_guide
    from mutatis.training.guide import MOST_LESSONS, fit_guide, observe

    # Fitting takes about half as long again as observing.
    chunks = _chunks("Observing", pairs[:MOST_LESSONS], budget, GUIDE_TIME * budget.left)
    lessons = [lesson for chunk in chunks for lesson in observe(base, chunk)]
    if lessons:
        save_guide(fit_guide(lessons, load_guide(shipped), epochs=2), folder / GUIDE_FILE)


def _measure(
    trained: int,
    pairs: Sequence[Pair],
    before: Sequence[Translation],
    after: Sequence[Translation],
    language: str,
) -> Gain:
    def scores(translations: Sequence[Translation]) -> CorpusScores:
        if any(translation.stop == "cap" for translation in translations):
            raise InputError("--max-tokens was reached; the same command goes on from here")
        references = [pair.target for pair in pairs]
        return corpus_scores([each.text for each in translations], references, language)

    old, new = scores(before), scores(after)
    pearson = correlations(*scored(after, new.sentence_bleus())).get("pearson")
    kept = new.bleu + new.chrf > old.bleu + old.chrf
    p = paired_bootstrap(old, new).bleu
    return Gain(trained, len(pairs), old.bleu, old.chrf, new.bleu, new.chrf, p, pearson, kept)
