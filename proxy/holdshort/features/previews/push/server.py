"""Fetches objects from the repository that a held push is for, as that push's own client could.

It speaks version 2 of git's protocol to a server that can leave out files, as the large forges do.
Any other gets version 0, in which a commit always comes with all its files.
"""

import asyncio
from collections.abc import Collection, Iterator
from dataclasses import replace
from io import BytesIO

from holdshort.base.workers import pace
from holdshort.core.offload import body_workers
from holdshort.features.previews.origin_reader import Reader, ReadFailure, request_for
from holdshort.policy.engine.plans import Read
from holdshort.policy.verdict import Verdict
from holdshort.request.formats.encoding import Unreadable
from holdshort.request.formats.git_pack import GitObjects
from holdshort.request.http import Request

SECONDS = 15
"""For all the reads of one push."""
LARGEST = 16 << 20
MOST_IDS = 500

_OWN_HEADERS = ("accept", "git-protocol", "content-type")
_NO_PACK = "The server's answer has no git pack."
_UNBOUND = (
    "The policy does not let a fetch from this server pass. Name it in packs: {git: {at: …}}."
)
_TOO_MANY = "It would take too many reads of the server."


class GitServer:
    def __init__(self, reader: Reader, push: Request, verdict: Verdict, into: GitObjects) -> None:
        self._reader, self._push, self._verdict, self._objects = reader, push, verdict, into
        self._repository = push.path.rpartition("/")[0]
        self._format = ["object-format=sha256"] if into.id_bytes == 32 else []
        self._deadline = asyncio.get_running_loop().time() + SECONDS
        self._filters: bool | None = None
        self._asked: set[str] = set()
        self.failure: str | None = None
        """Why the last read that failed did so."""

    async def commits(self, wanted: Collection[str], had: Collection[str]) -> set[str] | None:
        """Fetch the commits that `wanted` reach and `had` do not. None if that failed."""
        if len(wanted) + len(had) > MOST_IDS:
            self.failure = _TOO_MANY
            return None
        return await self._fetch(wanted, [], [f"have {each}" for each in had])

    async def objects(self, commits: Collection[str], others: Collection[str] = ()) -> bool:
        """Fetch these, without their ancestors. Returns whether anything came."""
        wanted = [*commits, *(others if others and await self._can_filter() else ())]
        known = self._objects.found
        wanted = [e for e in dict.fromkeys(wanted) if e not in self._asked and e not in known]
        self._asked.update(wanted := wanted[:MOST_IDS])
        left = wanted
        # Git's filter drops even a wanted object if it is inside a wanted folder, so ask again.
        while left and await self._fetch(left, ["deepen 1"], []):
            asked, left = left, [each for each in left if each not in known]
            if left == asked:
                break
        return left != wanted

    async def _fetch(
        self, wanted: Collection[str], limits: list[str], haves: list[str]
    ) -> set[str] | None:
        wants = [f"want {each}" for each in wanted]
        lines: list[str | bytes]
        if is_version_2 := await self._can_filter():
            lines = ["command=fetch", *self._format, b"0001", "no-progress", "ofs-delta", *wants]
            lines += [*limits, "filter tree:0", *haves, "done", b"0000"]
        else:
            first = " ".join(
                [wants[0], "side-band-64k no-progress ofs-delta shallow", *self._format]
            )
            lines = [first, *wants[1:], *limits, b"0000", *haves, "done"]
        body = await body_workers.run(_framed, lines)
        answer = await self._ask(Read(f"{self._repository}/git-upload-pack", body), is_version_2)
        try:
            return None if answer is None else await body_workers.run(self._take, answer)
        except Unreadable:
            self.failure = "The server did not answer with a git pack that can be read."
            return None

    async def _can_filter(self) -> bool:
        if self._filters is None:
            target = f"{self._repository}/info/refs?service=git-upload-pack"
            answer = await self._ask(Read(target, None), is_version_2=True)
            self._filters = bool(answer and await body_workers.run(_offers_filters, answer))
        return self._filters

    async def _ask(self, read: Read, is_version_2: bool) -> bytes | None:
        if asyncio.get_running_loop().time() > self._deadline:
            self.failure = f"The server did not answer every read within {SECONDS} seconds."
            return None
        request = request_for(read, self._push, ())
        headers = [each for each in request.headers if each[0].lower() not in _OWN_HEADERS]
        headers += [("Git-Protocol", "version=2")] * is_version_2
        headers += [("Content-Type", "application/x-git-upload-pack-request")] * bool(read.body)
        request = replace(request, headers=(*headers, ("Accept", "*/*")))
        found = await self._reader.read_bytes(request, self._verdict, LARGEST)
        if isinstance(found, ReadFailure):
            self.failure = _UNBOUND if found.is_gated else found.why
            return None
        return found

    def _take(self, answer: bytes) -> set[str]:
        # The pack comes on side band 1. The other lines are acknowledgements and headings.
        blocks = [line[1:] for line in _lines(answer) if line.startswith(b"\1")]
        if not any(blocks):
            raise Unreadable(_NO_PACK)
        return self._objects.ids_in(self._objects.read(blocks))


def _framed(lines: list[str | bytes]) -> bytes:
    from dulwich.protocol import pkt_line

    return b"".join(e if isinstance(e, bytes) else pkt_line(f"{e}\n".encode()) for e in lines)


def _lines(answer: bytes) -> Iterator[bytes]:
    """Those that can be read. A pack that ends early then fails its own check."""
    from dulwich.errors import GitProtocolError
    from dulwich.protocol import Protocol

    source = BytesIO(answer)
    protocol = Protocol(source.read, source.write)
    try:
        while source.tell() < len(answer):
            pace()
            yield protocol.read_pkt_line() or b""
    except (GitProtocolError, ValueError):
        return


def _offers_filters(answer: bytes) -> bool:
    offers = (line[6:].split() for line in _lines(answer) if line.startswith(b"fetch="))
    return {b"filter", b"shallow"} <= set(next(offers, ()))
