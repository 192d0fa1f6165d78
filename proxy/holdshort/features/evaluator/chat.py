"""One call to an OpenAI-compatible Chat Completions API: the prompt, the request and the reply."""

from collections.abc import Mapping
from pathlib import Path

import orjson
from pydantic import BaseModel, Field, ValidationError

from holdshort.base.secret_sources import read_secret
from holdshort.features.evaluator import prompt, reply
from holdshort.features.evaluator.errors import Unanswered
from holdshort.features.evaluator.opinion import Lack
from holdshort.net.errors import Undelivered
from holdshort.net.posting import Poster
from holdshort.policy.schema.evaluator import Evaluator

_LARGEST_ANSWER = 256 << 10
_OPTIONS = {
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "opinion", "strict": True, "schema": reply.SCHEMA},
    },
    # Reasoning counts towards this too.
    "max_completion_tokens": 4000,
}
# Statuses with which servers refuse an unknown option, and say that they are busy.
_UNSUPPORTED = (400, 422, 501)
_BUSY = (429, 503, 529)


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)


def key_of(settings: Evaluator, folder: Path) -> str | None:
    """Read for each use, so that it can be rotated. Raises ValueError."""
    return read_secret(folder, settings.key.file, settings.key.env) if settings.key else None


class Chat:
    def __init__(self, poster: Poster) -> None:
        self._poster = poster
        self._lacks_options: Evaluator | None = None

    async def complete(self, settings: Evaluator, folder: Path, question: str) -> str:
        """What the model wrote. Raises Unanswered."""
        try:
            key = key_of(settings, folder)
        except ValueError as error:
            raise Unanswered(Lack.FAILED, f"The key cannot be used: {error}.") from None
        try:
            text = _text(await self._negotiate(settings, key, question))
        except Undelivered as error:
            cause = Lack.OVERLOADED if error.status in _BUSY else Lack.FAILED
            raise Unanswered(cause, f"The endpoint failed: {error}.") from None
        return text.replace(key, "[redacted]") if key else text

    async def _negotiate(self, settings: Evaluator, key: str | None, question: str) -> bytes:
        messages = [
            {"role": "system", "content": prompt.INSTRUCTIONS},
            {"role": "user", "content": question},
        ]
        plain = {"model": settings.model, "messages": messages}
        if settings != self._lacks_options:
            try:
                return await self._post(settings, key, {**plain, **_OPTIONS})
            except Undelivered as error:
                if error.status not in _UNSUPPORTED:
                    raise
        answer = await self._post(settings, key, plain)
        self._lacks_options = settings
        return answer

    async def _post(
        self, settings: Evaluator, key: str | None, body: Mapping[str, object]
    ) -> bytes:
        headers = {"Content-Type": "application/json", "Accept": "application/json"}
        if key:
            headers["Authorization"] = f"Bearer {key}"
        received = bytearray()
        async with self._poster.post(settings.endpoint, orjson.dumps(body), headers) as answer:
            async for chunk in answer.content.iter_chunked(64 << 10):
                received += chunk
                if len(received) > _LARGEST_ANSWER:
                    raise Unanswered(Lack.NONSENSE, "The answer was larger than 256 KiB.")
        return bytes(received)


def _text(answer: bytes) -> str:
    try:
        choice = _Completion.model_validate_json(answer).choices[0]
    except ValidationError:
        raise Unanswered(Lack.NONSENSE, "The answer was not a chat completion.") from None
    # Text that was cut off may end in a draft rating, or one quoted from the agent.
    if choice.finish_reason == "length":
        raise Unanswered(Lack.NONSENSE, "The model ran out of tokens before it had finished.")
    content = choice.message.content or ""
    if isinstance(content, str):
        return content
    return "".join(part.text for part in content if part.type == "text")
