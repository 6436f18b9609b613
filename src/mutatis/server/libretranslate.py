"""LibreTranslate's protocol, which Weblate and many other tools speak."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool
from langcodes import Language
from pydantic import NonNegativeInt

from mutatis.languages import english_name, same_language
from mutatis.report.views import view_translation
from mutatis.server.access import check_key
from mutatis.server.fields import Fields, read_fields
from mutatis.server.service import Served, Service
from mutatis.types import Segment, Translation

OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}

router = APIRouter(include_in_schema=False)


class Query(Fields):
    q: str | list[str]
    api_key: str | None = None


class TranslateQuery(Query):
    source: str
    target: str
    format: Literal["text", "html"] | None = None  # tags are protected in both
    alternatives: NonNegativeInt | None = None


class Suggestion(TranslateQuery):
    q: str
    s: str


@router.api_route("/languages", methods=["GET", "POST"])
async def languages(service: Served) -> list[dict[str, object]]:
    """Needs no key, since Weblate sends none here."""
    sources, targets = _spellings(service.translator.source), _spellings(service.translator.target)
    return [
        {"code": code, "name": english_name(code), "targets": targets if code in sources else []}
        for code in dict.fromkeys(sources + targets)
    ]


@router.get("/frontend/settings")
async def frontend_settings(request: Request, service: Served) -> dict[str, object]:
    pair = {"source": service.translator.source, "target": service.translator.target}
    keyed = request.app.state.key is not None
    return {
        "apiKeys": keyed,
        "keyRequired": keyed,
        "charLimit": -1,
        "frontendTimeout": 500,
        "suggestions": True,
        "filesTranslation": False,
        "supportedFilesFormat": [],
        "language": {
            side: {"code": code, "name": english_name(code)} for side, code in pair.items()
        },
    }


@router.post("/translate")
async def translate(request: Request, service: Served) -> dict[str, object]:
    query = await read_fields(request, TranslateQuery)
    check_key(request, query.api_key)
    texts = [query.q] if isinstance(query.q, str) else query.q
    if _serves(service, query):
        translations = await service.translate(request, [Segment(text) for text in texts])
    elif (texts, query.source, query.target) == (["test"], "en", "de"):
        # Weblate saves a server's address only if this request succeeds, whatever its languages.
        translations = [Translation("test", "", None, "unsupported")]
    else:
        raise service.wrong_languages()
    if translations and all(each.error for each in translations):
        raise HTTPException(422, f"not translated: {translations[0].error}")

    columns: dict[str, list[object]] = {"translatedText": [each.text for each in translations]}
    if query.source == "auto":
        columns["detectedLanguage"] = [_assumed_language(service)] * len(texts)
    if query.alternatives:
        columns["alternatives"] = [_others(each)[: query.alternatives] for each in translations]
    if any(each.error for each in translations):
        columns["errors"] = [each.error for each in translations]
    single = isinstance(query.q, str)
    return {name: column[0] if single else column for name, column in columns.items()}


@router.post("/detect")
async def detect(request: Request, service: Served) -> list[dict[str, object]]:
    check_key(request, (await read_fields(request, Query)).api_key)
    return [_assumed_language(service)]


@router.post("/suggest")
async def suggest(request: Request, service: Served) -> dict[str, bool]:
    suggestion = await read_fields(request, Suggestion)
    check_key(request, suggestion.api_key)
    if not _serves(service, suggestion):
        raise service.wrong_languages()
    await run_in_threadpool(service.correct, Segment(suggestion.q), suggestion.s)
    return {"success": True}


def _serves(service: Service, query: TranslateQuery) -> bool:
    source = service.translator.source if query.source == "auto" else query.source
    return service.serves(OLD_CODES.get(source, source), OLD_CODES.get(query.target, query.target))


def _spellings(tag: str) -> list[str]:
    """Weblate uses a language only if it finds its own code for it: `zh-Hans` for our `zh-CN`."""
    language = Language.get(tag)
    plain, script = str(language.language), language.maximize().script
    spellings = [tag, plain, f"{plain}-{script}"] if plain in ("zh", "sr") else [tag, plain]
    return [code for code in dict.fromkeys(spellings) if same_language(code, tag)]


def _assumed_language(service: Service) -> dict[str, object]:
    """Nothing is detected, and the confidence says so."""
    return {"language": service.translator.source, "confidence": 0}


def _others(translation: Translation) -> list[str]:
    return [
        candidate.text
        for candidate in view_translation(translation).candidates
        if not any(finding.hard for finding in candidate.findings)
    ]
