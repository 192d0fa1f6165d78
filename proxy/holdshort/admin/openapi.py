"""Describes a route table as an OpenAPI 3.1 document."""

import ast
import inspect
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import (
    GenerateJsonSchema,
    JsonSchemaMode,
    JsonSchemaValue,
    models_json_schema,
)
from pydantic_core.core_schema import DataclassSchema, ModelSchema

from holdshort.admin import problems
from holdshort.admin.call import ApiRoute
from holdshort.admin.views.hold_views import Problem
from holdshort.auth.roles import roles_with
from holdshort.base.version import version

type Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{model}"
_SIGN_IN_PROBLEMS = {
    401: "The token is missing, unknown, expired or revoked.",
    403: "The token's role may not do this.",
    503: "The store is down, or the provider whose JWT this is.",
}
_BODY_PROBLEMS = {400: "The body is not JSON.", 413: "The body is too large."}
_INPUT_PROBLEMS = {422: "A field is missing, unknown or wrong."}


def document(routes: Sequence[ApiRoute]) -> Json:
    models: list[tuple[type[BaseModel], JsonSchemaMode]] = [(Problem, "serialization")]
    models += [(r.gives, "serialization") for r in routes if not isinstance(r.gives, str)]
    models += [(r.takes, "validation") for r in routes if r.takes]
    _, whole = models_json_schema(models, ref_template=_REFERENCE, schema_generator=WithFieldDocs)
    schemas = whole["$defs"]
    paths: Json = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, schemas)
    # A query's fields became parameters, so nothing refers to its model.
    queries = {r.takes.__name__ for r in routes if r.takes and r.method == "GET"}
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Holdshort admin API",
            "version": version(),
            "description": "Expect new fields and new values in answers.",
        },
        "paths": paths,
        "components": {
            "schemas": {name: schema for name, schema in schemas.items() if name not in queries},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: ApiRoute, schemas: Json) -> Json:
    operation: Json = {
        "operationId": route.handler.__name__,
        "summary": route.summary,
        "security": [{"token": []}] if route.right else [],
        "parameters": list(_parameters(route, schemas)),
        "responses": _responses(route),
    }
    if route.right:
        operation["description"] = f"Roles: {', '.join(roles_with(route.right))}."
    if route.takes and route.method == "POST":
        operation["requestBody"] = {
            "required": "required" in schemas[route.takes.__name__],
            "content": _content("application/json", route.takes),
        }
    return operation


def _parameters(route: ApiRoute, schemas: Json) -> Iterator[Json]:
    for name in re.findall(r"{(\w+)}", route.path):
        yield {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
    if route.takes and route.method == "GET":
        for name, schema in schemas[route.takes.__name__]["properties"].items():
            yield {"name": name, "in": "query", "schema": schema}


def _responses(route: ApiRoute) -> Json:
    failures: dict[int, str] = {}
    if route.right:
        failures |= _SIGN_IN_PROBLEMS
    if route.takes:
        failures |= _INPUT_PROBLEMS
    if route.method == "POST":
        failures |= _BODY_PROBLEMS
    failures |= route.problems
    gives = route.gives
    success = {gives: {}} if isinstance(gives, str) else _content("application/json", gives)
    problem = _content(problems.MEDIA_TYPE, Problem)
    return {
        str(route.status): {"description": "Done.", "content": success},
        **{
            str(status): {"description": meaning, "content": problem}
            for status, meaning in sorted(failures.items())
        },
        "default": {"description": "Any other failure.", "content": problem},
    }


def _content(media_type: str, model: type[BaseModel]) -> Json:
    return {media_type: {"schema": {"$ref": _REFERENCE.format(model=model.__name__)}}}


class WithFieldDocs(GenerateJsonSchema):
    """Uses the docstring under each field as its description in the JSON Schema.

    Pydantic's `use_attribute_docstrings` would do so at import, which adds a tenth to startup.
    """

    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        return self._describe(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: DataclassSchema) -> JsonSchemaValue:
        return self._describe(super().dataclass_schema(schema), schema["cls"])

    def _describe(self, schema: JsonSchemaValue, model: type) -> JsonSchemaValue:
        for base in (each for each in model.__mro__ if each not in BaseModel.__mro__):
            for field, text in _docstrings(inspect.getfile(base))[base.__name__].items():
                schema["properties"][field].setdefault("description", text)
        return schema


@cache
def _docstrings(file: str) -> dict[str, dict[str, str]]:
    """The docstrings of the fields in a source file, by class name and field name."""
    module = ast.parse(Path(file).read_bytes())
    return {each.name: _of_fields(each) for each in module.body if isinstance(each, ast.ClassDef)}


def _of_fields(model: ast.ClassDef) -> dict[str, str]:
    found = {}
    for pair in pairwise(model.body):
        match pair:
            case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                found[field] = inspect.cleandoc(text)
    return found
