"""Request fields, from wherever LibreTranslate's and Apertium's clients put them."""

from typing import TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, ValidationError


class Fields(BaseModel):
    """A request's body. Any length limit also makes pydantic refuse text that is not Unicode."""

    model_config = ConfigDict(str_max_length=1_000_000)


F = TypeVar("F", bound=Fields)


async def read_fields(request: Request, model: type[F]) -> F:
    """Read a JSON body, or else the query and a form, where a repeated name makes a list."""
    try:
        if "json" in request.headers.get("content-type", "").lower():
            return model.model_validate_json(await request.body())
        values: dict[str, object] = {}
        async with request.form() as form:
            for fields in (request.query_params, form):
                for name in fields:
                    found = fields.getlist(name)
                    values[name] = found if len(found) > 1 else found[0]
        return model.model_validate(values)
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from error
