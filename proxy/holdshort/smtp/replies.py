"""What a mail client is told. It tries again after a 4xx, and never after a 5xx."""

import textwrap

from holdshort.core.gate.refusal import Refusal, Status
from holdshort.request.http import Response

_WIDTH = 400
_LONGEST = 4000
_CODES = {
    Status.PENDING: (451, "4.7.1"),
    Status.EXPIRED: (451, "4.4.7"),
    Status.OVERLOADED: (451, "4.3.2"),
    Status.ERROR: (451, "4.3.0"),
    # These may have been delivered, so they must not invite another try.
    Status.UNKNOWN: (554, "5.4.0"),
    Status.SENT: (554, "5.4.0"),
}


def refused(refusal: Refusal) -> bytes:
    code, detail = _CODES.get(refusal.status, (550, "5.7.1"))
    return reply(code, detail, f"[{refusal.status}] {refusal.message}")


def relayed(answer: Response) -> bytes:
    """The reply for the client, given the relay's final reply."""
    said = f"{answer.status} {answer.body.decode(errors='replace')}"
    if answer.status == 250:
        return reply(250, "2.0.0", f"The relay accepted it: {said}")
    return declined(f"The relay refused it: {said}", for_now=answer.status < 500)


def declined(cause: str, *, for_now: bool) -> bytes:
    code, detail = (451, "4.0.0") if for_now else (550, "5.0.0")
    return reply(code, detail, f"[{Status.ERROR}] Nobody was sent this mail. {cause}")


def reply(code: int, detail: str, text: str) -> bytes:
    *first, last = textwrap.wrap(one_line(text)[:_LONGEST], _WIDTH, break_on_hyphens=False)
    lines = [*(f"{code}-{detail} {line}" for line in first), f"{code} {detail} {last}"]
    return "\r\n".join(lines).encode()


def one_line(text: str) -> str:
    """Escape all but printable ASCII, so that no text can inject another SMTP reply."""
    return "".join(c if " " <= c <= "~" else c.encode("unicode_escape").decode() for c in text)
