from pathlib import Path

import pytest
from fakes import PAIRS, translator_for
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mutatis import InputError, ModelError, Pair, Segment, Translator
from mutatis.documents import DocumentJob
from mutatis.errors import ContextError, RequestError
from mutatis.formats import read_document
from mutatis.quality.indifferent import Indifferent
from mutatis.types import Output

NEW = "Die Datei ist voll."
SEQ2SEQ = {"architecture": "seq2seq"}


def shout(request):
    return request.source.upper()


class Prefers:
    def __init__(self, word):
        self.word = word

    def score(self, cases):
        return [[90.0 if self.word in c.text else 80.0 for c in case.candidates] for case in cases]


def test_the_python_api(tmp_path):
    (tmp_path / "m.tsv").write_text("de\ten\nHallo\tHello\n")
    with Translator(memory=str(tmp_path / "m.tsv"), source="de", target="en", model="pseudo") as t:
        exact, new = t.translate(["Hallo", "Hallo %s"])
        with pytest.raises(InputError, match="list"):
            t.translate("Hallo")
    assert (exact.text, exact.score) == ("Hello", 100)
    assert new.text.endswith(" %s") and "Hallo" not in new.text and 0 < new.score < 100


def test_a_segment_past_the_limit_fails_alone_and_costs_nothing():
    translator = translator_for(shout, method="zero-shot")
    long, short = translator.translate(["Ein Satz. " * 10_001, NEW])
    assert long.error == "the segment is too long: 100,010 characters, and the limit is 100,000"
    assert short.text == NEW.upper() and translator.usage.calls == 1
    (finding,) = translator.pipeline.tools.checker.check(Segment(long.source), "A sentence.")
    assert finding.hard and "too long to check" in finding.message


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.lists(st.sampled_from(["eins", "zwei", "drei", "vier", "fehler", "", "  "]), max_size=30))
def test_each_answer_lands_on_its_own_text_and_is_paid_once(texts):
    def answer(request):
        return RequestError("no") if request.source == "fehler" else shout(request)

    translator = translator_for(answer, method="zero-shot", cache=False, info={"slots": 2})
    results = translator.translate(texts)
    assert [r.text for r in results] == ["" if t == "fehler" else t.upper() for t in texts]
    assert [r.error for r in results] == ["no" if t == "fehler" else None for t in texts]
    assert sorted(r.source for r in translator.backend.requests) == sorted(set(texts) - {"", "  "})
    assert max(translator.backend.batches, default=0) <= 2


def test_an_exact_match_needs_no_call_and_doubt_marks_it():
    pairs = [*PAIRS, Pair("Robbe", "seal", "animal"), Pair("Bank", "bank"), Pair("Bank", "bench")]
    translator = translator_for(shout, pairs)
    results = translator.translate([PAIRS[0].source, Segment("Robbe", "animal"), "Robbe", "Bank"])
    assert [r.text for r in results] == ["The file is empty.", "seal", "seal", "bank"]
    assert [r.needs_review for r in results] == [False, False, True, True]
    assert not translator.backend.requests and translator.usage.reused == 4


def test_a_broken_exact_match_is_not_reused():
    translator = translator_for(lambda _: "Open %s", [Pair("%s öffnen", "Open")])
    assert (
        translator.translate([Segment("%s öffnen", flags=frozenset({"c-format"}))])[0].text
        == "Open %s"
    )


def test_a_plural_form_never_takes_another_forms_translation():
    translator = translator_for(
        lambda _: "5 kites", [Pair("%d Drachen", "%d FEW", "[n=2]")], method="zero-shot"
    )
    few, many = translator.translate([Segment("%d Drachen", count=n) for n in (2, 5)])
    assert (few.text, many.text) == ("%d FEW", "%d kites")


def test_a_broken_candidate_loses_whatever_its_score():
    def answer(request):
        return "The file %s is full." if request.prompt.count("German") == 1 else "The best file."

    translator = translator_for(answer, estimator=Prefers("best"))
    assert translator.translate(["Die Datei %s ist voll."])[0].text == "The file %s is full."


def test_where_every_candidate_is_broken_the_pieces_are_translated():
    translator = translator_for(lambda request: request.source.replace("%s", "").upper())
    (result,) = translator.translate(["Kopiere %s nach oben"])
    assert result.text == "KOPIERE %s NACH OBEN"
    assert "piecemeal" in [finding.check for finding in result.findings]


def test_an_answer_stopped_at_its_limit_is_never_written():
    translator = translator_for(lambda _: Output("The file is", truncated=True), [])
    (result,) = translator.translate([NEW])
    assert result.text == "" and "token limit" in result.error


def test_forty_sentences_all_arrive():
    text = " ".join(f"Das ist der Satz mit der Nummer {n} darin." for n in range(40))
    (result,) = translator_for(shout, method="zero-shot").translate([text])
    assert result.text == text.upper()


def test_examples_give_way_to_the_context_and_a_long_segment_is_refused():
    def answer(request):
        return ContextError("it needs 999 tokens") if len(request.prompt) > 170 else "Full."

    translator = translator_for(answer, method="bm25", examples=4)
    fits, long = translator.translate([NEW, "Datei " * 40])
    assert (fits.text, len(fits.examples), fits.stop) == ("Full.", 2, "context")
    assert long.error == "the segment is too long: it needs 999 tokens"


def test_context_notes_style_and_terms_reach_the_prompt_and_the_key(tmp_path):
    (tmp_path / "terms.csv").write_text("de,en\nDichtung,gasket\nLeiter,ladder\n")
    options = {"method": "zero-shot", "glossary": tmp_path / "terms.csv", "style": "Be brief."}
    translator = translator_for(shout, **options)
    translator.translate([Segment("Dichtung", "pump", "A part."), Segment("Dichtung", "verse")])
    first, second = (request.prompt for request in translator.backend.requests)
    assert all(told in first for told in ("pump", "A part.", "Be brief.", "gasket"))
    assert "verse" in second and "ladder" not in first


def test_a_missed_glossary_term_lowers_the_rank(tmp_path):
    (tmp_path / "terms.csv").write_text("de,en\nDatei,document\n")

    def answer(request):
        return "The document is full." if "empty" in request.prompt else "The file is full."

    translator = translator_for(answer, estimator=Prefers("file"), glossary=tmp_path / "terms.csv")
    assert translator.translate([NEW])[0].text == "The document is full."


def test_auto_makes_at_most_four_calls_and_two_where_they_agree():
    differing = translator_for(
        lambda r: f"The file is {'very ' * r.prompt.count('Germ')}full.", cache=False
    )
    agreeing = translator_for(lambda _: "The file is full.", cache=False)
    for translator in (differing, agreeing):
        translator.translate(["Die Datei ist leer und der Drucker aus."])
    assert (differing.usage.calls, agreeing.usage.calls) == (4, 2)


def test_a_close_correction_silences_older_pairs():
    translator = translator_for(shout)
    correction = Pair("Die Datei ist nun leer.", "The document is now empty.")
    translator.memory = translator.memory.with_pairs([correction], corrected=True)
    translator.translate(["Die Datei ist ja leer."])
    prompts = "".join(request.prompt for request in translator.backend.requests)
    assert "document" in prompts and "file" not in prompts


def test_accepting_needs_the_score_and_no_warning():
    answers = {"Gut so.": "Best one.", "Na ja.": "Oh well.", "Nur 5 Stück.": "Best 6 pieces."}
    translator = translator_for(lambda r: answers[r.source], [], Prefers("Best"), accept_above=84)
    assert [r.needs_review for r in translator.translate(list(answers))] == [False, True, True]


def test_a_rerun_is_free_and_a_changed_memory_is_not():
    first, again = translator_for(shout), translator_for(shout)
    changed = translator_for(shout, [Pair("Die Datei ist alt.", "The file is old.")])
    other_model = translator_for(shout, info={"identity": "other"})
    results = [t.translate([NEW]) for t in (first, again, changed, other_model)]
    assert results[0] == results[1]
    assert again.usage.calls == 0 < changed.usage.calls and other_model.usage.stored == 0


def test_the_cap_holds_and_reruns_finish_the_job():
    texts = [f"Satz Nummer {n}" for n in range(30)]
    paid, runs = 0, 0
    while True:
        translator = translator_for(shout, method="zero-shot", max_tokens=300)
        results = translator.translate(texts)
        paid, runs = paid + translator.usage.calls, runs + 1
        assert 0 < translator.usage.tokens <= 300
        if not any(result.error for result in results):
            break
        assert {result.stop for result in results} == {"fixed", "cap"}
    assert paid == 30 and runs > 1 and [r.text for r in results] == [t.upper() for t in texts]


def test_a_failed_model_stops_the_run_and_leaves_the_translator_usable():
    translator = translator_for(lambda _: ModelError("quota"))
    with pytest.raises(ModelError):
        translator.translate([NEW])
    translator.backend.answer = lambda _: "The file is full."
    assert translator.translate(["Die Datei ist ganz voll."])[0].error is None


def test_cancelled_work_is_dropped_and_sessions_are_released():
    translator = translator_for(shout, method="zero-shot")
    dropped, kept = translator.submit(["eins", "zwei"])
    dropped.cancel()
    while translator.busy:
        translator.step()
    (request,) = translator.backend.requests
    assert kept.result().text == "ZWEI" and translator.backend.released == [request.session]


def test_a_held_out_pair_and_its_duplicates_stay_hidden():
    pairs = [
        *PAIRS,
        Pair("die Datei ist leer", "Empty file"),
        Pair("Datei leer", "The file is empty!"),
    ]
    translator = translator_for(shout, pairs)
    translator.translate_held_out(PAIRS[:1])
    prompts = "".join(request.prompt for request in translator.backend.requests)
    assert "folder" in prompts and "file is empty" not in prompts and "Empty file" not in prompts


@pytest.mark.parametrize(
    ("source", "copy", "adapted"),
    [
        ("Die Datei ist nicht leer.", "The file is empty.", "The file is not empty."),
        ("Die Datei ist zu klein.", "The file is large.", "The file is too small."),
        ("Der Drucker ist an.", "The printer is off!", "The printer is on."),
    ],
)
def test_a_near_copy_loses_to_an_adapted_candidate_or_is_flagged(source, copy, adapted):
    class Fooled:
        def score(self, cases):
            return [[85.0 - 5 * (c.text != copy) for c in case.candidates] for case in cases]

    def copying(request):
        return copy if request.prompt.count("German:") > 1 else adapted

    assert translator_for(copying, estimator=Fooled()).translate([source])[0].text == adapted
    alone = translator_for(lambda _: copy, estimator=Fooled(), accept_above=0, cache=False)
    (flagged,) = alone.translate([source])
    assert flagged.needs_review and [f.check for f in flagged.findings] == ["near-copy"]


@pytest.mark.parametrize(("greedy", "calls"), [("The file is full.", 3), ("The file is empty.", 5)])
def test_wider_beams_are_tried_only_where_no_answer_is_sound(greedy, calls):
    translator = translator_for(lambda _: greedy, PAIRS, Indifferent(20), SEQ2SEQ)
    translator.translate(["Die Datei ist aus."])
    assert len(translator.backend.requests) == calls


@pytest.mark.parametrize(("score", "calls"), [(60, 1), (20, 3)])
def test_a_sure_answer_spares_the_other_prompts(score, calls):
    translator = translator_for(shout, estimator=Indifferent(score), info=SEQ2SEQ)
    assert translator.translate(["Die Datei ist aus."])[0].score <= score
    assert translator.usage.calls == calls


@pytest.mark.parametrize(("score", "calls"), [(60, 2), (20, 4)])
def test_a_causal_model_also_answers_without_the_guide(score, calls):
    def answer(request):
        return "The file is off." if request.guide else "The file is out."

    translator = translator_for(answer, PAIRS, Indifferent(score), {"architecture": "causal"})
    translator.translate(["Die Datei ist aus."])
    guided, unguided, *_ = requests = translator.backend.requests
    assert guided.prompt == unguided.prompt and len(requests) == calls
    assert [request for request in requests if not request.guide] == [unguided]


def test_a_file_adds_to_the_memory_only_what_it_lacks():
    rows = [(PAIRS[0].source, PAIRS[0].target), (PAIRS[1].source, "It is too big."), (NEW, "")]
    table = "de\ten\n" + "".join(f"{source}\t{target}\n" for source, target in rows)
    job = DocumentJob(
        read_document(Path("a.tsv"), "de", "en", table.encode()), translator_for(shout)
    )
    assert job.own == [Pair(*rows[1])]


def test_a_malformed_icu_message_is_not_passed_off_as_translated():
    (result,) = translator_for(shout).translate(["{n, plural, one {eine Datei}}"])
    assert result.text == "" and "needs an 'other' branch" in result.error


def test_a_copied_number_is_reviewed_if_it_may_need_its_local_form():
    decimal, whole = translator_for(shout).translate(["1,86", "42 %"])
    assert (decimal.text, decimal.needs_review, whole.needs_review) == ("1,86", True, False)


def test_a_model_must_keep_a_plurals_number():
    flags = frozenset({"c-format", "rare-plural"})
    singular = Segment("%d Datei", flags=flags, count=1, other_form="%d Dateien")
    translator = translator_for(lambda r: "One file" if "1" in r.source else "file", pairs=[])
    assert translator.translate([singular])[0].text == "%d file"


def test_a_match_that_differs_only_in_punctuation_may_be_copied():
    (result,) = translator_for(lambda _: "The file is empty").translate(["Die Datei ist leer"])
    assert not result.findings
