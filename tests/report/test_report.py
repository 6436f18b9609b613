import json

import chromium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from mutatis.report import ReportRow, render_report
from mutatis.report.differences import differences
from mutatis.report.views import to_json, view_rows, view_translation
from mutatis.types import Candidate, Finding, Match, Segment, Translation

NUMBERS = Finding("numbers", "3 is missing", hard=False)


def row(source, text="text", score=50.0, file="app.po", **more):
    translation = Translation(source, text, score, "patience", **more)
    return ReportRow(file, "line 1", Segment(source), translation)


@pytest.fixture(scope="module")
def browser():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    path = tmp_path / "report.html"
    with chromium.watched_page(browser, path.as_uri()) as page:

        def show(rows, title="app.po", calibrated=False, **languages):
            path.write_text(render_report(rows, title, calibrated, **languages), "utf-8")
            page.goto(path.as_uri())
            return page

        yield show


@given(st.text("ab 文件\u0301.\n"), st.text("ab 文件\u0301.\n") | st.text())
def test_differences_spell_both_texts(old, new):
    changes = differences(old, new)
    assert "".join(run for kind, run in changes if kind != "added") == old
    assert "".join(run for kind, run in changes if kind != "removed") == new


@pytest.mark.parametrize(
    ("old", "new", "removed", "added"),
    [
        ("Die Datei ist leer.", "Die Liste ist leer.", "Datei", "Liste"),
        ("Open the red door now", "Open a blue door now", "the red", "a blue"),
        ("无法打开文件", "无法删除文件", "打开", "删除"),
        ("ที่นี่", "ที่นี้", "นี่", "นี้"),
        ("फ़ाइल खोलें", "फ़ाइल सहेजें", "खोलें", "सहेजें"),
    ],
)
def test_differences_mark_words_or_characters(old, new, removed, added):
    changed = [change for change in differences(old, new) if change[0] != "same"]
    assert changed == [("removed", removed), ("added", added)]


@given(st.text(st.characters(codec=None) | st.just("<"), max_size=1) | st.just("</script><!--"))
def test_any_text_survives_as_json_inside_a_script(text):
    encoded = to_json(text).encode()
    assert b"<" not in encoded
    assert json.loads(encoded) == text


def test_worst_rows_come_first():
    rows = [
        row("reused", score=100.0, needs_review=False),
        row("good", score=80.0),
        row("flagged", score=90.0, findings=(NUMBERS,)),
        row("poor", score=10.0),
        row("failed", "", None, error="too long"),
    ]
    order = [view.translation.source for view in view_rows(rows)]
    assert order == ["failed", "flagged", "poor", "good", "reused"]


def test_view_has_the_closest_match_first_and_each_other_candidate_once():
    broken = (Finding("placeholders", "%s is missing", hard=True),)
    view = view_translation(
        row(
            "Datei öffnen",
            "Open file",
            matches=(Match("Hilfe", "Help", 9.0), Match("Dateien öffnen", "Open files", 1.0)),
            candidates=(
                Candidate("Broken", "a", score=99.0, findings=broken),
                Candidate("Open file", "b", score=70.0),
                Candidate("File open", "c", score=20.0),
                Candidate("Open files", "d", score=60.0),
                Candidate("File open", "e", score=10.0),
            ),
        ).translation
    )
    assert [match.target for match in view.matches] == ["Open files", "Help"]
    assert [each.text for each in view.candidates] == ["Open files", "File open", "Broken"]


def test_report_shows_all_that_a_reviewer_needs(show):
    flagged = row(
        "Lösche 3 Dateien",
        "Delete files",
        61.4,
        findings=(NUMBERS,),
        matches=(Match("Kopiere 3 Dateien", "Copy 3 files", 1.0),),
        candidates=(Candidate("Copy 3 files", "memory", score=40.0),),
    )
    page = show([row("Hilfe", "Help", 95.0), flagged])
    first = page.locator(".segment").first
    for selector, text in {
        ".score": "61",
        ".source": "Lösche 3 Dateien",
        ".target .text": "Delete files",
        ".finding": "numbers 3 is missing",
        "del": "Kopiere",
        "ins": "Lösche",
    }.items():
        expect(first.locator(selector)).to_have_text(text)
    first.get_by_text("1 other candidate").click()
    expect(first.locator(".candidates").get_by_text("Copy 3 files")).to_be_visible()
    expect(page.locator(".legend")).to_contain_text("uncalibrated")

    page.get_by_label("Order").select_option("File order")
    expect(page.locator(".source")).to_have_text(["Hilfe", "Lösche 3 Dateien"])
    page.get_by_role("button", name="Failed checks 1").click()
    expect(page.locator(".source")).to_have_text(["Lösche 3 Dateien"])
    expect(show([], calibrated=True).locator(".legend")).not_to_contain_text("uncalibrated")


def test_markup_in_any_field_stays_text(show):
    markup = "</script></title><!--<img src=x onerror=alert(1)> &amp; $title"
    hostile = ReportRow(
        markup,
        markup,
        Segment(markup, markup + "!", markup),
        Translation(
            markup,
            markup,
            1.0,
            "patience",
            candidates=(Candidate(markup + "?", markup),),
            matches=(Match(markup + "?", markup, 1.0),),
            findings=(Finding(markup, markup, hard=False),),
        ),
    )
    page = show([hostile, row("half a pair: \ud83d", file="other.po")], title=markup)
    expect(page.locator(".source").first).to_have_text(markup)
    expect(page.locator("h1")).to_have_text(markup)
    assert page.locator("img").count() == 0


def test_direction_and_glyphs_follow_the_languages(show):
    page = show([row("%1$s を開く", "%1$s افتح")], source="ja", target="ar")
    expect(page.locator(".source .text")).to_have_attribute("lang", "ja")
    expect(page.locator(".target .text")).to_have_css("direction", "rtl")
    expect(page.locator(".target bdi[dir=ltr]")).to_have_text("%1$s")


def test_a_large_report_draws_rows_only_as_they_are_needed(show):
    page = show([row(f"Satz {number}.", score=number / 200) for number in range(20_000)])
    drawn = page.locator(".segment").count()
    assert drawn < 200
    page.locator(".end").scroll_into_view_if_needed()
    expect(page.locator(".source").nth(drawn)).to_have_text(f"Satz {drawn}.")
    page.get_by_label("Search").fill("satz 19999")
    expect(page.locator(".source")).to_have_text(["Satz 19999."])
