"""`run --record`: each judged request, less its credentials, as a line for `policy replay`.

A thread redacts and writes. When it falls behind, lines are dropped: no request waits for it.
"""

import base64
import os
import queue
import stat
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import orjson

from holdshort.base import logs
from holdshort.base.errors import HoldshortError
from holdshort.base.units import format_size, rfc3339
from holdshort.policy.verdict import Verdict
from holdshort.request.formats.encoding import Unreadable, decoded_body
from holdshort.request.http import Request
from holdshort.request.redaction.redact import show

LARGEST_BODY = 1 << 20
_QUEUED_BYTES = 32 << 20
_ENTRY_OVERHEAD = 2048
_FLUSH_SECONDS = 5
# These describe the body as it was sent, which is not how it is recorded.
_FRAMING = ("content-encoding", "content-length", "transfer-encoding")


@dataclass(frozen=True, slots=True)
class _Entry:
    time: float
    outcome: str
    request: Request
    agent: str
    verdict: Verdict
    omitted: str | None

    @property
    def size(self) -> int:
        request = self.request
        head = len(request.target) + sum(len(name) + len(text) for name, text in request.headers)
        return _ENTRY_OVERHEAD + head + len(request.content)


class Recorder:
    def __init__(self, path: Path, limit: int) -> None:
        """Appends to `path` until it holds `limit` bytes."""
        self._file, self._limit = _open_private(path), limit
        self._size = os.fstat(self._file).st_size
        self._entries: queue.SimpleQueue[_Entry | None] = queue.SimpleQueue()
        # Each counter is changed by one thread only, so none needs a lock.
        self._bytes_in = self._bytes_out = self._dropped = 0
        self._stopped = False
        self._thread = threading.Thread(target=self._drain, name="record", daemon=True)
        self._thread.start()

    def notice(self, outcome: str, request: Request, agent: str, verdict: Verdict) -> None:
        if self._stopped:
            return
        if self._bytes_in - self._bytes_out > _QUEUED_BYTES:
            self._dropped += 1
            return
        self._report_drops()
        omitted = None
        if not isinstance(request.body, bytes) or len(request.body) > LARGEST_BODY:
            omitted = "streamed" if request.body is None else "large"
            request = request.with_body(b"")
        entry = _Entry(time.time(), outcome, request, agent, verdict, omitted)
        self._bytes_in += entry.size
        self._entries.put(entry)

    def close(self) -> None:
        self._report_drops()
        self._entries.put(None)
        self._thread.join(_FLUSH_SECONDS)

    def _report_drops(self) -> None:
        if self._dropped:
            logs.warning("recording_dropped", requests=self._dropped)
            self._dropped = 0

    def _drain(self) -> None:
        while entry := self._entries.get():
            try:
                if not self._stopped:
                    self._write(_line(entry))
            except OSError as error:
                self._stop(f"The file cannot be written: {error.strerror}.")
            except Exception as error:
                logs.fault("recording_failed", error)
            self._bytes_out += entry.size
        os.close(self._file)

    def _write(self, line: bytes) -> None:
        if self._size + len(line) > self._limit:
            self._stop(f"The file has reached {format_size(self._limit)}.")
        elif os.write(self._file, line) < len(line):
            os.ftruncate(self._file, self._size)
            self._stop("The disk is full.")
        else:
            self._size += len(line)

    def _stop(self, reason: str) -> None:
        self._stopped = True
        logs.warning("recording_stopped", reason=reason)


def _open_private(path: Path) -> int:
    try:
        file = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK, 0o600)
        found = os.fstat(file)
        if not stat.S_ISREG(found.st_mode):
            os.close(file)
            raise HoldshortError(f"Cannot record to {path}: it is not a regular file.")
        os.fchmod(file, 0o600)
        # A crash may have cut the last line short.
        if found.st_size and os.pread(file, 1, found.st_size - 1) != b"\n":
            os.write(file, b"\n")
    except OSError as error:
        raise HoldshortError(f"Cannot record to {path}: {error.strerror}.") from error
    return file


def _line(entry: _Entry) -> bytes:
    request, verdict = entry.request, entry.verdict
    omitted = entry.omitted or _why_not_kept(request)
    shown = show(request.with_body(b"") if omitted else request, verdict.secrets)
    line: dict[str, object] = {
        "time": rfc3339(entry.time),
        "agent": entry.agent,
        "outcome": entry.outcome,
        "verdict": {"tier": verdict.outcome, "effect": verdict.effect, "rule": verdict.rule},
        "method": shown.method,
        "url": _text(shown.url),
        "headers": [
            (name, _text(value)) for name, value in shown.headers if name.lower() not in _FRAMING
        ],
    }
    if omitted or shown.unreadable:
        line["body_omitted"] = omitted or "unreadable"
    else:
        try:
            line["body"] = shown.body.decode()
        except UnicodeDecodeError:
            line["body_base64"] = base64.b64encode(shown.body).decode()
    return orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE)


def _why_not_kept(request: Request) -> str | None:
    if request.header("x-amz-content-sha256").startswith("STREAMING"):
        return "streamed"
    try:
        decoded_body(request, LARGEST_BODY)
    except Unreadable:
        return "unreadable"
    return None


def _text(latin_1: str) -> str:
    return latin_1.encode("latin-1", "replace").decode(errors="replace")
