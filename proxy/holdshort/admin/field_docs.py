"""Puts the docstring under each field into its model's JSON Schema.

Pydantic's `use_attribute_docstrings` does so as each class is defined, which is a tenth of a start.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import DataclassSchema, ModelSchema


class WithFieldDocs(GenerateJsonSchema):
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
