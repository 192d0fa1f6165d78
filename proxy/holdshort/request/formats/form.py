"""Forms and queries, with nested keys as Rack, PHP and qs read them."""

from typing import Any
from urllib.parse import unquote_to_bytes

from holdshort.request.action import Fields
from holdshort.request.formats import limits
from holdshort.request.formats.ambiguity import AmbiguousObject, Pairs, collisions


def read_form(data: bytes) -> Fields:
    check_form(data)
    return nest(split_pairs(data), hidden=semicolon_pairs(data))


def check_form(data: bytes) -> None:
    limits.check_size(len(data), limits.MAX_TEXT_BYTES)
    limits.check_count(data.count(b"&") + 1, limits.MAX_FIELDS, "fields")


def split_pairs(data: bytes, separator: bytes = b"&") -> Pairs:
    pieces = (piece.partition(b"=") for piece in data.split(separator) if piece)
    return [(_unquote(name), _unquote(value)) for name, _, value in pieces]


def semicolon_pairs(data: bytes) -> Pairs:
    """The pairs that only an origin which also splits at `;` sees."""
    if b";" not in data:
        return []
    pieces = [piece for piece in data.split(b"&") if b"=" in piece.partition(b";")[2]]
    joined = b";".join(pieces)
    limits.check_count(joined.count(b";"), limits.MAX_FIELDS, "fields")
    return split_pairs(joined, b";")


def names_in(pairs: Pairs) -> set[str]:
    """Lower-cased, at every depth."""
    return {name.lower() for key, _ in pairs for name in _path(key) if name}


def nest(pairs: Pairs, *, hidden: Pairs) -> Fields:
    """`hidden` are pairs that only some origins see."""
    if not hidden and len({key.casefold() for key, _ in pairs if "[" not in key}) == len(pairs):
        limits.check_count(len(pairs), limits.MAX_VALUES, "values")
        return Fields(dict(pairs))  # no name nests or repeats
    root, steps = _Node(), 0
    for key, value in pairs:
        path = _path(key)
        limits.check_depth(len(path))
        limits.check_count(steps := steps + len(path), limits.MAX_VALUES, "values")
        node = root.child(path[0])
        for name in path[1:]:
            node = node.child(name or str(len(node.children)))
        node.values.append(value)
    ambiguous = names_in(hidden)
    value = root.as_object(ambiguous)
    if ambiguous:
        nested = [(name, value[name]) for name, node in root.children.items() if node.children]
        value = AmbiguousObject(value, [*pairs, *nested, *hidden])
    return Fields(value, frozenset(ambiguous))


class _Node:
    __slots__ = ("children", "values")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.values: list[Any] = []

    def child(self, name: str) -> "_Node":
        if name not in self.children:
            self.children[name] = _Node()
        return self.children[name]

    def as_object(self, ambiguous: set[str]) -> dict[str, Any]:
        if len(set(map(str.casefold, self.children))) < len(self.children):
            ambiguous |= collisions(self.children)
        return {name: node.as_value(name, ambiguous) for name, node in self.children.items()}

    def as_value(self, name: str, ambiguous: set[str]) -> Any:
        if len(self.values) + bool(self.children) > 1:
            ambiguous.add(name.lower())
        if not self.children:
            return self.values[0] if len(self.values) == 1 else self.values
        indexes = [str(index) for index in range(len(self.children))]
        if all(index in self.children for index in indexes):
            return [self.children[index].as_value(name, ambiguous) for index in indexes]
        return self.as_object(ambiguous)


def _path(key: str) -> list[str]:
    """`a[b][]` as a, b and the empty name."""
    name, bracket, rest = key.partition("[")
    if name and bracket and rest.endswith("]"):
        return [name, *rest[:-1].split("][", limits.MAX_DEPTH)]
    return [key]


def _unquote(data: bytes) -> str:
    data = data.replace(b"+", b" ")
    return (unquote_to_bytes(data) if b"%" in data else data).decode(errors="replace")
