import chromium
import pytest
from playwright.sync_api import expect

from mutatis.types import Pair

CATALOGUE = b"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: en\\n"

msgid "Der Ordner ist leer."
msgstr ""

#, c-format
msgid "Die Datei %s wurde kopiert."
msgstr ""
"""


@pytest.fixture(scope="module")
def browser():
    with chromium.launch() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with chromium.watched_page(browser, "http://127.0.0.1:") as page:
        yield page


def upload(page, name, data):
    expect(page.locator("#start")).to_be_visible()
    page.locator("#file").set_input_files({"name": name, "mimeType": "text/plain", "buffer": data})


def paste(page, text):
    page.get_by_label("Paste text").fill(text)
    page.keyboard.press("Control+Enter")


def downloaded(page):
    with page.expect_download() as download:
        page.keyboard.press("Control+s")
    return download.value.suggested_filename, download.value.path().read_text("utf-8")


def test_a_file_is_reviewed_by_keyboard_and_downloaded(page, server):
    page.goto(server.url)
    upload(page, "app.po", CATALOGUE)
    expect(page.locator(".source")).to_have_text(
        ["Die Datei %s wurde kopiert.", "Der Ordner ist leer."]
    )
    first, second = page.get_by_label("Translation").all()
    expect(first).to_be_focused()
    expect(page.locator(".active ins")).to_have_text("kopiert")

    first.fill("The file was copied.")
    page.keyboard.press("Enter")
    expect(page.locator(".active .finding")).to_contain_text("%s")
    assert server.store.pairs() == []

    page.keyboard.press("Alt+m")
    expect(first).to_have_value("The file %s was saved.")
    for _ in "saved.":
        page.keyboard.press("Backspace")
    page.keyboard.type("copied.\n")
    expect(second).to_be_focused()
    expect(page.locator("#tally")).to_have_text("1 of 2 accepted")
    assert server.store.pairs() == [Pair("Die Datei %s wurde kopiert.", "The file %s was copied.")]

    page.keyboard.type(" Really.")
    name, text = downloaded(page)
    _, edited, accepted = text.split("\n\n")
    assert name == "app.en.po"
    assert 'msgstr "The folder is empty. Really."' in edited and "fuzzy" in edited
    assert 'msgstr "The file %s was copied."' in accepted and "fuzzy" not in accepted


def test_pasted_text_stays_text_and_keeps_its_lines(page, server):
    markup = "Der Ordner <img src=x onerror=alert(1)> ist voll."
    page.goto(server.url)
    paste(page, f"Der Ordner ist leer.\n\n{markup}")
    expect(page.locator(".active .source")).to_have_text(markup)
    assert page.locator("img").count() == 0
    original = page.locator(".active textarea").input_value()
    page.keyboard.press("Alt+s")
    expect(page.locator(".active textarea")).to_have_value(markup)
    page.keyboard.press("Escape")
    page.keyboard.press("Alt+ArrowDown")
    expect(page.locator(".active .source")).to_have_text("Der Ordner ist leer.")
    assert downloaded(page)[1].splitlines() == ["The folder is empty.", "", original]


def test_a_candidate_is_taken_by_its_number(page, serve):
    page.goto(serve(name="toy").url)
    paste(page, "Der Ordner ist voll.")
    candidate = page.locator(".active .candidates .text").first.inner_text()
    page.keyboard.press("Alt+1")
    expect(page.get_by_label("Translation")).to_have_value(candidate)


def test_progress_shows_and_can_be_cancelled_and_a_bad_file_is_explained(page, server):
    server.model.free.clear()
    page.goto(server.url)
    paste(page, "Eins\nZwei")
    expect(page.locator("#progress-label")).to_have_text("Translated 0 of 2 segments")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_label("Paste text")).to_have_value("Eins\nZwei")
    upload(page, "bad.xlf", b"<xliff")
    expect(page.get_by_role("alert")).to_contain_text("bad.xlf")


def test_the_key_is_asked_for_and_corrections_can_be_deleted(page, serve):
    server = serve(key="right")
    server.store.add(Pair("Hilfe", "Help"))
    page.goto(server.url)
    for key, alert in [("wrong", "the API key is missing or wrong"), ("right", "")]:
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#alert")).to_have_text(alert)
    page.get_by_role("button", name="Corrections").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Export as TMX").click()
    assert "Hilfe" in download.value.path().read_text("utf-8")
    page.get_by_role("button", name="Delete").click()
    expect(page.locator("#corrections-status")).to_contain_text("None yet")
    assert server.store.pairs() == []


def test_the_openapi_page_loads_nothing_from_other_hosts(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/api/translate", exact=True)).to_be_visible(timeout=30_000)
