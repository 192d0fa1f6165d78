"""A checkpoint: the chain's latest hashes, signed. docs/audit.md gives the format."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, Self

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

LOG_EVENT = "audit.checkpoint"
MARK_LENGTH = 32
"""A mark is the start of an event's hash: 128 bits, enough that no other event can match it."""

_CONTEXT = b"holdshort checkpoint 1\n"
_LARGEST_SEQ = 2**63 - 1

type Occasion = Literal["start", "running", "stop"]


@dataclass(frozen=True, slots=True)
class Checkpoint:
    chain: str
    seq: int
    hash: str
    marks: str
    """The marks of the latest events, joined. The last is that of event `seq`."""
    after: int
    """The `seq` of this signer's previous checkpoint; 0 if it knows of none."""
    occasion: Occasion
    signed_at: str
    node: str
    key: str
    signature: str = ""

    @classmethod
    def parse(cls, line: Mapping[str, Any]) -> Self | None:
        """None unless it has a checkpoint's shape. Fields that a log collector adds are ignored."""
        values: dict[str, Any] = {field.name: line.get(field.name) for field in fields(cls)}
        for name, value in values.items():
            if name in ("seq", "after"):
                if type(value) is not int or not 0 <= value <= _LARGEST_SEQ:
                    return None
            elif not isinstance(value, str):
                return None
        return cls(**values)

    def signed_with(self, key: Ed25519PrivateKey) -> Self:
        return replace(self, signature=key.sign(self._statement()).hex())

    def is_signed_by(self, key: Ed25519PublicKey) -> bool:
        with suppress(InvalidSignature, ValueError):
            key.verify(bytes.fromhex(self.signature), self._statement())
            return True
        return False

    def signed_hashes(self) -> Iterator[tuple[int, str]]:
        """The number of each event that it covers, with the start of that event's hash."""
        first = self.seq - len(self.marks) // MARK_LENGTH + 1
        for seq, at in enumerate(range(0, len(self.marks) - MARK_LENGTH, MARK_LENGTH), first):
            yield seq, self.marks[at : at + MARK_LENGTH]
        if self.seq:
            yield self.seq, self.hash

    def _statement(self) -> bytes:
        stated = {name: value for name, value in asdict(self).items() if name != "signature"}
        return _CONTEXT + orjson.dumps(stated, option=orjson.OPT_SORT_KEYS)


def find_in(line: bytes, *, wrappers: int = 2) -> Mapping[str, Any] | None:
    """The checkpoint's fields in a line of a raw log, behind any prefix or in a JSON wrapper."""
    if LOG_EVENT.encode() not in line:
        return None
    try:
        entry: dict[str, Any] = orjson.loads(line[line.index(b"{") : line.rindex(b"}") + 1])
    except ValueError:
        return None
    if isinstance(entry.get("event"), str):
        # Holdshort's other lines may quote an agent, so nothing inside them counts.
        return entry if entry["event"] == LOG_EVENT else None
    for value in entry.values() if wrappers else ():
        if isinstance(value, str | dict):
            inner = value.encode() if isinstance(value, str) else _text_of(value)
            if found := find_in(inner, wrappers=wrappers - 1):
                return found
    return None


def _text_of(value: Mapping[str, Any]) -> bytes:
    try:
        return orjson.dumps(value)
    except orjson.JSONEncodeError:
        return b""
