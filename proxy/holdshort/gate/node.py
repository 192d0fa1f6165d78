from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from holdshort.actions.request import Request
from holdshort.base.keys import Keys
from holdshort.gate.hint_file import SavedHints
from holdshort.gate.offload import offload
from holdshort.holds.switch import KillSwitch
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Verdict
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store


@dataclass(frozen=True, slots=True)
class Node:
    """One running proxy: what every request through it shares."""

    id: str
    store: Store
    backlog: Backlog
    switch: KillSwitch
    keys: Keys
    policy: Callable[[], Policy]
    tools: SavedHints = field(default_factory=SavedHints)

    async def judge(
        self, policy: Policy, request: Request, agent: str, spent: Collection[str] = ()
    ) -> Verdict:
        return await offload(request, policy.judge, request, agent, self.tools, spent)
