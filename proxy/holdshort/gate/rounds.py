"""Follows the answer to an approved MCP call, to learn whether the server wants another round."""

from collections.abc import Awaitable
from functools import partial

from holdshort.actions.fingerprint.rounds import Round, is_answer
from holdshort.actions.lenses.rpc_answers import MessageReader
from holdshort.actions.request import Headers
from holdshort.gate.node import Node
from holdshort.holds import continuations
from holdshort.holds.model import Visit


class RoundTap:
    @classmethod
    def of(cls, node: Node, visit: Visit, hold_id: str) -> "RoundTap | None":
        within = visit.policy.defaults.approval_valid
        return cls(node, visit.round, hold_id, within) if visit.round else None

    def __init__(self, node: Node, sent: Round, hold_id: str, within: float) -> None:
        self._node, self._sent, self._hold_id, self._within = node, sent, hold_id, within
        self._reader: MessageReader | None = None
        self._goes_on = False

    def begin(self, status: int, headers: Headers) -> None:
        self._reader = MessageReader(headers) if status == 200 else None

    def feed(self, chunk: bytes) -> Awaitable[None] | None:
        """The chunk that completes a question waits for the grant, or its answer could not."""
        messages = self._reader.feed(chunk) if self._reader else []
        answer = next((each for each in messages if is_answer(each, self._sent.id)), None)
        if answer is None:
            return None
        self._reader = None
        if (ticket := self._sent.next_ticket(answer)) is None:
            self.close()
            return None
        self._goes_on = True
        expect = partial(continuations.expect, ticket=ticket, within=self._within)
        return self._node.backlog.write(partial(expect, hold_id=self._hold_id))

    def close(self) -> None:
        if self._sent.ticket and not self._goes_on:
            self._node.backlog.post(partial(continuations.end, hold_id=self._hold_id))
