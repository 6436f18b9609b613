"""`finetune`: tune a translation model on a memory, and measure it against the base model."""

import gc
import random
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import torch

from mutatis.backends import pretrained
from mutatis.build import with_languages
from mutatis.errors import InputError
from mutatis.evaluation.metrics import CorpusScores, corpus_scores
from mutatis.evaluation.significance import paired_bootstrap
from mutatis.formats.pairs import read_pairs
from mutatis.memory import Memory
from mutatis.progress import progress_bar
from mutatis.prompts import TEMPLATES, load_template
from mutatis.settings import Settings
from mutatis.training import speed
from mutatis.training.batches import Sample, by_length
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder
from mutatis.training.holdout import sample
from mutatis.training.learners import Learner, weight_bytes
from mutatis.training.lessons import Lessons, split_pairs, worth
from mutatis.training.loop import Outcome, train
from mutatis.training.recipe import Recipe
from mutatis.translator import Translator
from mutatis.types import Pair

MEASURED_PAIRS = 300
TEMPLATE_FILE = "template.jinja"
CONVERTING_BYTES_PER_SECOND = 60e6  # a back end's first load of a model


@dataclass(frozen=True)
class Verdict:
    """Both models' greedy translations of pairs that were not trained on."""

    pairs: int
    base_bleu: float
    base_chrf: float
    bleu: float
    chrf: float
    p: float  # of the difference in BLEU, by paired bootstrap

    @property
    def improved(self) -> bool:
        return self.bleu >= self.base_bleu and self.chrf > self.base_chrf


def tune(
    settings: Settings,
    examples: int,
    folder: RunFolder,
    recipe: Recipe,
    budget: Budget,
    lora: bool | None = None,
) -> tuple[Outcome, Verdict]:
    """Of the settings it reads the memory, languages, model, template and development pairs."""
    speed.keep_few_kernels()
    settings, source, target = with_languages(settings)
    memory = Memory.open(settings.memory, source, target)
    dev = list(read_pairs(settings.dev, source, target)) if settings.dev else None
    pairs, apart = split_pairs(memory, dev)
    if examples and settings.template == "plain":
        raise InputError("the plain template shows no examples; choose another, or --examples 0")
    base = replace(settings, dev=None, cache=False)
    pretrained.load_config(base.model)  # a mistyped name should leave no folder behind
    job = [[(p.source, p.target) for p in [*pairs, *apart]], base.model, base.template, examples]
    with folder.claim([*job, lora, asdict(recipe)]):
        held = sample(apart, folder.settled("dev_pairs", budget.affords(8, 64, MEASURED_PAIRS)))
        before, seconds, template = _translate(base, memory, held, examples)
        if template == "plain" and examples:
            template = "labelled"  # a model that only translates must learn to read examples
        torch.manual_seed(recipe.seed)  # for new adapters
        learner = Learner(base.model, source, target, lora)
        can_encode = pretrained.encodable(learner.tokenizer)
        lessons = Lessons(
            memory, apart, load_template(template), examples, can_encode, learner.encode
        )
        task = TranslationTask(learner, lessons, pairs, held)
        reserve = seconds + weight_bytes(base.model) / CONVERTING_BYTES_PER_SECOND
        outcome = train(task, recipe, budget, folder.scratch, reserve)
        task.publish(folder, pretrained.Tuning(template, examples, source, target))
        del task, lessons, learner
        gc.collect()
        tuned = replace(base, model=str(folder.path), template=None)
        after, _, _ = _translate(tuned, memory, held, examples)
        p = paired_bootstrap(before, after).bleu
        verdict = Verdict(len(held), before.bleu, before.chrf, after.bleu, after.chrf, p)
        folder.record({"base": base.model, **asdict(recipe), **asdict(outcome), **asdict(verdict)})
    return outcome, verdict


def _translate(
    settings: Settings, memory: Memory, pairs: Sequence[Pair], examples: int
) -> tuple[CorpusScores, float, str]:
    """The model's scores as `translate` runs it, the seconds that this took, and its template."""
    settings = replace(settings, method="zero-shot")
    if examples:
        settings = replace(settings, method="bm25", retriever="auto", examples=examples)
    with Translator.from_settings(settings, memory=memory) as translator:
        start = time.monotonic()
        with progress_bar(f"Measuring {settings.model}", len(pairs)) as advance:
            texts = [each.text for each in translator.translate_held_out(pairs, advance)]
        scores = corpus_scores(texts, [pair.target for pair in pairs], memory.target)
        return scores, time.monotonic() - start, settings.template or translator.info.template


class TranslationTask:
    """Checkpoints are chosen by likelihood, which is cheaper and far less noisy than BLEU."""

    measure = "log-probability per token"
    batch_tokens = 3072

    def __init__(
        self, learner: Learner, lessons: Lessons, pairs: Sequence[Pair], held: Sequence[Pair]
    ) -> None:
        self._learner, self._lessons, self._pairs = learner, lessons, pairs
        self.model, self.learning_rate = learner.model, learner.learning_rate
        self.loss, self.relative_rates = learner.loss, learner.relative_rates
        self.worth = [worth(pair) for pair in pairs]
        self._dev = lessons.samples(held, random.Random(0))
        if not self._dev:
            raise InputError("no development pair is intact and fits the model's context")

    def encode(self, indexes: Sequence[int], chance: random.Random) -> list[Sample]:
        return self._lessons.samples([self._pairs[index] for index in indexes], chance)

    def score(self) -> float:
        batches = [[self._dev[i] for i in each] for each in by_length(self._dev, self.batch_tokens)]
        sizes = [sum(each.lengths[1] for each in batch) for batch in batches]
        losses = [
            self.loss(batch).item() * size for batch, size in zip(batches, sizes, strict=True)
        ]
        return -sum(losses) / sum(sizes)

    def publish(self, folder: RunFolder, tuning: pretrained.Tuning) -> None:
        def save(staged: Path) -> None:
            self._learner.save(staged)
            if tuning.template in TEMPLATES:
                tuning.save(staged)
            else:
                shutil.copyfile(tuning.template, staged / TEMPLATE_FILE)
                replace(tuning, template=TEMPLATE_FILE).save(staged)

        folder.publish(save)
