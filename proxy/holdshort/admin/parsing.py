"""From a request's bytes to a validated input."""

import asyncio
import difflib
from collections.abc import Mapping
from typing import Any

import orjson
from aiohttp import web
from pydantic import ValidationError

from holdshort.admin.inputs import Input
from holdshort.admin.problems import ApiError
from holdshort.base.text import clip
from holdshort.base.units import format_size

LARGEST_BODY = 128 << 10

_BODY_SECONDS = 10
_MOST_FAULTS = 5


async def read_body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        raise ApiError(413, f"The body is larger than {format_size(LARGEST_BODY)}.") from None
    except TimeoutError:
        raise ApiError(408, f"The body did not arrive within {_BODY_SECONDS} seconds.") from None
    except (web.RequestPayloadError, ConnectionError):
        raise ApiError(400, "The body is cut short or wrongly encoded.") from None


def from_query[T: Input](model: type[T], request: web.Request) -> T:
    fields = dict(request.query)
    if len(fields) != len(request.query):
        raise ApiError(422, "Give each query parameter once.")
    return _validated(model, fields)


def from_body[T: Input](model: type[T], request: web.Request, body: bytes) -> T:
    """Parse it as JSON whatever its Content-Type, since `curl -d` labels JSON as a form."""
    if request.query_string:
        raise ApiError(422, "This route takes its fields as a JSON body, not in the query.")
    try:
        fields = orjson.loads(body.strip() or b"{}")
    except orjson.JSONDecodeError as error:
        raise ApiError(400, f"The body is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise ApiError(422, "The body must be a JSON object.")
    return _validated(model, fields)


def _validated[T: Input](model: type[T], fields: Mapping[str, object]) -> T:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        faults = error.errors(include_input=False)[:_MOST_FAULTS]
        raise ApiError(422, " ".join(_explained(fault, model) for fault in faults)) from None


def _explained(fault: Mapping[str, Any], model: type[Input]) -> str:
    message = fault["msg"].removeprefix("Value error, ")
    if not fault["loc"]:
        return f"{message}."
    field = clip(str(fault["loc"][0]), 40)
    if fault["type"] == "extra_forbidden":
        if near := difflib.get_close_matches(field, model.model_fields, 1):
            return f'Unknown field "{field}"; did you mean "{near[0]}"?'
        return f'Unknown field "{field}"; the fields are {", ".join(model.model_fields)}.'
    return f'"{field}": {message[0].lower()}{message[1:]}.'
