"""Reads a git pack with dulwich, in one pass and within limits.

A pushed pack is usually thin: some of its objects are deltas against objects that only the server
has. Those wait in `GitObjects` until another pack brings their bases.
"""

import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from holdshort.base.units import format_size
from holdshort.base.workers import pace
from holdshort.request.formats.encoding import Unreadable

MAX_OBJECTS = 100_000
MAX_OBJECT_BYTES = 64 << 20
MAX_INFLATED_BYTES = 512 << 20
MAX_KEPT_BYTES = 32 << 20
"""Objects past this are read, and then forgotten. So is any over LARGEST_KEPT."""
LARGEST_KEPT = 4 << 20

_STEP = 8 << 10
_HEADER_BYTES = 64
_MALFORMED = "Its git pack is malformed."


class Kind(IntEnum):
    COMMIT = 1
    TREE = 2
    BLOB = 3
    TAG = 4


@dataclass(frozen=True, slots=True)
class GitObject:
    kind: Kind
    size: int
    content: bytes | None
    """None if it was not kept."""


class GitObjects:
    """The objects of one repository, by their ids in hex."""

    def __init__(self, id_length: int, on_content: Callable[[bytes], None] | None = None) -> None:
        """`on_content` is given each object, or what a delta adds if its base is not here."""
        self.id_bytes = id_length // 2
        self.found: dict[str, GitObject] = {}
        self._hash: Callable[[], Any] = hashlib.sha256 if id_length == 64 else hashlib.sha1
        self._on_content = on_content
        # An id, or a pack's number and an offset in it, leads to the deltas that are based on it.
        self._waiting: dict[str | tuple[int, int], list[tuple[tuple[int, int], bytes]]] = {}
        self._at: dict[tuple[int, int], str] = {}
        self._packs = self._inflated = self._kept = self._dropped = 0

    @property
    def missing_bases(self) -> set[str]:
        return {base for base in self._waiting if isinstance(base, str) and base not in self.found}

    @property
    def unresolved(self) -> int:
        """How many deltas could not be applied."""
        return self._dropped + sum(map(len, self._waiting.values()))

    def content(self, object_id: str, kind: Kind) -> bytes | None:
        found = self.found.get(object_id)
        return found.content if found and found.kind is kind else None

    def ids_in(self, pack: int) -> set[str]:
        """Of the objects that are known so far of the pack with this number."""
        return {object_id for (number, _), object_id in self._at.items() if number == pack}

    def read(self, blocks: Iterable[bytes]) -> int:
        """Add a pack's objects, and return its number, counted from 1. Raises Unreadable.

        No bytes at all count as an empty pack.
        """
        self._packs += 1
        stream = _Stream(iter(blocks), self._hash())
        if not stream.peek(1):
            return self._packs
        from dulwich.errors import ApplyDeltaError  # slow to import, and only a push needs it

        try:
            self._read(stream)
        except (ApplyDeltaError, AssertionError, TypeError, ValueError, zlib.error):
            raise Unreadable(_MALFORMED) from None
        return self._packs

    def _read(self, stream: "_Stream") -> None:
        from dulwich.pack import read_pack_header, unpack_object

        _, count = read_pack_header(stream.exactly)
        if count > MAX_OBJECTS:
            raise Unreadable(f"Its git pack has more than {MAX_OBJECTS:,} objects.")
        for _ in range(count):
            offset = stream.begin_object()
            # dulwich inflates as much as the header declares, so that is checked first.
            self._charge(_size(iter(stream.peek(_HEADER_BYTES)), first_bits=4))
            entry, unused = unpack_object(
                stream.exactly, self._hash, read_some=stream.some, zlib_bufsize=_STEP
            )
            stream.unread(len(unused))
            data, base, place = (
                b"".join(entry.decomp_chunks),
                entry.delta_base,
                (self._packs, offset),
            )
            entry.decomp_chunks.clear()
            if base is None:
                self._add(place, Kind(entry.pack_type_num), data)
            elif isinstance(base, bytes):
                self._add_delta(place, base.hex(), data)
            elif stream.is_object_at(offset - base):
                self._add_delta(place, (self._packs, offset - base), data)
            else:
                raise Unreadable(_MALFORMED)
        stream.check_end()
        for deltas in self._waiting.values():
            for _, delta in deltas:
                self._report_added_by(delta)

    def _add(self, place: tuple[int, int], kind: Kind, content: bytes) -> None:
        """With the deltas that were waiting for it, and those that were waiting for them."""
        ready = [(content, each) for each in self._store(place, kind, content)]
        while ready:
            base, (place, delta) = ready.pop()
            self._kept -= len(delta)
            content = self._applied(base, delta)
            waiting = self._store(place, kind, content)
            if self.content(self._at[place], kind) is not None:
                ready += [(content, each) for each in waiting]
                continue
            for _, delta in waiting:  # or every base on the way would stay in memory
                self._kept -= len(delta)
                self._drop(delta)

    def _store(
        self, place: tuple[int, int], kind: Kind, content: bytes
    ) -> list[tuple[tuple[int, int], bytes]]:
        from dulwich.pack import obj_sha

        object_id = self._at[place] = obj_sha(kind, content, self._hash).hex()
        if object_id not in self.found:
            kept = content if self._keeps(content) else None
            self.found[object_id] = GitObject(kind, len(content), kept)
            if self._on_content:
                self._on_content(content)
        return self._waiting.pop(place, []) + self._waiting.pop(object_id, [])

    def _add_delta(self, place: tuple[int, int], base: str | tuple[int, int], delta: bytes) -> None:
        found = self.found.get(base if isinstance(base, str) else self._at.get(base, ""))
        if found and found.content is not None:
            self._add(place, found.kind, self._applied(found.content, delta))
        elif not found and self._keeps(delta):
            self._waiting.setdefault(base, []).append((place, delta))
        else:
            self._drop(delta)

    def _drop(self, delta: bytes) -> None:
        self._dropped += 1
        self._report_added_by(delta)

    def _report_added_by(self, delta: bytes) -> None:
        """Applied to a base of blank lines, a delta gives the text that it adds."""
        if self._on_content:
            self._charge(size := _size(iter(delta)))
            self._on_content(self._applied(b"\n" * size, delta))

    def _applied(self, base: bytes, delta: bytes) -> bytes:
        from dulwich.pack import apply_delta

        header = iter(delta)
        _size(header)  # of the base
        self._charge(_size(header))
        return b"".join(apply_delta(base, delta))

    def _keeps(self, data: bytes) -> bool:
        fits = len(data) <= min(LARGEST_KEPT, MAX_KEPT_BYTES - self._kept)
        self._kept += len(data) * fits
        return fits

    def _charge(self, size: int) -> None:
        pace()
        self._inflated += size
        if size > MAX_OBJECT_BYTES:
            most = format_size(MAX_OBJECT_BYTES)
            raise Unreadable(f"An object in its git pack inflates to more than {most}.")
        if self._inflated > MAX_INFLATED_BYTES:
            most = format_size(MAX_INFLATED_BYTES)
            raise Unreadable(f"Its git pack inflates to more than {most}.")


def _size(data: Iterator[int], first_bits: int = 7) -> int:
    """A size as git writes it: seven bits a byte, lowest first, while the top bit is set."""
    size, shift, bits = 0, 0, first_bits
    for byte in data:
        size |= (byte & ((1 << bits) - 1)) << shift
        shift, bits = shift + bits, 7
        if byte < 0x80:
            return size
        if shift > 56:
            break
    raise Unreadable(_MALFORMED)


class _Stream:
    """A pack's bytes, as the functions that dulwich reads with. It also checks their hash."""

    def __init__(self, blocks: Iterator[bytes], digest: Any) -> None:
        self._blocks, self._digest = blocks, digest
        self._buffer, self._at, self._passed = b"", 0, 0
        self._offsets: set[int] = set()
        self._header_left = _HEADER_BYTES

    def begin_object(self) -> int:
        self._header_left = _HEADER_BYTES
        self._offsets.add(offset := self._passed + self._at)
        return offset

    def is_object_at(self, offset: int) -> bool:
        return offset in self._offsets

    def peek(self, size: int) -> bytes:
        while len(self._buffer) - self._at < size:
            if (block := next(self._blocks, None)) is None:
                break
            self._pass()
            self._buffer += block
        return self._buffer[self._at : self._at + size]

    def some(self, size: int) -> bytes:
        pace()
        data = self.peek(size)
        self._at += len(data)
        return data

    def exactly(self, size: int) -> bytes:
        """For headers, which an agent must not be able to make endless."""
        self._header_left -= size
        if self._header_left < 0 or len(data := self.some(size)) < size:
            raise Unreadable(_MALFORMED)
        return data

    def unread(self, size: int) -> None:
        """The end of what `some` last gave."""
        self._at -= size

    def check_end(self) -> None:
        self._pass()
        expected = self._digest.digest()
        if self.peek(len(expected) + 1) != expected:
            raise Unreadable(_MALFORMED)

    def _pass(self) -> None:
        self._digest.update(memoryview(self._buffer)[: self._at])
        self._buffer, self._passed, self._at = self._buffer[self._at :], self._passed + self._at, 0
