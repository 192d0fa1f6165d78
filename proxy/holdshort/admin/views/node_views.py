"""The nodes of a fleet, as the admin API gives them."""

from pydantic import Field

from holdshort.admin.views.base import Time, View, moment
from holdshort.features.fleet.nodes import Member, NodeRole, Presence


class NodeView(View):
    """One process. A restart makes a new one, with another id."""

    id: str
    name: str
    role: str = Field(examples=list(NodeRole))
    agent: str | None
    """Null for a gateway, and for `serve`."""
    version: str
    policy: str
    started_at: Time
    last_contact: Time
    state: str = Field(examples=list(Presence))

    @classmethod
    def of(cls, node: Member) -> "NodeView":
        return NodeView(
            id=node.id,
            name=node.name,
            role=node.role,
            agent=node.agent,
            version=node.version,
            policy=node.policy,
            started_at=moment(node.started_at),
            last_contact=moment(node.last_contact),
            state=node.presence,
        )


class NodeList(View):
    nodes: list[NodeView]
    """Those that are running, and those lost in the last 15 minutes. Oldest first."""
