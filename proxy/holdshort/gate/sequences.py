"""Finds a request's part in a sequence, and follows the origin's answers to begin and end one."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import partial

from holdshort.actions.action import Fields
from holdshort.actions.encoding import Unreadable
from holdshort.actions.fingerprint import place
from holdshort.actions.parsed import Parsed
from holdshort.actions.request import Headers, Request
from holdshort.gate.node import Node
from holdshort.holds import sequences
from holdshort.holds.model import Step, Visit
from holdshort.policy.policy import Policy
from holdshort.policy.sequences import Sequence
from holdshort.policy.verdict import Verdict

_LARGEST_ANSWER = 64 << 10
_MOST_CHUNKS = 64


def step_of(
    request: Request, agent: str, policy: Policy, verdict: Verdict, key: bytes, identity: str | None
) -> Step | None:
    # A lens that only recognised the request has nothing but the agent's word for its name.
    if len(verdict.operations) != 1 or not verdict.varies.lenses:
        return None
    (operation,) = verdict.operations
    for site in policy.shelf.at(request):
        for sequence in site.pack.head.sequences:
            if operation == sequence.start:
                return Step(sequence, place(request, agent, key, identity))
            if operation in (*sequence.steps, *sequence.ends) and (id_ := _id(request, sequence)):
                where, size = place(request, agent, key, identity), request.body_size
                return Step(sequence, where, id_, size, is_last=operation in sequence.ends)
    return None


def _id(request: Request, sequence: Sequence) -> str | None:
    query = Parsed(request).query
    if (
        query.problem
        or query.ambiguous
        or query.value.keys() - {sequence.id.query, *sequence.query}
    ):
        return None
    return found if isinstance(found := query.get(sequence.id.query), str) else None


class SequenceTap:
    @classmethod
    def of(cls, node: Node, visit: Visit, hold_id: str) -> "SequenceTap | None":
        step = visit.step
        return cls(node, step, hold_id) if step and (step.is_first or step.is_last) else None

    def __init__(self, node: Node, step: Step, hold_id: str) -> None:
        self._node, self._step, self._hold_id = node, step, hold_id
        self._headers: Headers = ()
        self._body = b""
        self._chunks_left = 0

    def begin(self, status: int, headers: Headers) -> None:
        if not 200 <= status < 300:
            return
        if self._step.is_last:
            self._node.backlog.post(partial(sequences.end, step=self._step, hold_id=self._hold_id))
        else:
            self._headers, self._chunks_left = headers, _MOST_CHUNKS

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        """The chunk that completes the answer waits for the grant, or the next call could not."""
        if self._chunks_left <= 0 or len(self._body) + len(chunk) > _LARGEST_ANSWER:
            self._chunks_left = 0
            return None
        self._chunks_left -= 1
        self._body += chunk
        if not (id_ := self._id()):
            return None
        self._chunks_left = 0
        named = replace(self._step, id=id_)
        return self._node.backlog.write(partial(sequences.begin, step=named, hold_id=self._hold_id))

    def close(self) -> None:
        self._body = b""

    def _id(self) -> str | None:
        try:
            fields = Parsed(Request("POST", "https", "", 0, "/", self._headers, self._body)).body
        except Unreadable:
            return None
        for name in self._step.sequence.id.answer.split("."):
            fields = Fields(fields.get(name))
        return fields.value if isinstance(fields.value, str) else None
