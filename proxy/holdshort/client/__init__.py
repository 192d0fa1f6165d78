"""A client for agents that choose to cooperate with Holdshort. See docs/agents.md.

The names in `__all__` are public, and stay compatible. It imports nothing else of the product.
"""

from holdshort.client._clients import AsyncClient, Client, Request
from holdshort.client._replies import read_reply
from holdshort.client._results import (
    Gates,
    Hold,
    HoldshortError,
    Outcome,
    Reply,
    Response,
    Verdict,
)

__all__ = [
    "AsyncClient",
    "Client",
    "Gates",
    "Hold",
    "HoldshortError",
    "Outcome",
    "Reply",
    "Request",
    "Response",
    "Verdict",
    "read_reply",
]
