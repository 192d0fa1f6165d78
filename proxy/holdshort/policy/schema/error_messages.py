"""Turns pydantic's errors into messages that say what to write instead."""

from collections.abc import Collection
from difflib import get_close_matches
from typing import get_args

from pydantic import BaseModel
from pydantic_core import ErrorDetails

from holdshort.base.text import clip

type Location = tuple[str | int, ...]

_EXPECTED = {
    "model_type": "a mapping of keys to values",
    "tuple_type": 'a list, with "- " before each item',
    "string_type": "text",
    "dict_type": "a mapping of keys to values",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "float_parsing": "a number",
}


def message_for(error: ErrorDetails, model: type[BaseModel]) -> str:
    keys = [step for step in error["loc"] if isinstance(step, str)]
    subject = f'"{keys[-1]}"' if keys else "the file"
    if error["type"] == "extra_forbidden":
        return unknown("key", keys[-1], _model_at(model, keys[:-1]).model_fields)
    if error["type"] == "missing":
        return f"{subject} is missing"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "model_type" and keys and isinstance(error["loc"][-1], int):
        subject = f"each item of {subject}"
    if error["type"] in _EXPECTED:
        return f"{subject} must be {_EXPECTED[error['type']]}, not {describe(error['input'])}"
    return f"{subject}: {error['msg']}"


def unknown(kind: str, word: str, known: Collection[str]) -> str:
    spellings = {choice.lower(): choice for choice in known}
    word = clip(word, 80)
    if close := get_close_matches(word.lower(), spellings, n=1, cutoff=0.7):
        return f'unknown {kind} "{word}"; did you mean "{spellings[close[0]]}"?'
    return f'unknown {kind} "{word}"; use one of: {", ".join(known)}'


def describe(value: object) -> str:
    match value:
        case None:
            return "empty"
        case dict():
            return "a mapping"
        case list():
            return "a list"
        case str():
            return f'"{clip(value, 80)}"'
    return str(value).lower()


def _model_at(model: type[BaseModel], keys: list[str]) -> type[BaseModel]:
    for key in keys:
        if key not in model.model_fields:
            continue  # a name of the user's choosing, such as a pack's
        types = [model.model_fields[key].annotation]
        for candidate in types:
            if isinstance(candidate, type) and issubclass(candidate, BaseModel):
                model = candidate
                break
            types.extend(get_args(candidate))
    return model
