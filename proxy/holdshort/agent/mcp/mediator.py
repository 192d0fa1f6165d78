"""Optional changes to MCP traffic: notes on gated tools, and servers' questions for the inbox."""

import asyncio
from dataclasses import dataclass

from holdshort.agent.mcp import annotating, elicitation, messages
from holdshort.agent.mcp.inquiry import ServerQuestions
from holdshort.agent.operations import AgentOperations
from holdshort.core.gate.waiting_room import WaitingRoom
from holdshort.core.holds.model import Subject
from holdshort.core.node import Node
from holdshort.features.previews.origin_reader import InternalClients
from holdshort.policy.patterns.path_readings import split
from holdshort.policy.patterns.places import Place
from holdshort.request.http import Request


@dataclass(frozen=True, slots=True)
class Duties:
    annotates: bool
    routes: bool

    def concern(self, request: Request) -> bool:
        return self.routes or messages.parsed(request.content).get("method") == "tools/list"

    def prepared(self, request: Request) -> Request:
        """Rewrite the request before the gate sees it, so that the approver sees what is sent."""
        request = messages.with_header(request, "accept-encoding", "identity")
        return elicitation.offering_forms(request) if self.routes else request


@dataclass(frozen=True, slots=True)
class Mediator:
    node: Node
    room: WaitingRoom
    counter: AgentOperations
    errands: InternalClients
    shadow: bool
    """In shadow mode nothing is held, so tool descriptions must not say that it will be."""

    def duties(self, request: Request) -> Duties | None:
        """What the policy asks for on this request, if anything. It does not read the body."""
        policy = self.node.policy()
        use = policy.written.packs.get("mcp")
        if use is None or not (use.annotate or use.route_elicitation):
            return None
        if not _is_streamable_http(request):
            return None
        segments = split(request.path)
        here: set[Place] = {
            site.place
            for site in policy.shelf.at(request)
            if site.pack is policy.shelf.packs.get("mcp")
            and site.place.contains(segments, segments)
        }
        annotates = bool(here & {*use.annotate}) and not self.shadow
        duties = Duties(annotates, bool(here & {*use.route_elicitation}))
        return duties if duties.annotates or duties.routes else None

    async def annotated(self, listing: Request, agent: str, data: bytes) -> bytes:
        return await annotating.annotated(self.node, listing, agent, data)

    def inquiry(
        self, request: Request, agent: str, rule: str, gone: asyncio.Future[None]
    ) -> ServerQuestions:
        subject = Subject(agent, request.host, rule)
        return ServerQuestions(self.node, self.room, self.counter, request, subject, gone)


def _is_streamable_http(request: Request) -> bool:
    if "text/event-stream" not in request.header("accept").lower() or request.values("upgrade"):
        return False
    return request.method == "POST" or (
        request.method == "GET" and bool(request.header("mcp-session-id"))
    )
