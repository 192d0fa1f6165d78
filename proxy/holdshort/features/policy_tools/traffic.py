"""Reads requests from JSON Lines, a recording or a HAR file. No error quotes a request."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import chain
from typing import Any, NamedTuple, Self, TextIO
from urllib.parse import urlencode

import orjson

from holdshort.base.errors import HoldshortError
from holdshort.base.units import format_size
from holdshort.policy.schema.cases import WrittenRequest
from holdshort.policy.verdict import Verdict
from holdshort.request.effect import Effect
from holdshort.request.http import Request

LONGEST_LINE = LARGEST_HAR = 128 << 20

_METHOD = re.compile(r"[A-Za-z][A-Za-z_-]{0,31}")
_HAR_START = re.compile(r'[\s\ufeff]*\{\s*"log"\s*:\s*\{')
_HEADERS = '"headers" must be a mapping, or a list of [name, value] pairs, with text in it'


class VerdictSummary(NamedTuple):
    """The part of a verdict that is recorded and compared."""

    tier: int | str
    effect: str
    rule: str

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(verdict.outcome, verdict.effect.value, verdict.rule)


@dataclass(frozen=True, slots=True)
class Sample:
    place: str
    request: Request
    """Its body is None if it was not kept."""
    agent: str | None = None
    time: float | None = None
    recorded: VerdictSummary | None = None


@dataclass(frozen=True, slots=True)
class BadSample:
    place: str
    message: str


def build_request(method: object, url: object, headers: object, body: object) -> Request:
    """Build a request from parsed JSON values of any type. Raises ValueError."""
    if not isinstance(method, str) or not _METHOD.fullmatch(method.strip()):
        raise ValueError('"method" must be an HTTP method, like POST')
    if not isinstance(url, str):
        raise ValueError('"url" must be a whole URL, like https://example.com/path')
    pairs = _header_pairs(headers)
    is_raw = isinstance(body, bytes)
    request = WrittenRequest.model_construct(
        method=method.strip(), url=url.strip(), headers=dict(pairs), body=None if is_raw else body
    ).build()
    # Restore repeated headers, which the dict lost, and keep those that `build` added.
    given = [(name, value.encode(errors="replace").decode("latin-1")) for name, value in pairs]
    request = replace(request, headers=(*given, *request.headers[len(dict(pairs)) :]))
    return request.with_body(body) if isinstance(body, bytes) else request


def read_requests(text: TextIO) -> Iterator[Sample | BadSample | None]:
    """One for each line of JSON Lines, with None for a blank one. Other keys are ignored."""
    return _json_lines(_lines(text), lambda place, row: Sample(place, _request(row)))


def read_traffic(text: TextIO) -> Iterator[Sample | BadSample]:
    """A HAR file, or JSON Lines with any times, agents and verdicts that were recorded."""
    lines, start = _lines(text), []
    for line in lines:
        start.append(line)
        if len(start) == 20 or len(line) > 1000:
            break
    if _HAR_START.match("".join(start)):
        return _har("".join(start) + text.read(LARGEST_HAR + 1))
    return filter(None, _json_lines(chain(start, lines), _recorded))


def _lines(text: TextIO) -> Iterator[str]:
    """The lines. One that is too long is cut just past the limit, so that the caller can tell."""
    while line := text.readline(LONGEST_LINE + 1):
        yield line
        while line and not line.endswith("\n"):
            line = text.readline(1 << 20)


def _json_lines(
    lines: Iterable[str], sample: Callable[[str, dict[str, Any]], Sample]
) -> Iterator[Sample | BadSample | None]:
    for number, line in enumerate(lines, 1):
        place, content = f"line {number}", line.lstrip("\ufeff").strip()
        try:
            if len(line) > LONGEST_LINE:
                raise ValueError(f"it is longer than {format_size(LONGEST_LINE)}")
            yield sample(place, _object(content)) if content else None
        except ValueError as error:
            yield BadSample(place, str(error))


def _object(text: str) -> dict[str, Any]:
    try:
        value = orjson.loads(text.encode())
    except UnicodeEncodeError:
        raise ValueError("it is not UTF-8 text") from None
    except orjson.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON, at character {error.pos + 1:,}") from None
    if not isinstance(value, dict):
        raise ValueError("it must be one JSON object")
    return value


def _request(row: dict[str, Any]) -> Request:
    body = _base64(row["body_base64"]) if row.get("body_base64") else row.get("body")
    return build_request(row.get("method"), row.get("url"), row.get("headers"), body)


def _recorded(place: str, row: dict[str, Any]) -> Sample:
    request = replace(_request(row), body=None) if row.get("body_omitted") else _request(row)
    agent = row.get("agent") if isinstance(row.get("agent"), str) else None
    ruling = None
    match row.get("verdict"):
        case {"tier": 0 | 1 | 2 | "deny" as tier, "effect": str(effect), "rule": str(rule)}:
            ruling = VerdictSummary(tier, effect, rule) if effect in Effect else None
    return Sample(place, request, agent, _time(row.get("time")), ruling)


def _header_pairs(headers: object) -> list[tuple[str, str]]:
    items = list(headers.items()) if isinstance(headers, dict) else headers or []
    if not isinstance(items, list):
        raise ValueError(_HEADERS)
    pairs = []
    for item in items:
        match item:
            case [str(name), value] | {"name": str(name), "value": value}:
                values = value if isinstance(value, list) else [value]
                if not all(isinstance(each, str | int | float | None) for each in values):
                    raise ValueError(_HEADERS)
                pairs += [(name.strip(), str(each).strip()) for each in values if each is not None]
            case _:
                raise ValueError(_HEADERS)
    # HAR files list HTTP/2's pseudo-headers too.
    return [pair for pair in pairs if not pair[0].startswith(":")]


def _base64(text: Any) -> bytes:
    try:
        return base64.b64decode(text, validate=True)
    except (ValueError, TypeError):
        raise ValueError("its body is not valid base64") from None


def _time(value: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _har(text: str) -> Iterator[Sample | BadSample]:
    try:
        if len(text) > LARGEST_HAR:
            raise ValueError(f"it is larger than {format_size(LARGEST_HAR)}; split it")
        entries = _object(text.lstrip("\ufeff"))["log"].get("entries")
        if not isinstance(entries, list):
            raise ValueError('it has no list of "entries"')
    except ValueError as error:
        raise HoldshortError(f"Cannot read the HAR file: {error}.") from None
    samples = []
    for number, entry in enumerate(entries, 1):
        try:
            if request := _har_request(entry):
                time = _time(entry.get("startedDateTime"))
                samples.append(Sample(f"entry {number}", request, time=time))
        except ValueError as error:
            yield BadSample(f"entry {number}", str(error))
    # The format does not promise an order, and budgets need one.
    yield from sorted(samples, key=lambda sample: sample.time or 0)


def _har_request(entry: Any) -> Request | None:
    """The entry's request, or None for a URL that never reaches a network, such as data:."""
    sent = entry.get("request") if isinstance(entry, dict) else None
    if not isinstance(sent, dict) or not isinstance(post := sent.get("postData") or {}, dict):
        raise ValueError('it has no "request" of the form that HAR describes')
    if isinstance(url := sent.get("url"), str):
        if url.startswith(("data:", "blob:", "about:", "file:", "chrome-extension:")):
            return None
        url = re.sub(r"^ws(s?):", r"http\1:", url)
    body = post.get("text") or None
    is_base64 = body is not None and post.get("encoding") == "base64"
    body = _base64(body) if is_base64 else body
    media_type = str(post.get("mimeType") or "")
    if body is None and "urlencoded" in media_type and isinstance(post.get("params"), list):
        body = urlencode(_header_pairs(post["params"]))
    headers = _header_pairs(sent.get("headers"))
    if media_type and not any(name.lower() == "content-type" for name, _ in headers):
        headers.append(("content-type", media_type))
    request = build_request(sent.get("method"), url, headers, body)
    had_body = post.get("params") or (isinstance(size := sent.get("bodySize"), int) and size > 0)
    is_mangled = request.header("content-encoding") and not is_base64
    return replace(request, body=None) if (is_mangled if body else had_body) else request
