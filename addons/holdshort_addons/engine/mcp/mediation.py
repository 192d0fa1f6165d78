"""One request to an MCP server whose tools are annotated, or whose questions go to the inbox."""

import asyncio
from typing import Any

from holdshort.agent.mcp import elicitation, messages
from holdshort.agent.mcp.mediator import McpOptions, Mediator
from holdshort.agent.mcp.server_questions import ServerQuestions
from holdshort.base import logs
from holdshort.core.gate.listener import Permit
from holdshort.core.gate.permits import BasePermit
from holdshort.core.gate.refusal import Refusal
from holdshort.features.grants.mcp_rounds import MOST_ROUNDS
from holdshort.request.fingerprint.rounds import input_required, is_answer
from holdshort.request.http import Request, Response
from holdshort_addons.engine.exchange import Admit, Exchange
from holdshort_addons.engine.mcp.answer import EditedAnswer

_MOST_AT_ONCE = 16


class Mediation:
    """All that it sends goes through the gate, as if the agent had sent it."""

    def __init__(
        self,
        admit: Admit,
        mediator: Mediator,
        mcp_options: McpOptions,
        request: Request,
        exchange: Exchange,
    ) -> None:
        self._admit, self._mediator, self._mcp_options = admit, mediator, mcp_options
        self._exchange, self._agent = exchange, exchange.relay.agent
        self._request = mcp_options.prepared(request)
        self._call = messages.parsed(request.content)
        self._answer = EditedAnswer(exchange.client, self._edit)
        self._rule = ""
        self._round, self._round_id = 0, self._call.get("id")
        self._is_answered = False
        self._unfinished: elicitation.Unfinished | None = None
        self._open: dict[str | int, ServerQuestions] = {}
        self._tasks = asyncio.TaskGroup()

    async def run(self) -> Response | Refusal | None:
        """What to tell the client, or None if it has had its answer."""
        async with self._tasks:
            keeping_alive = self._tasks.create_task(self._answer.keep_alive())
            try:
                outcome = await self._rounds()
            finally:
                keeping_alive.cancel()
                for questions in self._open.values():
                    questions.abandon()
            if outcome is None:
                await self._answer.finish()
        return outcome

    async def _rounds(self) -> Response | Refusal | None:
        outcome = await self._send(self._request)
        if outcome is not None:
            return outcome
        while (unfinished := self._unfinished) and outcome is None:
            self._unfinished = None
            self._answer.open_stream()
            with self._questions() as questions:
                answers = await questions.ask(unfinished.forms)
            if isinstance(answers, Refusal):
                outcome = answers
                break
            self._round += 1
            self._round_id, request = unfinished.answered(self._request, answers)
            outcome = await self._send(request)
        if (outcome or self._round) and not self._is_answered:
            refusal = outcome if isinstance(outcome, Refusal) else None
            await self._answer.add(elicitation.failure(self._request, refusal))
        return None

    async def _send(self, request: Request) -> Response | Refusal | None:
        relay = self._exchange.relay = self._exchange.relay.to(self._answer)
        outcome = await self._admit(request, relay)
        if isinstance(outcome, Refusal | Response):
            return outcome
        if isinstance(outcome, BasePermit):
            self._rule = outcome.subject.rule
        return await relay.run(request, outcome)

    async def _edit(self, data: bytes) -> bytes | None:
        message = messages.parsed(data)
        if self._mcp_options.routes and self._takes(message):
            return None
        if not (message and is_answer(message, self._round_id)):
            return data
        self._is_answered = True
        if self._round:
            return messages.with_member(data, ["id"], self._call["id"])
        if self._mcp_options.annotates and self._call.get("method") == "tools/list":
            return await self._mediator.annotated(self._request, self._agent, data)
        return data

    def _takes(self, message: dict[str, Any]) -> bool:
        """Whether the message is for the inbox, and not for the client."""
        if result := input_required(message, self._round_id):
            if self._round < MOST_ROUNDS:
                self._unfinished = elicitation.Unfinished.of(self._request, result)
            return self._unfinished is not None
        asked_id = elicitation.cancelled(message)
        if asked_id is not None and asked_id in self._open:
            self._open.pop(asked_id).abandon()
            return True
        asked_id = elicitation.id_of(message)
        if asked_id is None or asked_id in self._open or len(self._open) >= _MOST_AT_ONCE:
            return False
        if form := elicitation.form_in(message):
            questions = self._open[asked_id] = self._questions()
            self._tasks.create_task(self._reply(asked_id, form, questions))
        return form is not None

    async def _reply(
        self, asked_id: str | int, form: elicitation.Form, questions: ServerQuestions
    ) -> None:
        """Before 2026-07-28 the server waits, and is answered in a request of its own."""
        with questions:
            answers = await questions.ask({"": form})
            if self._open.pop(asked_id, None) is None or self._is_answered:
                return
            answer = None if isinstance(answers, Refusal) else answers[""]
            if answer and await self._post(asked_id, answer, questions):
                return
        await self._post(asked_id, elicitation.CANCEL, None)

    async def _post(
        self, asked_id: str | int, answer: object, questions: ServerQuestions | None
    ) -> bool:
        request = elicitation.reply(self._request, asked_id, answer)
        client = self._mediator.new_client(self._agent)
        if questions:
            questions.on_kill = client.cut
        outcome: Permit | Refusal | Response | None = await self._admit(request, client)
        if outcome and not isinstance(outcome, Refusal | Response):
            outcome = await client.run(request, outcome)
        if isinstance(outcome, Refusal):
            logs.warning("mcp_answer_unsent", host=request.host, status=outcome.status)
        return not isinstance(outcome, Refusal)

    def _questions(self) -> ServerQuestions:
        return self._mediator.questions(self._request, self._agent, self._rule, self._answer.gone)
