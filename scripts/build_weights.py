"""Rebuilds the guides and the general estimator that ship in src/mutatis/weights.

    python scripts/build_weights.py DATA

DATA holds it/{memory,dev} and law/memory as German-English Moses files. No test set is read, and
the Koran domain is left out, so that it can show how the weights do on a new domain.
"""

import argparse
import random
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from mutatis import Pair, Settings, Translator
from mutatis.build import load_backend
from mutatis.formats.pairs import read_pairs
from mutatis.guidance.files import SHIPPED, find_guide, shipped_guide
from mutatis.guidance.network import Guide, load_guide, save_guide
from mutatis.quality.indifferent import Indifferent
from mutatis.training.guide import fit_guide, observe
from mutatis.training.pools import Pool, Recorder, collect_pools
from mutatis.training.trees import fit_trees, label

T5, SMOL = "google/flan-t5-base", "HuggingFaceTB/SmolLM2-360M-Instruct"
LONGEST = 400


class Share(NamedTuple):
    """A stretch of a domain's shuffled pairs, and what translates it."""

    domain: str
    source: str
    target: str
    first: int
    last: int
    model: str = T5
    guided: bool = True


SEQ2SEQ_GUIDE = [
    Share("it", "de", "en", 0, 900),
    Share("it", "en", "de", 0, 250),
    Share("law", "de", "en", 0, 220),
    Share("law", "en", "de", 220, 280),
]
CAUSAL_GUIDE = [
    Share("it", "de", "en", 0, 750, SMOL),
    Share("law", "de", "en", 0, 80, SMOL),
    Share("it", "en", "de", 0, 120, SMOL),
]
TREES = [
    Share("it", "de", "en", 900, 2000),
    Share("law", "de", "en", 300, 400),
    Share("it", "en", "de", 1600, 1750),
    # Pools without the guide, as servers make them.
    Share("it", "de", "en", 0, 250, guided=False),
    Share("it", "de", "en", 1750, 1870, model=SMOL, guided=False),
]


def prepare(data: Path, share: Share) -> tuple[Settings, list[Pair]]:
    folder = data / share.domain
    corpus = folder / ("dev" if (folder / "dev.de").exists() else "memory")
    pairs = list(read_pairs(corpus, share.source, share.target))
    random.Random(0).shuffle(pairs)
    pairs = [pair for pair in pairs if max(len(pair.source), len(pair.target)) <= LONGEST]
    settings = Settings(
        memory=[folder / "memory"],
        source=share.source,
        target=share.target,
        model=share.model,
    )
    return settings, pairs[share.first : share.last]


def build_guide(data: Path, shares: list[Share], start: Guide | None = None) -> Guide:
    lessons = []
    for share in shares:
        settings, pairs = prepare(data, share)
        with Translator.from_settings(settings, estimator=Indifferent()) as translator:
            lessons += observe(translator, pairs)
        print(f"{share}: {len(lessons)} lessons", flush=True)
    return fit_guide(lessons, start)


def pools_of(data: Path, share: Share) -> list[Pool]:
    settings, pairs = prepare(data, share)
    recorder = Recorder(Indifferent())
    backend = load_backend(settings)
    if not share.guided:
        backend.info = replace(backend.info, architecture=None)
    with Translator.from_settings(settings, backend, estimator=recorder) as translator:
        return collect_pools(translator, recorder, pairs)


def poorer(pool: Pool, chance: random.Random) -> Pool:
    """The pool as other uses see it: one candidate alone, no log-probabilities, or no memory."""
    case = pool.case
    written = [c for c in case.candidates if c.origin != "memory"] or list(case.candidates)
    unaided = [c for c in written if not c.examples and "/" not in c.origin]
    kind = chance.random()
    if kind < 0.1 and unaided:
        return pool._replace(case=replace(case, matches=(), candidates=unaided))
    greedy = [c for c in case.candidates if "/" not in c.origin] or written
    candidates = [chance.choice(written)] if kind < 0.6 else greedy
    if candidates[0].guided or chance.random() < 0.3:
        candidates = [replace(c, logprob=None, guided=False) for c in candidates]
    return pool._replace(case=replace(case, candidates=candidates))


def first_round(pool: Pool) -> Pool:
    """The pool by which `auto` decides whether to go on."""
    kept = [c for c in pool.case.candidates if c.origin.startswith(("closest", "memory"))]
    return pool._replace(case=replace(pool.case, candidates=kept or pool.case.candidates))


def build_trees(data: Path) -> None:
    samples, chance = [], random.Random(0)
    for share in TREES:
        pools = pools_of(data, share)
        copies = 1 if share.guided else 3
        others = [poorer(pool, chance) for pool in pools for _ in range(copies)]
        others += map(first_round, pools if share.guided else [])
        samples += label(pools + others, share.target)
        print(f"{share}: {len(samples)} pools", flush=True)
    fit_trees(samples).save(SHIPPED, {"pools": len(samples)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=["seq2seq", "causal", "trees"])
    arguments = parser.parse_args()
    if arguments.only in (None, "seq2seq"):
        save_guide(build_guide(arguments.data, SEQ2SEQ_GUIDE), shipped_guide("seq2seq"))
    if arguments.only in (None, "causal"):
        start = load_guide(find_guide("seq2seq"))
        save_guide(build_guide(arguments.data, CAUSAL_GUIDE, start), shipped_guide("causal"))
    if arguments.only in (None, "trees"):
        build_trees(arguments.data)
