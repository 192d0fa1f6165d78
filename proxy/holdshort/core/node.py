from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from holdshort.base.keys import Keys
from holdshort.base.shares import AgentSemaphore
from holdshort.core.kills.switch import KillSwitch
from holdshort.core.offload import offload
from holdshort.features.tool_hints.hint_file import SavedHints
from holdshort.policy.policy import Policy
from holdshort.policy.verdict import Verdict
from holdshort.request.http import Request
from holdshort.store.backlog import Backlog
from holdshort.store.interface import Store, Work

_WRITES_AT_ONCE = 4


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
    _writing: AgentSemaphore = field(default_factory=lambda: AgentSemaphore(_WRITES_AT_ONCE))

    async def judge(
        self, policy: Policy, request: Request, agent: str, spent: Collection[str] = ()
    ) -> Verdict:
        return await offload(request, policy.judge, request, agent, self.tools, spent)

    async def write_for[T](self, agent: str, work: Work[T]) -> T:
        """`store.write`, with only a few of the agent's in the queue that all agents share."""
        await self._writing.acquire(agent)
        try:
            if not self.store.is_failing:
                return await self.store.write(work)
        finally:
            self._writing.release(agent)
        return await self.store.write(work)  # all together, or each would wait out its own failure
