"""Retrieval's speed against rank_bm25 and bm25s, and how indexing scales.

    python benchmarks/retrieval.py DATA [scale] [search] [command] [quality]

DATA holds it/memory.de, it/memory.en, it/dev.de and it/dev.en. Needs rank-bm25, bm25s and numba.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import islice
from pathlib import Path

from rapidfuzz.distance import Indel, Levenshtein

from mutatis.evaluation.metrics import sentence_chrf
from mutatis.formats.text import read_lines
from mutatis.memory import Memory
from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import moses_tokenizer, words

TOP = 100
ROUNDS = 3

# What a user of bm25s would write to print the same JSON lines.
BM25S_SCRIPT = """
import json, sys
folder, path, backend = sys.argv[1:]
if backend == "numpy":
    sys.modules["numba"] = None  # as if it were not installed: importing it takes time
import bm25s
index = bm25s.BM25.load(folder, load_corpus=True, show_progress=False, backend=backend)
queries = open(path, encoding="utf-8").read().splitlines()
tokens = bm25s.tokenize(queries, stopwords=None, return_ids=False, show_progress=False)
pairs, scores = index.retrieve(tokens, k=100, show_progress=False)
for query, found, values in zip(queries, pairs, scores.tolist()):
    matches = [{**pair, "score": score} for pair, score in zip(found, values)]
    print(json.dumps({"source": query, "matches": matches}, ensure_ascii=False))
"""

# Start-up is left out, since it would flatter the ratio.
INDEX_SCRIPT = """
import resource, sys, time
import filelock, rapidfuzz, scipy.sparse
from mutatis.memory import Memory
start = time.perf_counter()
Memory.open([sys.argv[1]], "de", "en").retriever(sys.argv[2])
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def search(data: Path, scratch: Path) -> None:
    from rank_bm25 import BM25Okapi

    memory = Memory.open([data / "it/memory"], "de", "en")
    queries = read_lines(data / "it/dev.de")
    tokenize = moses_tokenizer("de")
    pairs = list(memory)
    peer = BM25Okapi([tokenize(pair.source) for pair in pairs])
    sample = queries[::80]
    start = time.perf_counter()
    for query in sample:
        peer.get_top_n(tokenize(query), pairs, TOP)
    peer_rate = len(sample) / (time.perf_counter() - start)
    # Its time goes by tokens, so correct for a sample whose queries are longer or shorter.
    peer_rate *= _mean_tokens(sample) / _mean_tokens(queries)
    print(f"rank_bm25: {peer_rate:.1f} queries/s")

    for query, matches in zip(
        sample[:5], memory.retriever("bm25").search(sample[:5], TOP), strict=True
    ):
        expected = sorted(peer.get_scores(tokenize(query)), reverse=True)[:TOP]
        if max(abs(m.score - score) for m, score in zip(matches, expected, strict=True)) > 1e-9:
            sys.exit(f"the scores differ from rank_bm25's for: {query}")
    del peer, pairs

    for name in ("bm25", "auto", "tfidf"):
        retriever, times = memory.retriever(name), []
        for _ in range(ROUNDS):
            start = time.perf_counter()
            for query in queries:
                retriever.search([query], TOP)
            times.append(time.perf_counter() - start)
        rate = len(queries) / min(times)
        print(f"{name}: {rate:,.0f} queries/s, {rate / peer_rate:,.0f} times rank_bm25")


def command(data: Path, scratch: Path) -> None:
    import bm25s

    prefix, queries = data / "it/memory", data / "it/dev.de"
    memory = Memory.open([prefix], "de", "en")
    corpus = [{"source": pair.source, "target": pair.target} for pair in memory]
    peer = bm25s.BM25(method="atire", idf_method="robertson")
    tokens = bm25s.tokenize([p["source"] for p in corpus], stopwords=None, show_progress=False)
    peer.index(tokens, show_progress=False)
    peer.save(scratch / "bm25s", corpus=corpus, show_progress=False)

    commands = {
        f"bm25s, {backend}": ["-c", BM25S_SCRIPT, scratch / "bm25s", queries, backend]
        for backend in ("numpy", "numba")
    }
    for name in ("auto", "bm25"):
        memory.retriever(name)
        options = f"--from de --to en --retriever {name} --examples {TOP} --json".split()
        commands[name] = ["-m", "mutatis", "match", queries, "--memory", prefix, *options]
    rounds = [{name: _time(line) for name, line in commands.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in commands}
    peer_seconds = min(best["bm25s, numpy"], best["bm25s, numba"])
    for name, seconds in best.items():
        print(f"{name}: {seconds:.2f} s, {seconds / peer_seconds:.2f} of the faster bm25s script")


def scale(data: Path, scratch: Path) -> None:
    sizes = (100_000, 1_000_000)
    for language in ("de", "en"):
        lines = read_lines(data / f"it/memory.{language}")
        for size in sizes:
            with (scratch / f"{size}.{language}").open("w", encoding="utf-8") as file:
                file.writelines(islice(_varied(lines), size))
    for name in ("auto", "bm25"):
        rounds = [[_index(scratch / str(size), name) for size in sizes] for _ in range(2)]
        (small, _), (large, megabytes) = map(min, zip(*rounds, strict=True))
        print(
            f"{name}: 100,000 pairs {small:.2f} s, 1,000,000 pairs {large:.2f} s "
            f"({large / small:.1f} times), peak {megabytes:.0f} MB"
        )


def quality(data: Path, scratch: Path) -> None:
    """Mean chrF of the top match's target, by the similarity that reranks BM25's best."""
    lexical = Memory.open([data / "it/memory"], "de", "en").retriever("auto").lexical
    queries, references = read_lines(data / "it/dev.de"), read_lines(data / "it/dev.en")
    pools = [[m for m in pool if m.score > 0] for pool in lexical.search(queries, TOP)]
    similarities = {
        "none (BM25's order)": lambda a, b: 0,
        "words, Levenshtein": lambda a, b: Levenshtein.normalized_similarity(words(a), words(b)),
        "words, Indel": lambda a, b: Indel.normalized_similarity(words(a), words(b)),
        "characters, Levenshtein": Levenshtein.normalized_similarity,
        "characters, Indel (auto)": similarity,
    }
    chrf = cache(sentence_chrf)
    for name, measure in similarities.items():
        total = 0.0
        for query, reference, pool in zip(queries, references, pools, strict=True):
            if values := [measure(query, match.source) for match in pool]:
                total += chrf(pool[values.index(max(values))].target, reference, "en")
        print(f"{name}: chrF {total / len(queries):.1f}")


def _varied(lines: list[str]):
    """Random lines, each with a made-up word, so that pairs differ and the vocabulary grows."""
    draw = random.Random(0)
    while True:
        yield f"{draw.choice(lines)} w{draw.randrange(500_000)}\n"


def _index(prefix: Path, name: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as empty:
        line = [sys.executable, "-c", INDEX_SCRIPT, prefix, name]
        output = subprocess.check_output(line, env={**os.environ, "MUTATIS_CACHE": empty})
    seconds, megabytes = map(float, output.split())
    return seconds, megabytes


def _time(arguments: list) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def _mean_tokens(texts: list[str]) -> float:
    tokenize = moses_tokenizer("de")
    return sum(len(tokenize(text)) for text in texts) / len(texts)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, search, command, quality)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= parts.keys():
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MUTATIS_CACHE"] = folder
        for chosen in sys.argv[2:] or parts:
            print(f"\n{chosen}", flush=True)
            parts[chosen](Path(sys.argv[1]), Path(folder))
