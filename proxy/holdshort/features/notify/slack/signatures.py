"""Believing a request only if Slack signed it lately, and only once."""

from collections.abc import Mapping
from functools import partial

from aiohttp import web
from slack_sdk.signature import SignatureVerifier

from holdshort.store.interface import Store, Transaction

# Slack's signature is valid for five minutes either side of its timestamp.
_REMEMBER_SECONDS = 15 * 60


async def admit(store: Store, secret: str, headers: Mapping[str, str], body: bytes) -> None:
    """Accept a request only if Slack signed it recently, and once. Raises web.HTTPUnauthorized."""
    timestamp = headers.get("X-Slack-Request-Timestamp", "")
    signature = headers.get("X-Slack-Signature", "")
    # The verifier converts the timestamp to a float, which a very long one would overflow.
    if len(timestamp) > 20 or not SignatureVerifier(secret).is_valid(body, timestamp, signature):
        raise web.HTTPUnauthorized(text="Slack's signature is wrong, or over five minutes old.")
    # A separate transaction, so that a refused click cannot be replayed either.
    if not await store.write(partial(_spend, signature=signature)):
        raise web.HTTPUnauthorized(text="That request has been seen before.")


def _spend(tx: Transaction, signature: str) -> bool:
    tx.execute("DELETE FROM slack_requests WHERE seen_at < :old", old=tx.now - _REMEMBER_SECONDS)
    added = tx.execute(
        """INSERT INTO slack_requests (signature, seen_at) VALUES (:signature, :now)
        ON CONFLICT DO NOTHING""",
        signature=signature,
        now=tx.now,
    )
    return added == 1
