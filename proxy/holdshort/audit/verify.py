"""Checking a chain, in flat memory, from the store or from an export."""

from collections.abc import AsyncIterator, Iterable
from functools import partial

import orjson

from holdshort.audit import chain
from holdshort.base.errors import HoldshortError
from holdshort.store.interface import Store

_PAGE = 2000


class BrokenChain(HoldshortError):
    def __init__(self, seq: int, fault: str) -> None:
        super().__init__(f"The audit chain is broken at event {seq}: {fault}.")
        self.seq = seq


class Verifier:
    """Takes events in order, and raises BrokenChain at the first that is wrong."""

    def __init__(self) -> None:
        self.count = 0
        self.head = chain.GENESIS

    def check(self, line: bytes) -> None:
        seq = self.count + 1
        try:
            event = orjson.loads(line)
        except orjson.JSONDecodeError:
            raise BrokenChain(seq, "it is not JSON") from None
        if not isinstance(event, dict):
            raise BrokenChain(seq, "it is not an event")
        stated, details = event.pop("hash", None), event.pop("details", None)
        if event.get("seq") != seq:
            raise BrokenChain(seq, "it is missing or out of order")
        try:
            actual = chain.digest(event)
            details_digest = None if details is None else chain.digest(details)
        except orjson.JSONEncodeError:
            raise BrokenChain(seq, "it is nested too deeply to be an event") from None
        if actual != stated:
            raise BrokenChain(seq, "it does not match its hash")
        if event.get("previous") != self.head:
            raise BrokenChain(seq, "it does not follow the event before it")
        if details is not None and details_digest != event.get("details_digest"):
            raise BrokenChain(seq, "its details do not match their digest")
        self.count, self.head = seq, stated


def verify_lines(lines: Iterable[bytes]) -> Verifier:
    verifier = Verifier()
    for line in lines:
        if line.strip():
            verifier.check(line)
    return verifier


async def verify_store(store: Store) -> Verifier:
    """Also catches events cut from the end, which an export cannot show."""
    last, last_hash = await store.read(chain.head)
    verifier = Verifier()
    async for line in export(store):
        verifier.check(line)
        if verifier.count == last and verifier.head != last_hash:
            raise BrokenChain(last, "it is not the head that the store recorded")
    if verifier.count < last:
        raise BrokenChain(verifier.count + 1, "it is missing")
    return verifier


async def export(store: Store) -> AsyncIterator[bytes]:
    """Every event as a line of JSON, without its line break."""
    after = 0
    while page := await store.read(partial(chain.lines, after=after, limit=_PAGE)):
        for _, line in page:
            yield line
        after = page[-1][0]
