"""How failures reach clients, and the log. Messages may quote users' text, so the log gets none."""

import logging
import traceback

from fastapi import HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException as AnyHTTPException
from starlette.requests import ClientDisconnect

from mutatis.errors import InputError, ModelError, MutatisError
from mutatis.memory.corrections import StoreError

RETRY_SECONDS = 2

log = logging.getLogger("mutatis.server")


def unavailable(reason: str) -> HTTPException:
    return HTTPException(503, f"{reason}; try again shortly", {"Retry-After": str(RETRY_SECONDS)})


def explain(error: BaseException) -> AnyHTTPException:
    """The status and the message that a client gets for an error."""
    match error:
        case AnyHTTPException():
            return error
        case RequestValidationError():
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"])) or "body"
            return HTTPException(400, f"{field}: {first['msg']}")
        case ClientDisconnect():
            return HTTPException(499, "the client left")
        case StoreError():
            return HTTPException(500, str(error))
        case InputError():
            return HTTPException(400, str(error))
        case ModelError():
            return HTTPException(502, f"the model failed: {error}")
        case MutatisError():
            return HTTPException(422, str(error))
    return HTTPException(500, "internal error; the server's log says where")


def error_response(request: Request, error: BaseException) -> JSONResponse:
    failure = explain(error)
    body: dict[str, object] = {"error": failure.detail}
    if request.scope["path"].startswith("/apertium/"):
        body |= {
            "responseData": None,
            "responseDetails": failure.detail,
            "responseStatus": failure.status_code,
        }
    return JSONResponse(body, failure.status_code, failure.headers)


def log_failure(error: BaseException) -> None:
    is_bug = not isinstance(error, MutatisError)
    frames = "\n" + "".join(traceback.format_tb(error.__traceback__)).rstrip() if is_bug else ""
    log.error("%s%s", type(error).__name__, frames)
