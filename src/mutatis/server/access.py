"""Who may use the server: the API key, and the guard against other sites' pages."""

import asyncio
import re
import time
from hmac import compare_digest
from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mutatis.server.errors import error_response, log, log_failure, unavailable

PAGES = ("/", "/docs")  # they hold no data, so other sites may link to them
POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
SWAGGER_POLICY = f"{POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def has_key(request: Request, given: str | None) -> bool:
    key: str | None = request.app.state.key
    return key is None or compare_digest(key.encode(), (given or "").encode(errors="replace"))


def check_key(request: Request, given: str | None) -> None:
    """For protocols with a field for the key. They answer a wrong one with 403."""
    bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
    if not has_key(request, given or bearer):
        raise HTTPException(403, "the API key is missing or wrong")


async def require_bearer(
    request: Request,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> None:
    if not has_key(request, given.credentials if given else None):
        raise HTTPException(401, "the API key is missing or wrong", {"WWW-Authenticate": "Bearer"})


def check_site(request: Request, keyed: bool) -> None:
    """Refuse what a browser sends on behalf of another site. Other clients send no such headers."""
    headers, host = request.headers, request.headers.get("host", "")
    # Another site can point its own name at 127.0.0.1, but it cannot know the key.
    if not keyed and not is_loopback(re.sub(r":\d+$", "", host).strip("[]").lower()):
        raise HTTPException(403, "without an API key, this server answers only as localhost")
    if request.method == "GET" and request.scope["path"] in PAGES:
        return
    if "sec-fetch-site" in headers:
        own = headers["sec-fetch-site"] in ("same-origin", "none")
    else:
        own = "origin" not in headers or headers["origin"].partition("://")[2] == host
    if not own:
        raise HTTPException(403, "requests from other sites are refused")


class Guard:
    """Checks each request's site, sets protective headers, and logs without text or keys."""

    def __init__(self, app: ASGIApp, keyed: bool) -> None:
        self._app = app
        self._keyed = keyed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, started, status = Request(scope), time.monotonic(), 0
        policy = SWAGGER_POLICY if scope["path"] == "/docs" else POLICY

        async def send_guarded(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(HEADERS | {"Content-Security-Policy": policy})
            await send(message)

        failure: Exception | None = None
        try:
            check_site(request, self._keyed)
            await self._app(scope, receive, send_guarded)
        except HTTPException as error:
            failure = error
        except asyncio.CancelledError:
            failure = unavailable("the server is stopping")
        except Exception as error:  # left to uvicorn, its message would reach the log
            log_failure(error)
        if failure and not status:
            await error_response(request, failure)(scope, receive, send_guarded)
        route = getattr(scope.get("route"), "path", "-")  # the pattern, not the client's URL
        if status != 200 or route not in ("-", "/health"):
            log.info("%s %s %d %.2f s", request.method, route, status, time.monotonic() - started)
