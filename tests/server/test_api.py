import json

import pytest

from mutatis.formats.pairs import read_pairs
from mutatis.memory import Memory
from mutatis.types import Pair

SOURCE = "Der Ordner ist leer."
CATALOGUE = """msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\nLanguage: en\\n"

msgid "Hilfe"
msgstr "Help"

#, c-format
msgid "Drucke %s"
msgstr ""

msgid "Beenden"
msgstr ""
"""


def translate(server, *texts):
    return server.http.post("/api/translate", json={"texts": texts}).json()["translations"]


def correct(server, source, target):
    return server.http.post("/api/corrections", json={"source": source, "target": target})


def render(server, *targets):
    files = {"file": ("app.po", CATALOGUE), "targets": ("targets", json.dumps(targets))}
    return server.http.post("/api/files/render", files=files)


def test_translations_come_with_scores_matches_and_changes(server):
    reused, near = translate(server, SOURCE, {"text": "Der Ordner ist voll.", "notes": "disk"})
    assert (reused["text"], reused["reused"]) == ("The folder is empty.", True)
    assert 0 <= near["score"] <= 100
    assert near["matches"][0]["source"] == SOURCE
    assert ["added", "voll"] in near["changes"]


def test_a_correction_outranks_the_memory_until_it_is_replaced_or_deleted(server):
    assert correct(server, SOURCE, "The directory is empty.").status_code == 201
    assert translate(server, SOURCE)[0]["text"] == "The directory is empty."
    newest = correct(server, SOURCE, "This directory is empty.").json()
    assert translate(server, SOURCE)[0]["text"] == "This directory is empty."
    assert server.http.get("/api/corrections").json()["total"] == 1
    assert server.http.delete(f"/api/corrections/{newest['id']}").status_code == 204
    assert server.http.delete(f"/api/corrections/{newest['id']}").status_code == 404
    assert translate(server, SOURCE)[0]["text"] == "The folder is empty."


def test_a_correction_reaches_the_prompt_of_a_similar_sentence(serve):
    server = serve(name="toy")
    translate(server, "Der Ordner ist voll.")
    correct(server, SOURCE, "The directory is empty.")
    server.model.batches.clear()
    [similar] = translate(server, "Der Ordner ist voll.")
    assert similar["matches"][0]["corrected"]
    prompts = str([request.prompt for batch in server.model.batches for request in batch])
    assert "The directory is empty." in prompts
    assert "The folder is empty." not in prompts


def test_a_corrected_plural_form_neither_replaces_nor_passes_for_another(serve):
    server = serve("en", "pl")
    few, many = ({"text": "%d files", "count": count} for count in (2, 5))
    correct(server, few, "%d pliki")
    correct(server, many, "%d plików")
    assert [pair.target for pair in server.store.pairs()] == ["%d pliki", "%d plików"]
    reused = [translate(server, form)[0] for form in (few, many)]
    assert [each["text"] for each in reused] == ["%d pliki", "%d plików"]
    assert not any(each["needs_review"] for each in reused)


def test_a_broken_correction_is_refused_and_a_doubtful_one_is_flagged(server):
    refused = correct(server, "Drucke %s", "Print")
    assert refused.status_code == 422
    assert "%s" in refused.json()["error"]
    assert correct(server, "Drucke", " ").status_code == 422
    assert server.store.pairs() == []
    assert correct(server, "Drucke 35 Seiten", "Print 47 pages").json()["findings"]


def test_corrections_are_listed_exported_and_usable_as_a_memory(server, tmp_path):
    pairs = [Pair("Hilfe & mehr", "Help & more"), Pair("1 < 2 gilt", "1 < 2 holds")]
    for pair in pairs:
        correct(server, pair.source, pair.target)
    listed = server.http.get("/api/corrections", params={"limit": 1}).json()
    assert ([each["target"] for each in listed["corrections"]], listed["total"]) == (
        ["1 < 2 holds"],
        2,
    )
    (tmp_path / "export.tmx").write_bytes(server.http.get("/api/corrections.tmx").content)
    assert list(read_pairs(tmp_path / "export.tmx", "de", "en")) == pairs
    assert set(Memory.open([server.store.path], "de", "en")) == set(pairs)
    correct(server, "Beenden", "Quit")
    assert Memory.open([server.store.path], "de", "en").exact("Beenden")[0].target == "Quit"


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/api/translate", "{", "JSON"),
        ("/api/translate", '{"texts": [], "target": "fr"}', "target"),
        ("/api/translate", r'{"texts": ["\ud83d"]}', "unicode"),
        ("/api/translate", r'{"texts": [{"text": "\ud83d"}]}', "texts"),
        ("/api/corrections", r'{"source": "a", "target": "\ud83d"}', "unicode"),
        ("/translate", '{"q": 3, "source": "de", "target": "en"}', "q"),
        ("/translate", '{"q": "a", "source": "de"}', "target"),
        ("/translate", "[]", "object"),
    ],
)
def test_a_malformed_request_is_told_its_fault(server, path, body, cause):
    answer = server.http.post(path, content=body, headers={"Content-Type": "application/json"})
    assert answer.status_code == 400
    assert cause in answer.json()["error"]


def test_a_file_is_translated_in_windows_with_progress(server):
    text = "".join(f"Zeile {number}\n" for number in range(70))
    answer = server.http.post("/api/files/translate", files={"file": ("a.txt", text)})
    *progress, last = map(json.loads, answer.text.splitlines())
    assert progress == [{"done": done, "total": 70} for done in (0, 32, 64)]
    assert {row["number"]: row["segment"]["text"] for row in last["rows"]} == {
        number: f"Zeile {number}" for number in range(70)
    }


def test_a_rendered_file_marks_only_what_was_not_accepted(server):
    accepted = {"number": 0, "text": "Print %s", "needs_review": False, "edited": True}
    blocks = render(server, accepted, {"number": 1, "text": "Quit"}).text.split("\n\n")
    assert blocks[:2] == CATALOGUE.split("\n\n")[:2]
    assert 'msgstr "Print %s"' in blocks[2] and "fuzzy" not in blocks[2]
    assert 'msgstr "Quit"' in blocks[3] and "fuzzy" in blocks[3]
    assert render(server).text == CATALOGUE


DRAFTS = """msgid ""
msgstr "Language: en\\nPlural-Forms: nplurals=2; plural=n != 1;\\n"

# Ask the vendor.
#, fuzzy, c-format
msgid "Drucke %s"
msgstr "Print"

#, fuzzy
msgid "Blatt"
msgid_plural "Blaetter"
msgstr[0] "leaf"
msgstr[1] "sheets"
"""


def test_drafts_are_reviewed_as_they_stand_and_change_only_when_edited(server):
    answer = server.http.post("/api/files/translate", files={"file": ("a.po", DRAFTS)})
    rows = json.loads(answer.text.splitlines()[-1])["rows"]
    broken = rows[0]["translation"]
    assert (broken["text"], broken["findings"][0]["hard"]) == ("Print", True)
    assert "%s" in broken["candidates"][0]["text"]
    targets = {
        row["number"]: {
            "number": row["number"],
            "text": row["translation"]["text"],
            "edited": False,
        }
        for row in rows
    }

    def download():
        files = {"file": ("a.po", DRAFTS), "targets": json.dumps(list(targets.values()))}
        return server.http.post("/api/files/render", files=files).text

    assert download() == DRAFTS
    targets[1] |= {"text": "sheet", "edited": True, "needs_review": False}
    assert download() == DRAFTS.replace("leaf", "sheet")


def test_a_broken_string_or_file_is_refused_with_its_place(server):
    broken = render(server, {"number": 0, "text": "Print"})
    assert broken.status_code == 422
    assert broken.json()["error"].startswith("line ")
    assert render(server, {"number": 2, "text": "Print"}).status_code == 400
    answer = server.http.post("/api/files/translate", files={"file": ("a.xlf", "<xliff")})
    assert answer.status_code == 400
    assert "a.xlf" in answer.json()["error"]
