"""Google's resumable uploads: a call that opens a session, and the chunks that are sent to it."""

import re2

from holdshort.base.units import format_size
from holdshort.request.action import Action
from holdshort.request.effect import Effect
from holdshort.request.lenses.common import shown
from holdshort.request.parsed import Parsed

_RANGE = re2.compile(r"bytes \d{1,19}-(\d{1,19})/(\d{1,19})")
_STATED_SIZES = ("x-upload-content-length", "x-goog-upload-header-content-length")


def read(parsed: Parsed, method: str, segments: list[str]) -> list[Action]:
    request, query = parsed.request, parsed.query
    if query.problem or query.ambiguous or method not in ("POST", "PUT", "PATCH", "DELETE"):
        return []
    # A mail's recipients are in the upload, so approving its start must not send it.
    if any(each.lower().startswith("send") for each in segments[-1:]):
        return []
    where = "/".join([request.host, *segments])
    if query.get("upload_id"):
        if method == "DELETE":
            return [_action("google.upload.end", f"Cancel an upload to {where}")]
        if _is_last_chunk(parsed):
            return [_action("google.upload.end", f"Finish an upload to {where}")]
        return [_action("google.upload.chunk", f"Continue an upload to {where}")]
    protocol = query.get("uploadType") or request.header("x-goog-upload-protocol")
    if protocol != "resumable" or method == "DELETE":
        return []
    name = parsed.params.get("name")
    is_named = isinstance(name, str) and "name" not in parsed.params.ambiguous
    size = next(filter(None, map(request.header, _STATED_SIZES)), "")
    stated = f" ({format_size(int(size))})" if size.isdecimal() and len(size) < 20 else ""
    summary = f"Upload {shown(name) if is_named else 'a file'}{stated} to {where}"
    return [_action("google.upload.start", summary)]


def _is_last_chunk(parsed: Parsed) -> bool:
    if command := parsed.request.header("x-goog-upload-command"):
        return "finalize" in command or "cancel" in command
    sent = parsed.request.header("content-range")
    found = _RANGE.fullmatch(sent) if sent.isascii() else None
    return not sent or bool(found and int(found[1]) + 1 == int(found[2]))


def _action(operation: str, summary: str) -> Action:
    return Action(operation, effect=Effect.WRITE, summary=summary)
