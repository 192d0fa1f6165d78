"""A refusal as an HTTP reply that unmodified clients take as a failure, and do not retry."""

import orjson

from holdshort.actions.request import Request, Response
from holdshort.gate.refusal import Refusal


def render(refusal: Refusal, request: Request | None) -> Response:
    """`request` is None when it was too malformed to read."""
    headers = [
        ("Content-Type", "application/json"),
        ("Cache-Control", "no-store"),
        ("Holdshort-Status", refusal.status.value),
        ("X-Should-Retry", "false"),
        ("Stripe-Should-Retry", "false"),
    ]
    if refusal.hold:
        headers.append(("Holdshort-Hold", refusal.hold))
    code, message = f"holdshort_{refusal.status}", refusal.message
    # Each SDK looks for the text in a place of its own.
    body = {
        "message": message,
        "error": {"type": code, "code": code, "message": message},
        "errors": [{"code": code, "message": message}],
        "ok": False,
        "__type": f"Holdshort{refusal.status.title()}",
    }
    # Some clients show nothing but the reason phrase.
    reason = f"Holdshort {refusal.status} {refusal.hold or ''}".strip()
    return Response(refusal.code, reason, tuple(headers), orjson.dumps(body))
