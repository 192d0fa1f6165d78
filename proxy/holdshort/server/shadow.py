"""Shadow mode switches approval off, so it is audited at the start and logged every minute."""

import asyncio
from functools import partial

from holdshort.audit import chain
from holdshort.base import logs
from holdshort.core.node import Node

WARNING = "SHADOW MODE: nothing is held. Writes leave WITHOUT APPROVAL. Denials and kills act."
_REMINDER_SECONDS = 60


async def audit_start(node: Node) -> None:
    event = partial(chain.append, type_="policy.shadowed", actor=chain.SYSTEM)
    await node.backlog.write(partial(event, node=node.id, policy=node.policy().version))


async def keep_warning() -> None:
    while True:
        logs.warning("shadow_mode", message=WARNING)
        await asyncio.sleep(_REMINDER_SECONDS)
