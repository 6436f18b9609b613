import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.evaluation import tokenizers
from mutatis.evaluation.metrics import CHUNK, corpus_scores, sentence_bleu, sentence_chrf
from mutatis.evaluation.tokenizers import choose_tokenizer

PIECES = [*"ab1.,-' \t\n\u00a0文件😀", "the ", "file ", "&amp;", "<skipped>", "-\n"]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
corpora = st.lists(st.tuples(texts, texts), min_size=1, max_size=12)


@pytest.mark.parametrize("tokenizer", ["13a", "zh", "char"])
@given(corpus=corpora)
def test_scores_and_signatures_equal_sacrebleus(tokenizer, corpus):
    hypotheses, references = map(list, zip(*corpus, strict=True))
    scores = corpus_scores(hypotheses, references, tokenizer=tokenizer)
    bleu, chrf = sacrebleu.BLEU(tokenize=tokenizer), sacrebleu.CHRF()
    assert scores.bleu == pytest.approx(bleu.corpus_score(hypotheses, [references]).score)
    assert scores.chrf == pytest.approx(chrf.corpus_score(hypotheses, [references]).score)
    assert scores.bleu_signature == str(bleu.get_signature())
    assert scores.chrf_signature == str(chrf.get_signature())
    assert scores.bleu_counts.tolist() == bleu._extract_corpus_statistics(hypotheses, [references])
    assert scores.chrf_counts.tolist() == chrf._extract_corpus_statistics(hypotheses, [references])


@given(corpora)
def test_a_corpus_gives_each_segments_own_score(corpus):
    scores = corpus_scores(*zip(*corpus, strict=True), "en")
    assert scores.sentence_bleus() == [sentence_bleu(*pair, "en") for pair in corpus]
    assert scores.sentence_chrfs() == [sentence_chrf(*pair, "en") for pair in corpus]


def test_a_corpus_of_several_chunks():
    references = [f"Page {n} of {n % 7} was not printed." for n in range(2 * CHUNK + 1)]
    hypotheses = [f"Page {n} of {n % 3} was printed." for n in range(2 * CHUNK + 1)]
    expected = sacrebleu.corpus_bleu(hypotheses, [references]).score
    assert corpus_scores(hypotheses, references).bleu == pytest.approx(expected)


def test_a_perfect_short_segment_scores_exactly_100():
    assert sentence_bleu("Save", "Save", "en") == sentence_chrf("Save", "Save", "en") == 100


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh-Hant", "無法開啟檔案 %s", "zh"),
        ("zh_CN", "无法打开 LibreOffice 文件", "zh"),
        ("ja", "設定を保存", "char"),
        ("ko", "파일을 열 수 없습니다", "char"),
        ("th", "ไม่สามารถเปิดแฟ้มได้", "char"),
        ("vi", "Không thể mở tập tin", "13a"),
        ("en", "The character 文 stands for writing in general", "13a"),
    ],
)
def test_the_tokenizer_follows_the_language_or_the_script(monkeypatch, language, text, expected):
    monkeypatch.setattr(tokenizers, "find_spec", lambda module: None)
    assert choose_tokenizer(language, []) == choose_tokenizer(None, [text]) == expected


def test_mecab_is_used_where_it_is_installed(monkeypatch):
    monkeypatch.setattr(tokenizers, "find_spec", lambda module: True)
    assert choose_tokenizer(None, ["設定を保存"]) == "ja-mecab"
    assert choose_tokenizer("ko-KR", []) == "ko-mecab"


def test_sides_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="1 translations cannot be scored against 2 references"):
        corpus_scores(["a"], ["a", "b"])
