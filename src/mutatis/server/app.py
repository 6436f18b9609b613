"""The web application: its routes, limits and error handling."""

from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp

from mutatis.errors import MutatisError
from mutatis.report.page import STATIC as SHARED
from mutatis.server import apertium, api, files, libretranslate
from mutatis.server.access import Guard, require_bearer
from mutatis.server.errors import error_response
from mutatis.server.service import Served, Service

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 2**20
DESCRIPTION = """Translation with scores and matches, and corrections that take effect at once.

A failed request is answered with `{"error": "the cause"}`.
The server also speaks LibreTranslate's protocol at `/`, and Apertium's at `/apertium`.
"""

public = APIRouter()


@public.get("/", include_in_schema=False)
async def review_page() -> FileResponse:
    return FileResponse(STATIC / "review.html")


@public.get("/health", tags=["Health"])
async def health(service: Served) -> dict[str, str | int]:
    """Needs no key. The status is `degraded` from a model failure until the next translation."""
    return {"status": "degraded" if service.worker.failing else "ok", "queued": service.queued}


def create_app(service: Service, key: str | None) -> ASGIApp:
    app = FastAPIOffline(
        title="mutatis",
        description=DESCRIPTION,
        version=version("mutatis"),
        redoc_url=None,
        max_body_size=MAX_BODY_BYTES,
        telemetry={"tracing": False, "logs": False},  # they would record queries and messages
        exception_handlers=dict.fromkeys(
            [HTTPException, RequestValidationError, ClientDisconnect, MutatisError, Exception],
            error_response,
        ),
    )
    app.state.service, app.state.key = service, key
    for router in (api.router, files.router):
        app.include_router(router, dependencies=[Depends(require_bearer)])
    for router in (public, libretranslate.router, apertium.router):
        app.include_router(router)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/shared", StaticFiles(directory=SHARED))
    return Guard(app, keyed=key is not None)
