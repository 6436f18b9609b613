"""The protocol of Apertium's server APy, which OmegaT speaks."""

from fastapi import APIRouter, HTTPException, Request

from mutatis.languages import recognize, same_language
from mutatis.server.access import check_key
from mutatis.server.fields import Fields, read_fields
from mutatis.server.service import Served
from mutatis.types import Segment

OWN_CODES = {"oc_aran": "oc"}

router = APIRouter(include_in_schema=False)


class Query(Fields):
    q: str
    langpair: str
    key: str | None = None


@router.api_route("/apertium/translate", methods=["GET", "POST"])
async def translate(request: Request, service: Served) -> dict[str, object]:
    query = await read_fields(request, Query)
    check_key(request, query.key and query.key.replace(" ", "+"))  # OmegaT does not escape it
    source, _, target = query.langpair.partition("|")
    if not service.serves(source, target, _may_mean):
        raise service.wrong_languages()
    [translation] = await service.translate(request, [Segment(query.q)])
    if translation.error:
        raise HTTPException(422, f"not translated: {translation.error}")
    return _success({"translatedText": translation.text})


@router.get("/apertium/listPairs")
async def list_pairs(service: Served) -> dict[str, object]:
    source, target = service.translator.source, service.translator.target
    pair = {"sourceLanguage": source.replace("-", "_"), "targetLanguage": target.replace("-", "_")}
    return _success([pair])


def _may_mean(code: str, tag: str) -> bool:
    """OmegaT drops the region but for en_US and pt_BR: its project in zh-TW asks for `zh`."""
    code = OWN_CODES.get(code, code)
    return same_language(code, tag) or recognize(code) == tag.partition("-")[0]


def _success(data: object) -> dict[str, object]:
    return {"responseData": data, "responseDetails": None, "responseStatus": 200}
