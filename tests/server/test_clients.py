"""Requests as translators' tools make them."""

import http.client
import json
from urllib.parse import quote_plus

import pytest
from libretranslatepy import LibreTranslateAPI

KEY = "a+key/of=mine"
SOURCE, TARGET = "Der Ordner ist leer.", "The folder is empty."
WEBLATE = {"Referer": "https://weblate.example/", "Accept": "application/json; charset=utf-8"}


def weblate(server, q, source="de", target="en", key=""):
    body = {"api_key": key, "q": q, "source": source, "target": target}
    return server.http.post("/translate", json=body, headers=WEBLATE)


def omegat(server, text, pair, key=""):
    """OmegaT escapes the text alone: the bar and the key go as they are."""
    connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
    query = f"q={quote_plus(text)}&markUnknown=no&langpair={pair}&key={key}"
    connection.request("GET", f"/apertium/translate?{query}")
    answer = json.load(connection.getresponse())
    connection.close()
    return answer


def test_the_libretranslate_client_library_works(serve):
    library = LibreTranslateAPI(serve(key=KEY).url, KEY)
    assert library.translate(SOURCE, "de", "en") == TARGET
    assert library.translate(SOURCE, "auto", "en") == TARGET
    assert library.detect(SOURCE) == [{"language": "de", "confidence": 0}]
    assert library.languages() == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
    ]


def test_weblate_gets_a_list_in_order_with_its_stand_ins_intact(serve):
    server = serve(key=KEY)
    assert server.http.get("/languages", headers=WEBLATE).status_code == 200
    texts = [SOURCE, "", *(f"Kopiere [X8X] nach Ziel {number}" for number in range(18))]
    first, empty, *rest = weblate(server, texts, key=KEY).json()["translatedText"]
    assert (first, empty) == (TARGET, "")
    assert [text.split()[-1] for text in rest] == [str(number) for number in range(18)]
    assert all("[X8X]" in text and "Kopiere" not in text for text in rest)


def test_weblate_can_save_a_server_that_lacks_english_to_german(serve):
    server = serve("fr", "ja")
    assert weblate(server, ["test"], "en", "de").json() == {"translatedText": [""]}
    refused = weblate(server, ["other"], "en", "de")
    assert refused.status_code == 400
    assert refused.json() == {"error": "this server translates from fr to ja only"}


@pytest.mark.parametrize(
    ("ours", "listed", "refused"),
    [
        ("zh-CN", ["zh-CN", "zh", "zh-Hans"], "zh-Hant"),
        ("zh-TW", ["zh-TW", "zh-Hant"], "zh"),
        ("sr-Latn", ["sr-Latn"], "sr"),
        ("de-DE", ["de-DE", "de"], "de-CH"),
        ("pt-BR", ["pt-BR", "pt"], "pt-PT"),
    ],
)
def test_weblate_finds_its_code_for_our_language_and_no_other_variant(serve, ours, listed, refused):
    server = serve("en", ours)
    assert server.http.get("/languages").json()[0]["targets"] == listed
    assert {weblate(server, ["Open"], "en", code).status_code for code in listed} == {200}
    assert weblate(server, ["Open"], "en", refused).status_code == 400


def test_forms_may_repeat_q_and_ask_for_alternatives(server):
    form = {"q": [SOURCE, "Der Ordner ist voll."], "source": "auto", "target": "en"}
    answer = server.http.post("/translate", data=form | {"alternatives": 1}).json()
    assert answer["translatedText"][0] == TARGET
    assert answer["detectedLanguage"] == [{"language": "de", "confidence": 0}] * 2
    assert [len(others) <= 1 for others in answer["alternatives"]] == [True, True]


def test_a_form_is_utf_8_whether_escaped_or_not(server):
    def post(q):
        return server.http.post("/translate", content=b"source=de&target=en&q=" + q).json()

    multipart = {"q": (None, "Öß"), "source": (None, "de"), "target": (None, "en")}
    assert post("Öß".encode()) == post(b"%C3%96%C3%9F") == {"translatedText": "Öß"}
    assert server.http.post("/translate", files=multipart).json() == {"translatedText": "Öß"}
    assert post(b"%D6l") == {"error": "the form is not in UTF-8"}


def test_a_suggestion_is_a_correction(server):
    form = {"q": SOURCE, "s": "The directory is empty.", "source": "de", "target": "en"}
    assert server.http.post("/suggest", data=form).json() == {"success": True}
    assert weblate(server, SOURCE).json() == {"translatedText": "The directory is empty."}


@pytest.mark.parametrize(
    ("source", "target", "pair"),
    [
        ("de", "en", "de|en_US"),
        ("de-DE", "en-GB", "de|en"),
        ("de", "en", "deu|eng"),
        ("en-US", "zh-TW", "en_US|zh"),
        ("en", "pt-BR", "en|pt_BR"),
        ("es", "ca-valencia", "es|ca_valencia"),
    ],
)
def test_omegat_is_answered_under_the_codes_that_it_sends(serve, source, target, pair):
    answer = omegat(serve(source, target, key=KEY), SOURCE, pair, KEY)
    assert (answer["responseStatus"], answer["responseData"]) == (200, {"translatedText": TARGET})


def test_omegat_keeps_its_tags_and_is_told_of_a_wrong_pair(server):
    text = omegat(server, "Öffne <f0>A & B</f0><x1/>", "de|en")["responseData"]["translatedText"]
    assert all(part in text for part in ("<f0>", " & ", "</f0><x1/>"))
    refused = omegat(server, SOURCE, "de|fr")
    assert refused["responseStatus"] == 400
    assert "de to en only" in refused["responseDetails"]
    pairs = server.http.get("/apertium/listPairs").json()["responseData"]
    assert pairs == [{"sourceLanguage": "de", "targetLanguage": "en"}]
