"""Reads the hints in an MCP server's answer to tools/list, as the answer streams past."""

from dataclasses import dataclass
from typing import Any

from holdshort.request.http import Headers
from holdshort.request.lenses.common import listed
from holdshort.request.lenses.rpc_answers import MessageReader


@dataclass(frozen=True, slots=True)
class ToolHint:
    """As in MCP's schema, a tool that is not read-only is destructive unless it says otherwise."""

    name: str
    read_only: bool
    destructive: bool


class ToolListReader:
    """Never raises: an answer that cannot be read teaches nothing."""

    def __init__(self, headers: Headers) -> None:
        self._reader = MessageReader(headers)

    def feed(self, chunk: bytes) -> list[ToolHint]:
        """The hints that this chunk completes."""
        return _hints(self._reader.feed(chunk))

    def close(self) -> list[ToolHint]:
        return _hints(self._reader.close())


def _hints(messages: list[Any]) -> list[ToolHint]:
    hints: dict[str, ToolHint] = {}
    for message in messages:
        for tool in listed(_member(_member(message, "result"), "tools")):
            if isinstance(name := _member(tool, "name"), str):
                said = _member(tool, "annotations")
                read_only = _member(said, "readOnlyHint") is True
                stated = _member(said, "destructiveHint")
                destructive = stated if isinstance(stated, bool) else not read_only
                # A tool listed twice keeps the worse of each hint.
                before = hints.get(name, ToolHint(name, read_only=True, destructive=False))
                hints[name] = ToolHint(
                    name,
                    read_only=before.read_only and read_only,
                    destructive=before.destructive or destructive,
                )
    return list(hints.values())


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None
