"""Whole files, for the review page. The server keeps none: the client sends its file each time."""

import json
from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import StreamingResponse
from pydantic import TypeAdapter, ValidationError

from mutatis.documents import DocumentJob, fill_for, open_indexes
from mutatis.formats import read_document
from mutatis.protocols import Document
from mutatis.report.views import ReportRow, to_json, view_rows
from mutatis.server.errors import explain
from mutatis.server.fields import Fields
from mutatis.server.service import Served, Service
from mutatis.types import Candidate, Entry, Fill, Translation

MAX_UPLOAD_BYTES = 64 * 2**20
WINDOW = 32  # a file's segments in work at once, so that other clients never wait behind all of it

router = APIRouter(tags=["Files"], max_body_size=MAX_UPLOAD_BYTES)


class Target(Fields):
    """What to write for the row with this `number`."""

    number: int
    text: str
    needs_review: bool = True
    edited: bool = True  # false for our own translation, whose origin is then noted in the file
    reused: bool = False
    score: float | None = None


async def _reserve_window(service: Served) -> AsyncIterator[int]:
    window = min(WINDOW, service.queue)
    with service.reserve(window):
        yield window


Window = Annotated[int, Depends(_reserve_window)]


@router.post("/api/files/translate", response_class=StreamingResponse)
async def translate_file(
    file: UploadFile, request: Request, service: Served, window: Window
) -> StreamingResponse:
    """Translate a file's empty entries, and list its drafts with our candidates beside them.

    The answer is JSON lines: `{"done", "total"}` as the work goes on, and last `{"rows"}`, worst
    first, or `{"error"}`.
    """
    job, entries = await run_in_threadpool(_open, file, service)
    lines = _progress(job, entries, request, service, window)
    return StreamingResponse(lines, media_type="application/jsonl")


@router.post("/api/files/render", response_class=Response, dependencies=[Depends(_reserve_window)])
def render_file(file: UploadFile, targets: UploadFile, service: Served) -> Response:
    """The same file with translations written into it.

    `targets` is a JSON list of `{"number", "text", "needs_review"}`, with the numbers of the rows.
    The header `Mutatis-Notices` is a JSON list of things that the user should know.
    """
    document = _read(file, service)
    indexes = open_indexes(document, replace_drafts=True)
    try:
        given = TypeAdapter(list[Target]).validate_json(targets.file.read())
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
    texts = {index: document.entries[index].segment.text for index in indexes}
    # Blank entries have no row, and are copied.
    fills = {i: Fill(text, needs_review=False) for i, text in texts.items() if not text.strip()}
    if unknown := [target.number for target in given if not 0 <= target.number < len(indexes)]:
        raise HTTPException(400, f"this file has no row {unknown[0]}")
    rows = [(indexes[t.number], document.entries[indexes[t.number]], t) for t in given]
    edited_groups = {entry.group for _, entry, target in rows if target.edited} - {None}
    for index, entry, target in rows:
        is_untouched = entry.target and target.text == entry.target and not target.edited
        if target.text.strip() and (entry.group in edited_groups or not is_untouched):
            fills[index] = _fill(service, entry, target)
    rendered = document.render(fills)
    headers = {"Mutatis-Notices": json.dumps([notice[:300] for notice in rendered.notices[:5]])}
    return Response(rendered.data, media_type="application/octet-stream", headers=headers)


def _read(file: UploadFile, service: Service) -> Document:
    name = Path(PureWindowsPath(file.filename or "text.txt").name)
    source, target = service.translator.source, service.translator.target
    return read_document(name, source, target, file.file.read())


def _open(file: UploadFile, service: Service) -> tuple[DocumentJob, list[Entry]]:
    """The job, and the entry of each of its segments."""
    document = _read(file, service)
    service.memory()  # the job starts from the translator's memory, which must be up to date
    job = DocumentJob(document, service.translator, replace_drafts=True)
    return job, [document.entries[index] for index in job.indexes]


async def _progress(
    job: DocumentJob, entries: list[Entry], request: Request, service: Service, window: int
) -> AsyncIterator[str]:
    translations: list[Translation] = []
    try:
        for done in range(0, len(job.segments), window):
            yield to_json({"done": done, "total": len(job.segments)}) + "\n"
            segments = job.segments[done : done + window]
            translations += await service.translate_reserved(request, segments, lambda: job.memory)
    except Exception as error:  # the status is sent by now, and the worker has logged it
        yield to_json({"error": explain(error).detail}) + "\n"
        return
    rows = (_row(service, *pair) for pair in zip(entries, translations, strict=True))
    yield await run_in_threadpool(lambda: to_json({"rows": view_rows(list(rows))}) + "\n")


def _row(service: Service, entry: Entry, ours: Translation) -> ReportRow:
    """A draft may be someone's work, so it stands, and our translation becomes a candidate."""
    shown = ours
    if entry.state == "draft" and entry.target.strip():
        shown = replace(ours, needs_review=True)
        if ours.text != entry.target:
            offered = ours.candidates or (Candidate(ours.text, ours.stop, score=ours.score),)
            findings = service.findings(entry.segment, entry.target)
            shown = Translation(
                ours.source, entry.target, None, "draft", offered, (), ours.matches, findings
            )
    return ReportRow("", entry.place, entry.segment, shown)


def _fill(service: Service, entry: Entry, target: Target) -> Fill:
    try:
        service.check(entry.segment, target.text)
    except HTTPException as error:
        raise HTTPException(422, f"{entry.place}: {error.detail}") from error
    if target.edited or target.text == entry.target:
        return Fill(target.text, target.needs_review)
    stop = "exact" if target.reused else "model"
    machine = Translation("", target.text, target.score, stop, needs_review=target.needs_review)
    return fill_for(machine, service.translator.info.name)
