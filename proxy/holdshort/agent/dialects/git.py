"""Git's smart HTTP. Git hides the body of a 403 to a push, then says "Everything up-to-date"."""

from holdshort.agent.dialects.wording import Wording
from holdshort.base.text import clip
from holdshort.core.gate.refusal import Refusal
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.http import Request
from holdshort.request.lenses.git import Push, parse_push

_RESULT = "application/x-git-receive-pack-result"
_FLUSH = b"0000"
# With up to four bytes a character, a ref and a message fit a pkt-line's 65,520 bytes.
_LONGEST_REF = _LONGEST_MESSAGE = 8000
_BAND_BYTES = 65_515


def is_spoken(request: Request) -> bool:
    return (
        request.method == "POST"
        and request.path.endswith("/git-receive-pack")
        and request.header("content-type") == "application/x-git-receive-pack-request"
        and _RESULT in request.header("accept")
    )


def word(refusal: Refusal, request: Request) -> Wording | None:
    """Git hides the body of a 403 to a push, so the failure goes in a push report instead."""
    if is_spoken(request) and (push := _push_with_report(request)):
        return Wording(_RESULT, _report(refusal, push), in_band=True)
    if request.path.endswith("/info/refs") and request.query.startswith("service=git-"):
        return Wording("text/plain; charset=utf-8", f"{refusal.message}\n".encode())
    return None


def _push_with_report(request: Request) -> Push | None:
    """The push, if its client asked for a report. Any other client takes a 200 for success."""
    try:
        push = parse_push(request.body if isinstance(request.body, bytes) else b"")
    except Unreadable:
        return None
    if not (push and push.commands and push.capabilities & {"report-status", "report-status-v2"}):
        return None
    return push if all(len(each.ref) <= _LONGEST_REF for each in push.commands) else None


def _report(refusal: Refusal, push: Push) -> bytes:
    first, *others = (command.ref for command in push.commands)
    brief = f"Holdshort: {refusal.status} {refusal.hold or ''}".strip()
    lines = ["unpack ok", f"ng {first} {clip(refusal.message, _LONGEST_MESSAGE)}"]
    lines += [f"ng {ref} {brief}" for ref in others]
    report = b"".join(_packet(f"{line}\n".encode()) for line in lines) + _FLUSH
    if "side-band-64k" not in push.capabilities:
        return report
    starts = range(0, len(report), _BAND_BYTES)
    return b"".join(_packet(b"\x01" + report[at : at + _BAND_BYTES]) for at in starts) + _FLUSH


def _packet(data: bytes) -> bytes:
    return b"%04x%b" % (len(data) + 4, data)
