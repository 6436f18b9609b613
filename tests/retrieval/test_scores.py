"""The retrievers against the libraries and descriptions that define them."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi
from sacremoses import MosesTokenizer
from sklearn.feature_extraction.text import TfidfVectorizer

from mutatis.memory import Memory
from mutatis.retrieval.overlap import by_unigram_overlap
from mutatis.retrieval.recall import by_ngram_recall
from mutatis.retrieval.tokens import words
from mutatis.types import Match, Pair

MOSES = MosesTokenizer("de")
WORDS = ["Datei", "datei", "die", "öffnen", "nicht", "z.B.", "E-Mail", "3,5", "&", "a", "文件", "."]
sentences = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
corpora = st.lists(sentences, max_size=12).map(lambda texts: [*texts, "Datei öffnen"])


def numbered(sources):
    return Memory.from_pairs([Pair(text, str(n)) for n, text in enumerate(sources)], "de", "en")


def assert_best(matches, expected, k):
    """The matches are distinct pairs, each has its reference score, and none is better."""
    scores = [match.score for match in matches]
    assert len({match.target for match in matches}) == len(matches)
    assert scores == pytest.approx([expected[int(match.target)] for match in matches], abs=1e-9)
    assert scores == pytest.approx(sorted(expected, reverse=True)[:k], abs=1e-9)


@given(corpora, sentences, st.integers(1, 15))
def test_bm25_equals_rank_bm25_also_where_the_idf_floor_is_negative(sources, query, k):
    peer = BM25Okapi([MOSES.tokenize(source) for source in sources])
    [matches] = numbered(sources).retriever("bm25").search([query], k)
    assert_best(matches, peer.get_scores(MOSES.tokenize(query)), k)


@pytest.mark.parametrize("k", [1, 16, 100])
def test_bm25_finds_the_exact_best_of_many(k):
    draw = random.Random(k)
    vocabulary = [f"w{rank}" for rank in range(1, 800)]
    zipf = [1 / rank for rank in range(1, 800)]
    texts = [draw.choices(vocabulary, zipf, k=draw.randint(1, 14)) for _ in range(3040)]
    queries, corpus = texts[:40], texts[40:]
    peer = BM25Okapi(corpus)
    found = numbered(map(" ".join, corpus)).retriever("bm25").search([*map(" ".join, queries)], k)
    for query, matches in zip(queries, found, strict=True):
        assert_best(matches, peer.get_scores(query), k)


@pytest.mark.parametrize(("name", "options"), [("tfidf", {"analyzer": words}), ("tfidf-paper", {})])
@given(corpora, sentences, st.integers(1, 15))
def test_tfidf_equals_scikit_learn(name, options, sources, query, k):
    peer = TfidfVectorizer(**options)
    expected = np.ravel((peer.fit_transform(sources) @ peer.transform([query]).T).toarray())
    [matches] = numbered(sources).retriever(name).search([query], k)
    assert_best(matches, expected, k)


@pytest.mark.parametrize("name", ["bm25", "tfidf", "tfidf-paper"])
def test_the_papers_retrievers_keep_repeats_and_fill_the_list_in_the_memorys_order(name):
    pairs = [Pair(text, text.upper()) for text in ["eins", "zwei", "drei", "zwei", "vier", "fünf"]]
    [matches] = Memory.from_pairs(pairs, "de", "en").retriever(name).search(["zwei"], 4)
    assert [match.source for match in matches] == ["zwei", "zwei", "eins", "drei"]
    assert [match.score > 0 for match in matches] == [True, True, False, False]


QUERY = "Die Datei kann nicht geöffnet werden ."
POOL = [
    "Die Datei kann nicht gelöscht werden .",
    "Die Datei kann nicht gelesen werden .",
    "Der Ordner konnte nicht geöffnet werden .",
    "Die Hilfe",
    "Drucker einrichten",
]


def test_r_bm25_reproduces_the_test_vector():
    picks = list(by_ngram_recall(QUERY, [Match(text, str(n), 0) for n, text in enumerate(POOL)]))
    assert [match.target for match in picks] == ["0", "2", "1", "3"]
    assert [round(match.score, 2) for match in picks] == [48.89, 61.53, 23.46, 21.08]


def test_r_bm25_picks_from_bm25s_pool():
    retriever = numbered(POOL).retriever("r-bm25")
    [matches] = retriever.search([QUERY], 3)
    assert [match.target for match in matches] == ["0", "2", "1"]
    assert retriever.search(["Hilfe", "Unbekannt"], 3) == [[Match("Die Hilfe", "3", 100)], []]


def test_unigram_overlap_counts_distinct_words_and_keeps_ties_in_order():
    sources = ["Datei Datei Datei", "die Hilfe", "Die Datei fehlt.", "Die Hilfe"]
    ordered = by_unigram_overlap("Die Datei öffnen.", [Match(text, "", 1) for text in sources])
    assert [sources.index(match.source) for match in ordered] == [2, 0, 3, 1]
