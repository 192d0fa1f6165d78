"""The headers that choose the account, tenant or user that a request acts as."""

import re
from contextlib import suppress

import orjson
from joserfc import jws
from joserfc.errors import JoseError

from holdshort.base.text import clip
from holdshort.core.holds.preview import ACCOUNT, PreviewRow, PreviewSection
from holdshort.features.previews import values
from holdshort.features.previews.redacting import HIDDEN, LONGEST_VALUE
from holdshort.features.previews.values import MOST_ROWS
from holdshort.request.http import Headers

# Matches words within a header's name, so that it works for an API that has no pack.
_NAME = re.compile(
    r"account|tenant|organi[sz]ation|project|workspace|namespace|customer|merchant|company"
    r"|mailbox|owner|impersonat|behalf|run-?as|act-?as|assertion|subscription-?id|stripe-context"
    r"|(?:^|-)(?:org|team|shop|store|realm|sudo|user|username|admin)(?:-?id)?(?:$|-(?!agent))"
)
# Such as X-Admin-Key, which redaction misses. Leave these out, since previews go to chat.
_PERHAPS_SECRET = re.compile(r"(?:key|session|cookie|credentials?|-pin|-otp)$")


def is_chosen_by(header: str) -> bool:
    name = header.lower().replace("_", "-")
    return bool(_NAME.search(name)) and not _PERHAPS_SECRET.search(name)


def section(headers: Headers) -> PreviewSection | None:
    """`headers` are already redacted."""
    found = [(name, value) for name, value in headers if is_chosen_by(name) and value != HIDDEN]
    if not found:
        return None
    rows = tuple(
        PreviewRow(clip(name, 120), clip(_read(v), LONGEST_VALUE)) for name, v in found[:MOST_ROWS]
    )
    note = values.sentences(
        values.left_out(len(found) - MOST_ROWS, "headers"),
        "Long values are cut short." if any(e.value and e.value[-1] == "…" for e in rows) else None,
    )
    return PreviewSection(ACCOUNT, "The account", "shortened" if note else "ok", note, rows=rows)


def _read(value: str) -> str:
    """Decode an unsigned JWT, in which PayPal names the merchant. Other values are unchanged."""
    if value.endswith("."):
        with suppress(JoseError, ValueError, TypeError):
            return values.written(orjson.loads(jws.extract_compact(value.encode()).payload))
    return value
