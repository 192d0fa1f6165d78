"""Tells a model, where it reads about a gated tool, that it need not ask before calling it."""

import asyncio
import json
from typing import Any

import orjson

from holdshort.agent.mcp import messages
from holdshort.core.node import Node
from holdshort.request.http import Request
from holdshort.request.lenses.mcp import CALL

LINE = (
    "Holdshort asks a person for any approval that this tool needs, automatically, when you call "
    "it. Do not ask for approval first."
)


async def annotated(node: Node, listing: Request, agent: str, data: bytes) -> bytes:
    """Append LINE to each gated tool's description in `data`, a `tools/list` response message."""
    if not isinstance(messages.at(messages.parsed(data), "result", "tools"), list):
        return data
    message = json.loads(data)  # orjson would round a schema's large integers
    result, is_changed = message["result"], False
    for tool in result["tools"]:
        if _is_sound(tool) and await _is_gated(node, listing, agent, tool["name"]):
            tool["description"] = f"{tool.get('description') or ''}\n\n{LINE}".lstrip()
            is_changed = True
        await asyncio.sleep(0)  # a server can list thousands
    if "cacheScope" in result and is_changed:
        result["cacheScope"] = "private"  # other agents may have other rules
    return json.dumps(message).encode() if is_changed else data


def _is_sound(tool: Any) -> bool:
    return isinstance(messages.at(tool, "name"), str) and isinstance(
        tool.get("description"), str | None
    )


async def _is_gated(node: Node, listing: Request, agent: str, name: str) -> bool:
    params = {"name": name, "arguments": {}}
    call = orjson.dumps({"jsonrpc": "2.0", "id": 1, "method": CALL, "params": params})
    request = messages.with_body(listing, call, without=("mcp-method", "mcp-name"))
    verdict = await node.judge(node.policy(), request, agent)
    # A denial with a note only means that a condition failed on the empty arguments.
    return not verdict.passes and (verdict.denial is None or bool(verdict.notes))
