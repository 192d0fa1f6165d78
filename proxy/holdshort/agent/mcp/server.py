"""Holdshort's MCP server. Each tool is one call to the agent API, and has no other powers."""

from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any

import orjson
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from holdshort.agent.mcp.tools import INSTRUCTIONS, TOOLS, ApiCall, Tool, ToolFailed
from holdshort.base.text import clip
from holdshort.request.http import Response

type Api = Callable[[ApiCall], Awaitable[Response]]
"""Makes one call to the agent API. May raise ToolFailed."""

_VERSION = version("holdshort")


def _listed(name: str, tool: Tool) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.read_only,
        destructive_hint=tool.destructive,
        idempotent_hint=tool.idempotent,
        open_world_hint=tool.reaches_people,
    )
    return types.Tool(
        name=name,
        title=tool.title,
        description=tool.description,
        input_schema=tool.input_schema(),
        annotations=hints,
    )


_LISTED = [_listed(name, tool) for name, tool in TOOLS.items()]


def create(api: Api) -> Server[Any]:
    async def list_tools(_: ServerRequestContext[Any], __: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_LISTED)

    async def call_tool(
        _: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if (tool := TOOLS.get(params.name)) is None:
            cause = f'There is no tool "{clip(params.name, 60)}". Use one of: {", ".join(TOOLS)}.'
            raise MCPError(types.INVALID_PARAMS, cause)
        try:
            value = _value(await api(tool.call(params.arguments or {})))
        except ToolFailed as failure:
            return types.CallToolResult(content=[_text(str(failure))], is_error=True)
        content = _text(orjson.dumps(value).decode())
        return types.CallToolResult(content=[content], structured_content=value)

    return Server(
        "holdshort",
        title="Holdshort",
        version=_VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _value(response: Response) -> dict[str, Any]:
    try:
        value = orjson.loads(response.body)
    except orjson.JSONDecodeError:
        value = None
    if isinstance(value, dict) and response.status in (200, 201):
        return value
    if isinstance(value, dict) and isinstance(message := value.get("message"), str):
        raise ToolFailed(message)
    raise ToolFailed(
        f"The answer (HTTP {response.status}) is not Holdshort's. Tell your user to check the "
        "address that this MCP server was given."
    )


def _text(text: str) -> types.TextContent:
    return types.TextContent(type="text", text=text)
