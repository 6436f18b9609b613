"""Request fields, from wherever LibreTranslate's and Apertium's clients put them."""

from collections.abc import Sequence
from typing import TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError

from mutatis.errors import InputError


class Fields(BaseModel):
    """A request's body. Any length limit also makes pydantic refuse text that is not Unicode."""

    model_config = ConfigDict(str_max_length=1_000_000)


F = TypeVar("F", bound=Fields)


async def read_fields(request: Request, model: type[F]) -> F:
    """Read a JSON body, or else the query and a form, where a repeated name makes a list."""
    try:
        if "json" in request.headers.get("content-type", "").lower():
            return model.model_validate_json(await request.body())
        values: dict[str, list[object]] = {}
        for name, value in [*request.query_params.multi_items(), *await _form(request)]:
            values.setdefault(name, []).append(value)
        return model.model_validate(
            {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        )
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error


async def _form(request: Request) -> Sequence[tuple[str, object]]:
    if "multipart" in request.headers.get("content-type", "").lower():
        async with request.form() as form:
            return form.multi_items()
    # Starlette would read the unescaped letters of `curl -d q=Öl` as Latin-1.
    try:
        return parse_qsl((await request.body()).decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError as error:
        raise InputError("the form is not in UTF-8") from error
