"""From whatever a model wrote to a risk, a confidence and a note."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from holdshort.base.text import clip, inert
from holdshort.features.evaluator.errors import Unanswered
from holdshort.features.evaluator.opinion import LONGEST_NOTE, Lack, Opinion, Risk

SCHEMA = {
    "type": "object",
    # The note comes first, so that the rating can follow from it.
    "properties": {
        "note": {"type": "string"},
        "risk": {"type": "string", "enum": [risk.value for risk in Risk]},
        "confidence": {"type": "number"},
    },
    "required": ["note", "risk", "confidence"],
    "additionalProperties": False,
}

_LONGEST_ANSWER = 16_000
_MOST_OBJECTS = 50
_OBJECT_START = re.compile(r'\{\s*"')
_THOUGHT_START = re.compile(r"\s*<think(?:ing)?>")
_THOUGHT_END = re.compile(r"</think(?:ing)?>")


class _Rating(BaseModel):
    risk: Annotated[Risk, BeforeValidator(lambda value: str(value).strip().lower())]
    # Through text, so that "0.9" is a number and `true` is not.
    confidence: Annotated[float, Field(ge=0, le=1), BeforeValidator(str)]
    note: str


def opinion_in(text: str, model: str) -> Opinion:
    """Raises Unanswered. The highest rating counts, as the model may quote one by the agent."""
    ratings = list(_ratings(_after_thought(text)))
    if not ratings:
        raise Unanswered(Lack.NONSENSE, "The answer had no valid risk, confidence and note.")
    gravest = max(ratings, key=lambda each: (list(Risk).index(each.risk), -each.confidence))
    note = clip(inert(" ".join(gravest.note.split())), LONGEST_NOTE)
    return Opinion(model, gravest.risk, gravest.confidence, note)


def _after_thought(text: str) -> str:
    """Without a leading <think> block. A closing tag elsewhere may be a quotation, and is text."""
    if not _THOUGHT_START.match(text):
        return text
    end = _THOUGHT_END.search(text)
    return text[end.end() :] if end else ""


def _ratings(text: str) -> Iterator[_Rating]:
    text, decoder = text[-_LONGEST_ANSWER:], json.JSONDecoder(strict=False)
    starts = [found.start() for found in _OBJECT_START.finditer(text)]
    for start in islice(reversed(starts), _MOST_OBJECTS):
        with suppress(ValueError, ValidationError, RecursionError):
            yield _Rating.model_validate(decoder.raw_decode(text, start)[0])
