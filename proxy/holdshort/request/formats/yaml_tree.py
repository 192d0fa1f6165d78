"""YAML as a tree that knows where each value lies, built from libyaml's events within limits."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from yaml import CBaseLoader, YAMLError, events, parse

from holdshort.base.units import format_size
from holdshort.request.formats import limits
from holdshort.request.formats.encoding import Unreadable


class Invalid(Exception):
    """The text is not YAML."""


@dataclass(slots=True, eq=False)
class YamlNode:
    """An alias is its anchor's own node, so one can be in the tree many times."""

    kind: Literal["scalar", "list", "map"]
    tag: str | None = None
    children: list["YamlNode"] = field(default_factory=list)
    """A map's keys and values alternate."""
    text: str = ""
    style: str = ""
    """The mark that opens a scalar: a quote, `|` or `>`. Empty for a plain one."""
    span: tuple[int, int] = (0, 0)
    """Of a scalar in characters, with its anchor, tag and marks."""

    @property
    def pairs(self) -> Iterator[tuple["YamlNode", "YamlNode"]]:
        return zip(self.children[::2], self.children[1::2], strict=False)


def compose(text: str, documents: list[YamlNode], room: limits.ValueBudget) -> None:
    """Raises Invalid or Unreadable, and then `documents` has all that came before the fault."""
    try:
        _Composer(parse(text, CBaseLoader), room).read(documents, 0)
    except (YAMLError, UnicodeError) as error:
        # libyaml reads ahead, so it can reach a deeper limit of its own first.
        if "nesting depth" in str(getattr(error, "problem", "")):
            limits.check_depth(limits.MAX_DEPTH + 1)
        raise Invalid from None


class _Composer:
    def __init__(self, stream: Iterator[Any], room: limits.ValueBudget) -> None:
        self._stream, self._room = stream, room
        self._anchors: dict[str, YamlNode] = {}
        self._aliased_values = self._aliased_bytes = 0

    def read(self, siblings: list[YamlNode], depth: int) -> None:
        """Up to the end of the list or the map that they are in."""
        limits.check_depth(depth)
        for event in self._stream:
            if isinstance(event, events.CollectionEndEvent):
                return
            if isinstance(event, events.DocumentStartEvent):
                self._anchors.clear()
            elif isinstance(event, events.AliasEvent):
                if event.anchor not in self._anchors:
                    raise Invalid
                self._count_repeat(node := self._anchors[event.anchor], depth)
                siblings.append(node)
            elif isinstance(event, events.NodeEvent):
                self._node(event, siblings, depth)

    def _node(self, event: Any, siblings: list[YamlNode], depth: int) -> None:
        self._room.take()
        if isinstance(event, events.ScalarEvent):
            span = event.start_mark.index, event.end_mark.index  # type: ignore[union-attr]
            siblings.append(YamlNode("scalar", event.tag, [], event.value, event.style or "", span))
        else:
            is_map = isinstance(event, events.MappingStartEvent)
            siblings.append(YamlNode("map" if is_map else "list", event.tag))
            # An anchor cannot be used until its node has ended, so nothing contains itself.
            self._anchors.pop(event.anchor, None)
            self.read(siblings[-1].children, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = siblings[-1]

    def _count_repeat(self, node: YamlNode, depth: int) -> None:
        self._room.take()
        self._aliased_values += 1
        self._aliased_bytes += len(node.text)
        limits.check_count(self._aliased_values, limits.MAX_ALIASED_VALUES, "values in aliases")
        if self._aliased_bytes > limits.MAX_ALIASED_BYTES:
            most = format_size(limits.MAX_ALIASED_BYTES)
            raise Unreadable(f"The body's aliases repeat more than {most} of text.")
        if node.kind != "scalar":
            limits.check_depth(depth + 1)
        for child in node.children:
            self._count_repeat(child, depth + 1)
