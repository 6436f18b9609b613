"""Our own JSON API: translations with scores and matches, and corrections."""

from dataclasses import asdict, dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import ConfigDict, Field

from mutatis.formats.tmx import write_tmx
from mutatis.memory.corrections import Correction
from mutatis.report.views import TranslationView, view_translation
from mutatis.server.fields import Fields
from mutatis.server.service import Served
from mutatis.types import Finding, Segment

router = APIRouter()


class StrictFields(Fields):
    model_config = ConfigDict(extra="forbid")


class Texts(StrictFields):
    """Each text is a string, or an object that adds context and notes."""

    texts: list[str | Segment] = Field(examples=[["Die Datei wurde gespeichert."]])


class NewCorrection(StrictFields):
    source: str | Segment = Field(examples=["Der Ordner ist leer."])
    target: str = Field(examples=["The directory is empty."])


@dataclass(frozen=True)
class Info:
    """Scores are `calibrated` where the estimator comes from `mutatis adapt`."""

    source: str
    target: str
    model: str
    calibrated: bool


@dataclass(frozen=True)
class Translations:
    translations: list[TranslationView]
    calibrated: bool


@dataclass(frozen=True)
class StoredCorrection(Correction):
    """`findings` holds the soft checks that it failed."""

    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Corrections:
    corrections: list[Correction]
    total: int


@router.get("/api/info", tags=["Translation"])
async def info(service: Served) -> Info:
    """The languages and the model of this server."""
    translator = service.translator
    return Info(translator.source, translator.target, translator.info.name, translator.calibrated)


@router.post("/api/translate", tags=["Translation"])
async def translate(body: Texts, request: Request, service: Served) -> Translations:
    """Translate texts, in order. One that fails has an `error` and does not stop the rest."""
    translations = await service.translate(request, [_segment(text) for text in body.texts])
    views = [view_translation(translation) for translation in translations]
    return Translations(views, service.translator.calibrated)


@router.post("/api/corrections", status_code=201, tags=["Corrections"])
def add_correction(body: NewCorrection, service: Served) -> StoredCorrection:
    """Store a pair. Once this is answered, it is on disk and shapes every new translation."""
    stored, findings = service.correct(_segment(body.source), body.target)
    return StoredCorrection(**asdict(stored), findings=findings)


@router.get("/api/corrections", tags=["Corrections"])
def list_corrections(
    service: Served,
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int | None, Query(ge=0)] = None,
) -> Corrections:
    """Newest first."""
    corrections = service.store.corrections()[::-1]
    return Corrections(corrections[offset:][:limit], len(corrections))


@router.get("/api/corrections.tmx", response_class=Response, tags=["Corrections"])
def export_corrections(service: Served) -> Response:
    """All corrections as a TMX file."""
    tmx = write_tmx(service.store.pairs(), service.translator.source, service.translator.target)
    disposition = {"Content-Disposition": 'attachment; filename="corrections.tmx"'}
    return Response(tmx, media_type="application/x-tmx+xml", headers=disposition)


@router.delete("/api/corrections/{id}", status_code=204, tags=["Corrections"])
def delete_correction(id: Annotated[int, Path(ge=0, lt=2**63)], service: Served) -> None:
    """Forget a correction. The memory's own pair for its source applies again."""
    if not service.store.delete(id):
        raise HTTPException(404, f"there is no correction {id}")


def _segment(text: str | Segment) -> Segment:
    return Segment(text) if isinstance(text, str) else text
